"""What a run found, before it is written down."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from visavox.evaluation.analysis import Analysis, rate_json
from visavox.evaluation.scores import FUSED, Scores
from visavox.evaluation.tally import Tally
from visavox.scoring.metrics import Rate

_MOST_GROUPS = 30  # a column with more values than this holds notes, not groups

Group = dict[str, tuple[Rate | None, float]]
"""Each matcher's rank-1 and EER on some of the probes."""


@dataclass(frozen=True)
class Problem:
    """A file that gave no evidence."""

    path: str
    person: str
    role: str
    cause: str
    modality: str | None = None  # None for a file that could not be read


@dataclass(frozen=True)
class Findings:
    title: str
    origin: str
    matchers: Sequence[Analysis]  # the fusion last, if there is one
    cautions: Sequence[str] = ()  # what a reader must know before trusting the figures
    method: Sequence[str] = ()
    rules: Mapping[str, Rate] = field(default_factory=dict)  # rank-1
    decisions: Mapping[str, Tally] = field(default_factory=dict)  # by matcher
    traits: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # heading, then probe name
    problems: Sequence[Problem] = ()
    models: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    threshold: float | None = None

    @property
    def shown(self) -> Sequence[Analysis]:
        """The fusion of one modality is that modality."""
        return self.matchers[:1] if len(self.matchers) == 2 and self.matchers[1].name == FUSED else self.matchers

    @property
    def lead(self) -> Analysis:
        """The fusion, or else the matcher with the lowest EER."""
        return min(self.shown, key=lambda each: (each.name != FUSED, each.eer))

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, Group]]:
        """By heading, then value. Each group's probes still meet the whole gallery."""
        return {
            heading: {value: self._group(values, value) for value in sorted(distinct)}
            for heading, values in self.traits.items()
            if 1 < len(distinct := set(values.values())) <= _MOST_GROUPS
        }

    def _group(self, values: Mapping[str, str], value: str) -> Group:
        parts = (_probes_with(each.scores, values, value) for each in self.shown)
        analyses = (Analysis(part) for part in parts if part.has_both_kinds)
        return {each.name: (each.searches.found() if each.searches else None, each.eer) for each in analyses}

    def to_json(self) -> dict[str, Any]:
        return {
            "data": self.origin,
            "metrics": {each.name: each.to_json(self.threshold) for each in self.matchers},
            "decisions": {name: asdict(tally) for name, tally in self.decisions.items()},
            "rules": {rule: rate_json(rate) for rule, rate in self.rules.items()},
            "breakdowns": {
                heading: {value: _group_json(group) for value, group in groups.items()}
                for heading, groups in self.breakdowns.items()
            },
            "problems": [asdict(problem) for problem in self.problems],
            "cautions": list(self.cautions),
            "models": self.models,
        }


def _probes_with(scores: Scores, values: Mapping[str, str], value: str) -> Scores:
    assert scores.pairs
    chosen = np.array([values.get(name) == value for name in scores.pairs.probes.names])
    return scores[chosen[scores.pairs.probes.codes]]


def _group_json(group: Group) -> dict[str, dict[str, float | None]]:
    return {
        name: {"rank1": found.value if found else None, "eer": eer, "probes": found.total if found else None}
        for name, (found, eer) in group.items()
    }
