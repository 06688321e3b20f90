"""How much speech a template rests on, and through what channel. The calibration reads a score in this light."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from visavox.voice.speech import Speech

WIDEBAND, NARROWBAND = "wideband", "narrowband"
_HALF_QUALITY_S = 2.5


@dataclass(frozen=True)
class Heard:
    """Sums over captures, kept at the start of each template's vector so that pooling can add them."""

    LENGTH: ClassVar[int] = 3
    seconds: Any
    wideband_seconds: Any
    clear_seconds: Any

    @classmethod
    def of(cls, speech: Speech) -> Self:
        return cls(speech.seconds, speech.seconds * (not speech.narrowband), speech.seconds)

    @classmethod
    def from_vector(cls, vector: np.ndarray) -> Self:
        """From (length,), or from (length, people) to hold arrays."""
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
        return NARROWBAND if self.narrowband else WIDEBAND

    @property
    def quality(self) -> float:
        return float(self.clear_seconds / (self.clear_seconds + _HALF_QUALITY_S))
