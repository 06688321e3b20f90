"""Counts of a gallery's decisions against the truth."""

from dataclasses import dataclass

from visavox.core import Outcome


@dataclass
class Tally:
    true_probes: int = 0  # of enrolled people
    true_matched: int = 0
    wrong_matches: int = 0  # an enrolled person taken for another
    true_inconclusive: int = 0
    stranger_probes: int = 0
    strangers_matched: int = 0
    strangers_inconclusive: int = 0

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
