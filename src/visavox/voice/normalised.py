"""The pretrained voice matcher: the cosine of CAM++'s embeddings, less what a fixed cohort shows them to share."""

from collections.abc import Mapping, Sequence

import numpy as np

from visavox.core import Audio, Model, Template
from visavox.voice.campplus import WINDOW, CamPlusPlus, overwhelmed
from visavox.voice.faults import faults_in
from visavox.voice.quality import SpeechQuality, with_faults, with_faults_of
from visavox.voice.silero import detector_of
from visavox.voice.spectra import unit
from visavox.voice.speech import find_speech
from visavox.voice.turns import MOST_FRAMES, Turns, in_blocks

KIND = "voice-campplus"
# A vector holds what was heard, its level against the cohort, then the whitened embedding.
_LEVEL = SpeechQuality.LENGTH
_EMBEDDING = _LEVEL + 1


class Normaliser:
    """From embeddings to templates and scores."""

    def __init__(self, settings: Mapping, arrays: Mapping[str, np.ndarray]) -> None:
        self._mean, self._whitening = arrays["mean"], arrays["whitening"]
        self._unwhitening = np.linalg.inv(self._whitening)
        self._cohort = unit(arrays["cohort"].astype(np.float32))
        self._nearest: int = settings["nearest_in_cohort"]
        self._usual_level: float = settings["usual_level"]

    def whitened(self, embeddings: np.ndarray) -> np.ndarray:
        """Unit vectors, shrunk along the ways in which words and channels move one voice."""
        return unit((unit(embeddings) - self._mean) @ self._whitening)

    def template(self, heard: SpeechQuality, whitened: np.ndarray) -> Template:
        # The nearest members share the capture's channel, so they show how high that alone lifts a stranger.
        # A low level earns nothing: it may only mean a studio that the cohort has never heard.
        cosines = self._cohort @ unit(whitened @ self._unwhitening)
        level = max(np.partition(cosines, -self._nearest)[-self._nearest :].mean(), self._usual_level)
        vector = np.concatenate([heard.to_vector(), [level], whitened], dtype=np.float32)
        return Template(vector, float(heard.quality), heard.condition)

    def pool(self, templates: Sequence[Template]) -> Template:
        if len(templates) == 1:
            return templates[0]
        ordered = sorted(templates, key=lambda each: each.vector.tobytes())  # rounding must not see the order
        heard = SpeechQuality.pooled([SpeechQuality.from_vector(each.vector) for each in ordered])
        mean = np.array([each.quality for each in ordered], "f") @ [each.vector[_EMBEDDING:] for each in ordered]
        return with_faults_of(self.template(heard, unit(mean)), ordered)

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        cosines = np.einsum("pl,l->p", self.embeddings(vectors), probe.vector[_EMBEDDING:]).astype(np.float64)
        return cosines - (vectors[:, _LEVEL] + probe.vector[_LEVEL]) / 2

    def embeddings(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[:, _EMBEDDING:]


class NormalisedMatcher(Normaliser):
    def __init__(self, model: Model) -> None:
        super().__init__(model.settings, model.arrays)
        self._network, self._detector = CamPlusPlus(model.arrays["graph"].tobytes()), detector_of(model)
        self._turns = Turns(lambda sums: self.whitened(self._network.embeddings(sums)), **model.settings["turns"])

    def extract(self, sample: Audio) -> Template:
        speech = find_speech(sample, WINDOW, self._detector).thinned(MOST_FRAMES)
        moments = self._network.moments(speech)
        kept = self._turns.one_speaker(moments)
        speech = in_blocks(speech, kept)
        embedding = self._network.embeddings(moments[kept].sum(axis=0))
        template = self.template(SpeechQuality.of(speech), self.whitened(embedding))
        return with_faults(template, faults_in(sample.samples) | overwhelmed(embedding))
