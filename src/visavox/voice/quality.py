"""How much speech a template rests on, and through what channel. The calibration reads a score in this light."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from visavox.core import Template
from visavox.voice.faults import Faults
from visavox.voice.speech import Speech

WIDEBAND, NOISY, NARROWBAND = "wideband", "noisy", "narrowband"
_NOISY_BELOW_DB = 17  # most home recordings are above 24
_HALF_QUALITY_S = 2.5


@dataclass(frozen=True)
class SpeechQuality:
    """Sums over captures, kept at the start of each template's vector so that pooling can add them."""

    LENGTH: ClassVar[int] = 3
    seconds: Any  # each a number, or an array (people,)
    wideband_seconds: Any
    clear_seconds: Any  # wideband, and not noisy

    @classmethod
    def of(cls, speech: Speech) -> Self:
        wideband_seconds = 0 if speech.narrowband else speech.seconds
        return cls(speech.seconds, wideband_seconds, wideband_seconds if speech.snr_db >= _NOISY_BELOW_DB else 0)

    @classmethod
    def from_vector(cls, vector: np.ndarray) -> Self:
        """From (length,) or (length, people)."""
        return cls(*vector[: cls.LENGTH])

    @classmethod
    def pooled(cls, captures: Sequence[Self]) -> Self:
        return cls.from_vector(np.sum([each.to_vector() for each in captures], axis=0))

    def to_vector(self) -> np.ndarray:
        return np.array(astuple(self), np.float32)

    @property
    def narrowband(self) -> Any:
        return self.wideband_seconds < self.seconds / 2

    @property
    def condition(self) -> str:
        if self.narrowband:
            return NARROWBAND
        return NOISY if self.clear_seconds < self.wideband_seconds / 2 else WIDEBAND

    @property
    def quality(self) -> Any:
        return self.seconds / (self.seconds + _HALF_QUALITY_S)


def with_faults(template: Template, faults: Faults) -> Template:
    return replace(template, quality=template.quality * math.prod(faults.values()), remarks=tuple(faults))


def with_faults_of(pooled: Template, captures: Sequence[Template]) -> Template:
    """Its quality lowered as theirs are. Their vectors tell what theirs would have been."""
    faultless = math.fsum(SpeechQuality.from_vector(each.vector).quality for each in captures)
    return replace(pooled, quality=pooled.quality * min(1, math.fsum(each.quality for each in captures) / faultless))
