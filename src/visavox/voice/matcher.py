"""The built-in voice matcher: the cosines of several parts, added, and normalised against a cohort."""

from collections.abc import Mapping, Sequence

import numpy as np

from visavox.core import Audio, Matcher, Model, Template
from visavox.voice import codebooks, supervectors
from visavox.voice.doubt import Doubt
from visavox.voice.faults import faults_in
from visavox.voice.packing import pack, packed_cosines, packed_length, unpack
from visavox.voice.parts import Cohort, FrontEnd, Whitener, arrays_of, total
from visavox.voice.quality import NARROWBAND, WIDEBAND, SpeechQuality, with_faults, with_faults_of
from visavox.voice.speech import find_speech

_BANDS = (WIDEBAND, NARROWBAND)
# A vector holds what was heard, signs of doubt, the cohort's mean and spread in each band, then the packed parts.
_SIGNS = slice(SpeechQuality.LENGTH, SpeechQuality.LENGTH + Doubt.SIGNS)
_STATISTICS = _SIGNS.stop
_PARTS = _STATISTICS + 4


def codebook_matcher(model: Model) -> Matcher:
    return VoiceMatcher(model, codebooks.Codebooks(model))


def supervector_matcher(model: Model) -> Matcher:
    return VoiceMatcher(model, supervectors.Supervectors(model))


class VoiceMatcher:
    """Two wideband templates are compared on the wideband parts; any other pair on those that bear a narrow band."""

    def __init__(self, model: Model, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._weights: Mapping[str, Mapping[str, float]] = model.settings["weights"]  # by band, then by part
        self._piece_frames: int = model.settings["piece_frames"]
        self._nearest: int = model.settings["nearest_in_cohort"]
        self._least_spread: float = model.settings["least_spread"]
        self._doubt = Doubt(model.settings["doubt"], arrays_of(model, "doubt"))
        names = sorted(set().union(*self._weights.values()))
        self._whiteners = {name: Whitener(arrays_of(model, name)) for name in names}
        self._cohorts = {name: Cohort(arrays_of(model, name)) for name in names}
        narrowband = model.arrays["narrowband_members"]
        self._members = {WIDEBAND: ~narrowband, NARROWBAND: np.ones_like(narrowband)}
        edges = np.cumsum([_PARTS, *(packed_length(each.length) for each in self._whiteners.values())]).tolist()
        self._spans = dict(zip(names, map(slice, edges, edges[1:]), strict=True))

    def extract(self, sample: Audio) -> Template:
        speech = self._front_end.one_speaker(find_speech(sample))
        pieces = speech.pieces(self._piece_frames)
        raw = self._front_end.vectors(total(map(self._front_end.sums, pieces)), len(pieces))
        signs = self._doubt.signs(raw[self._front_end.ambience], len(speech.frames) / self._piece_frames)
        parts = {name: whiten(raw[name]) for name, whiten in self._whiteners.items()}
        return with_faults(self._template(SpeechQuality.of(speech), signs, parts), faults_in(sample.samples))

    def pool(self, templates: Sequence[Template]) -> Template:
        if len(templates) == 1:
            return templates[0]
        vectors = sorted((each.vector for each in templates), key=np.ndarray.tobytes)  # rounding must not see the order
        heard = [SpeechQuality.from_vector(vector) for vector in vectors]
        pooled = SpeechQuality.pooled(heard)
        parts = {}
        for name, span in self._spans.items():
            any_band = name in self._weights[NARROWBAND] or pooled.narrowband
            weights = [each.seconds if any_band else each.wideband_seconds for each in heard]
            parts[name] = np.array(weights) @ np.stack([unpack(vector[span]) for vector in vectors])
        signs = np.average([vector[_SIGNS] for vector in vectors], axis=0, weights=[each.seconds for each in heard])
        return with_faults_of(self._template(pooled, signs, parts), templates)

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        cosines = {
            name: packed_cosines(unpack(probe.vector[span]), vectors, span.start) for name, span in self._spans.items()
        }
        normalised = []
        for column, band in zip((_STATISTICS, _STATISTICS + 2), _BANDS, strict=True):
            score = self._weighted(cosines, band)
            sides = (probe.vector[column : column + 2], vectors[:, column : column + 2].T)
            normalised.append(sum((score - mean) / spread for mean, spread in sides) / 2)
        one, other = SpeechQuality.from_vector(probe.vector), SpeechQuality.from_vector(vectors.T)
        scores = np.where(one.narrowband | other.narrowband, normalised[1], normalised[0])
        signs = one.quality * probe.vector[_SIGNS, None] + other.quality * vectors[:, _SIGNS].T
        return self._doubt.discounted(scores, signs / (one.quality + other.quality), one.quality * other.quality)

    def _template(self, heard: SpeechQuality, signs: np.ndarray, parts: Mapping[str, np.ndarray]) -> Template:
        packed = {name: pack(part) for name, part in parts.items()}
        cosines = {name: self._cohorts[name].cosines(unpack(part)) for name, part in packed.items()}
        statistics = []
        for band in _BANDS:
            # The nearest members share the capture's channel, so they show how high that alone lifts a stranger.
            scores = self._weighted(cosines, band)[self._members[band]]
            nearest = np.sort(scores)[-self._nearest :]
            statistics += [nearest.mean(), np.hypot(nearest.std(), self._least_spread)]
        vector = np.concatenate([heard.to_vector(), signs, statistics, *packed.values()], dtype=np.float32)
        return Template(vector, float(heard.quality), heard.condition)

    def _weighted(self, cosines: Mapping[str, np.ndarray], band: str) -> np.ndarray:
        return np.sum([weight * cosines[name] for name, weight in self._weights[band].items()], axis=0)
