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
    score: float  # the sum of the evidence; if none of it is calibrated, of the raw scores
    evidence: dict[Modality, float]  # each modality's cautious natural-log likelihood ratio
    uncalibrated: list[Modality] = field(default_factory=list)  # these show raw scores instead, and do not count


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
    floors: dict[Modality, float] = field(default_factory=dict)  # evidence below its floor rules a match out
    identifier: str | None = None  # the user's own for the matched person

    def to_json(self) -> dict[str, Any]:
        return plain(asdict(self))


@dataclass(frozen=True)
class Enrolment:
    person: str
    added: dict[Modality, int]  # new samples; one that the person already has is not stored again
    set_aside: list[SetAside] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    recognisable: bool = True  # False while none of the person's samples can count in a decision

    def to_json(self) -> dict[str, Any]:
        return plain(asdict(self))


def plain(value: Any) -> Any:
    """As JSON has it."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.value if isinstance(value, StrEnum) else value
