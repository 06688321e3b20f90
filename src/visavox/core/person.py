"""What a gallery says of a person."""

from dataclasses import asdict, dataclass, field
from typing import Any

from visavox.core.decision import plain
from visavox.core.modality import Modality


@dataclass(frozen=True)
class SampleSummary:
    id: int
    modality: Modality
    time: str  # ISO 8601, UTC
    quality: float  # 0 to 1
    condition: str  # the kind of sensor or channel
    model: str
    counts: bool  # False if no calibration covers it, or if the person has samples of a newer model


@dataclass(frozen=True)
class Person:
    name: str
    identifier: str | None = None  # the user's own, such as a staff number
    consent: str | None = None  # a note of what was agreed to
    consent_date: str | None = None
    expires: str | None = None  # the last day, or the moment, after which the person is erased
    samples: list[SampleSummary] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return plain(asdict(self))
