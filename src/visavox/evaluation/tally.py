"""A gallery's decisions, and their counts against the truth."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from visavox.core import Outcome


@dataclass(frozen=True, slots=True)
class Decided:
    """What a gallery answers to one probe, or to one pair of a trial list."""

    probe: str
    person: str
    session: str
    claimed: str  # the reference, for a listed pair
    true_name: str | None  # None for a stranger
    outcome: Outcome
    named: str | None
    reason: str

    @property
    def enrolled(self) -> bool:
        return self.true_name is not None

    @property
    def is_right(self) -> bool:
        return self.named == self.true_name


@dataclass
class Tally:
    true_probes: int = 0  # of enrolled people
    true_matched: int = 0
    wrong_matches: int = 0  # an enrolled person taken for another
    true_inconclusive: int = 0
    stranger_probes: int = 0
    strangers_matched: int = 0
    strangers_inconclusive: int = 0

    @classmethod
    def of(cls, decided: Iterable[Decided]) -> Tally:
        tally = cls()
        for each in decided:
            tally.add(each.outcome, each.enrolled, each.is_right)
        return tally

    def add(self, outcome: Outcome, enrolled: bool, named_rightly: bool) -> None:
        matched, inconclusive = outcome == Outcome.MATCH, outcome == Outcome.INCONCLUSIVE
        if enrolled:
            self.true_probes += 1
            self.true_matched += matched and named_rightly
            self.wrong_matches += matched and not named_rightly
            self.true_inconclusive += inconclusive
        else:
            self.stranger_probes += 1
            self.strangers_matched += matched
            self.strangers_inconclusive += inconclusive
