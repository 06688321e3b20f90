"""Any ONNX speaker model that takes Kaldi filter banks, scored by the plain cosine."""

from collections.abc import Sequence

import numpy as np

from visavox.core import Audio, Model, Template, UnusableCaptureError
from visavox.core.inference import onnx_session
from visavox.voice.faults import faults_in
from visavox.voice.quality import SpeechQuality, with_faults, with_faults_of
from visavox.voice.silero import detector_of
from visavox.voice.spectra import filter_bank
from visavox.voice.speech import find_speech

KIND = "voice-onnx"
BANDS = 80


def kaldi_log_energies(power: np.ndarray) -> np.ndarray:
    """Kaldi's 80 log mel energies (frames, 80), from `power_spectra`."""
    return np.log(np.maximum(power @ filter_bank(BANDS, 20, 8000), np.finfo(np.float32).eps))


class CosineMatcher:
    """The cosine between embeddings of the speech frames."""

    def __init__(self, model: Model) -> None:
        self._session = onnx_session(model.arrays["graph"].tobytes())
        self._piece_frames: int = model.settings["piece_frames"]
        self._window: str = model.settings.get("window", "hamming")
        self._detector = detector_of(model)

    def embed(self, power: np.ndarray) -> np.ndarray:
        energies = kaldi_log_energies(power * np.float32(1e8))  # the level of speech in 16-bit samples
        inputs = {self._session.get_inputs()[0].name: (energies - energies.mean(axis=0))[None]}
        return self._session.run(None, inputs)[-1][0]

    def extract(self, sample: Audio) -> Template:
        speech = find_speech(sample, self._window, self._detector)
        embeddings = [_unit(self.embed(piece.power)) for piece in speech.pieces(self._piece_frames)]
        return with_faults(_template(SpeechQuality.of(speech), np.sum(embeddings, axis=0)), faults_in(sample.samples))

    def pool(self, templates: Sequence[Template]) -> Template:
        vectors = np.array(sorted((each.vector for each in templates), key=np.ndarray.tobytes))
        heard = [SpeechQuality.from_vector(vector) for vector in vectors]
        mean = np.array([each.seconds for each in heard]) @ self.embeddings(vectors)
        return with_faults_of(_template(SpeechQuality.pooled(heard), mean), templates)

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        return np.einsum("pl,l->p", self.embeddings(vectors), probe.vector[SpeechQuality.LENGTH :]).astype(np.float64)

    def embeddings(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[:, SpeechQuality.LENGTH :]


def _template(heard: SpeechQuality, embedding: np.ndarray) -> Template:
    vector = np.concatenate([heard.to_vector(), _unit(embedding)], dtype=np.float32)
    return Template(vector, float(heard.quality), heard.condition)


def _unit(embedding: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(embedding)
    if not 0 < length < np.inf:
        raise UnusableCaptureError("the voice model gave no usable embedding")
    return embedding / length
