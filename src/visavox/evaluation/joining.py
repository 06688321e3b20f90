"""Several matchers' scores side by side, trial for trial, and their fusion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visavox.core import InputError
from visavox.evaluation.scores import FUSED, Pairs, Scores, Side, labelled, pair_keys, unpair
from visavox.scoring import fusion, metrics, rules
from visavox.scoring.metrics import Rate

_RULE_SCORES = 5_000_000  # the rules hold several copies of the whole matrix


@dataclass(frozen=True, eq=False)
class Joined:
    values: np.ndarray  # (trials, matchers); NaN where a matcher lacks the trial
    genuine: np.ndarray
    pairs: Pairs

    @classmethod
    def of(cls, matchers: Sequence[Scores]) -> Joined | None:
        """None unless there are several matchers, which name their trials and mostly share them."""
        lists = [scores.pairs for scores in matchers if scores.pairs]
        if len(lists) < max(2, len(matchers)):
            return None
        people = labelled(name for pairs in lists for name in pairs.people)
        recoded = np.split(people.codes, np.cumsum([len(pairs.people) for pairs in lists]))
        probes = _merged([pairs.probes for pairs in lists], recoded)
        references = _merged([pairs.references for pairs in lists], recoded)
        keys = [pair_keys(probe.codes, reference.codes) for probe, reference in zip(probes, references, strict=True)]
        union = np.sort(np.concatenate(keys))
        union = union[np.append(True, union[1:] != union[:-1])]
        if 2 * min(map(len, keys)) <= len(union):
            return None
        values, genuine = _side_by_side(matchers, [union.searchsorted(each) for each in keys], len(union))
        sides = (
            Side(codes, s[0].names, s[0].owners) for codes, s in zip(unpair(union), (probes, references), strict=True)
        )
        return cls(values, genuine, Pairs(next(sides), next(sides), people.names))

    def fused(self) -> Scores:
        """Cross-validated over people. Raises `ValueError` if they are too few."""
        people = self.pairs.probes.people, self.pairs.references.people
        return Scores(FUSED, fusion.cross_validated(self.values, self.genuine, *people), self.genuine, self.pairs, True)

    def rank1_by_rule(self) -> dict[str, Rate]:
        """The nine rules on the probes of enrolled people. Empty unless each met every person, once."""
        probes, rows = np.unique(self.pairs.probes.codes, return_inverse=True)
        people, columns = np.unique(self.pairs.references.people, return_inverse=True)
        if len(rows) != len(probes) * len(people) or self.values.size > _RULE_SCORES:
            return {}
        scores, truth = np.full((self.values.shape[1], len(probes), len(people)), np.nan), np.full(len(probes), -1)
        scores[:, rows, columns] = self.values.T
        truth[rows[self.genuine]] = columns[self.genuine]
        supports, truth = rules.to_supports(scores[:, truth >= 0]), truth[truth >= 0]
        # Leaving out a person's only probe leaves the rules on hard labels nothing to learn of them.
        usable = rules.RULES if np.bincount(truth).max() > 1 else rules.RULES[:-2]
        return {rule: Rate.of(metrics.ranks(rules.combine(rule, supports, truth), truth) == 1) for rule in usable}


def _merged(sides: Sequence[Side], people: Sequence[np.ndarray]) -> list[Side]:
    """The same sides over one list of names. `people` recodes each one's owners."""
    merged = labelled(name for side in sides for name in side.names)
    recoded = np.split(merged.codes, np.cumsum([len(side.names) for side in sides]))
    owners = np.zeros(len(merged.names), np.int32)
    for side, names, persons in zip(sides, recoded, people, strict=False):
        owners[names] = persons[side.owners]
    return [Side(names[side.codes], merged.names, owners) for side, names in zip(sides, recoded, strict=False)]


def _side_by_side(matchers: Sequence[Scores], rows: Sequence[np.ndarray], trials: int) -> tuple[np.ndarray, np.ndarray]:
    values, genuine = np.full((trials, len(matchers)), np.nan), np.zeros(trials, bool)
    for column, (scores, own) in enumerate(zip(matchers, rows, strict=True)):
        values[own, column] = scores.values
        genuine[own[scores.genuine]] = True
    for scores, own in zip(matchers, rows, strict=True):
        if not np.array_equal(genuine[own], scores.genuine):
            raise InputError(scores.name, "an impostor trial here is a genuine one in another file")
    return values, genuine
