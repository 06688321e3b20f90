"""The answers that the library, the command line and the service all give."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from visavox.core.modality import Modality


class Outcome(StrEnum):
    MATCH = "match"
    NO_MATCH = "no_match"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class SetAside:
    """A readable capture that gave no evidence for a modality, and why."""

    source: str
    modality: Modality
    reason: str


@dataclass(frozen=True)
class Candidate:
    person: str
    score: float  # the fused natural-log likelihood ratio
    evidence: dict[Modality, float]  # each modality's ratio, or its raw score where it is not calibrated


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    person: str | None  # set only on a match
    reason: str  # one sentence that a kiosk could show; it names nobody
    candidates: list[Candidate] = field(default_factory=list)  # best first, whatever the outcome
    threshold: float | None = None  # the score that the best candidate needed
    calibrations: dict[Modality, str | None] = field(default_factory=dict)  # None: shown, but not counted
    set_aside: list[SetAside] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return _plain(asdict(self))


@dataclass(frozen=True)
class Enrolment:
    person: str
    added: dict[Modality, int]  # new samples; one that the person already has is not stored again
    set_aside: list[SetAside] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return _plain(asdict(self))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.value if isinstance(value, StrEnum) else value
