"""What a run found, before it is written down."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

from visavox.core import InputError
from visavox.evaluation import groups
from visavox.evaluation.analysis import Analysis, Comparison, rate_json
from visavox.evaluation.failures import Failure, Problem, find_failures
from visavox.evaluation.fusing import Fused
from visavox.evaluation.groups import GroupErrors
from visavox.evaluation.scores import FUSED, GALLERY, Trait
from visavox.evaluation.tally import Decided, Tally
from visavox.scoring.metrics import OperatingPoint, Rate

_ENOUGH_FOR_A_THOUSANDTH = 3000  # impostor trials, by the rule of three


@dataclass(eq=False)
class Findings:
    title: str
    origin: str
    fused: Fused
    cautions: list[str] = field(default_factory=list)  # what a reader must know before trusting the figures
    method: Sequence[str] = ()
    decided: Mapping[str, Sequence[Decided]] = field(default_factory=dict)  # by modality, and FUSED for the gallery
    problems: Sequence[Problem] = ()
    remarks: Sequence[Problem] = ()  # about enrolments that were usable
    models: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    threshold: float | None = None

    def __post_init__(self) -> None:
        self.matchers = [Analysis(each) for each in self.fused.sets.test]  # the fusion last, if there is one
        self.development = {name: Analysis(each) for name, each in self.fused.sets.development.items()}
        self.cautions = [*self.fused.sets.cautions, *self.fused.cautions, *self.cautions]

    @property
    def shown(self) -> Sequence[Analysis]:
        """The fusion of one modality is that modality."""
        return self.matchers[:1] if len(self.matchers) == 2 and self.matchers[1].scores.is_fusion else self.matchers

    @property
    def lead(self) -> Analysis:
        """The fusion, or else the matcher with the lowest EER among those with the most trials."""
        most = max(each.curve.genuine_total for each in self.shown)
        return min(self.shown, key=lambda each: (each.name != FUSED, 2 * each.curve.genuine_total <= most, each.eer))

    @cached_property
    def decider(self) -> str:
        """The name under which the gallery's own decisions are shown."""
        modalities = [name for name in self.decided if name != FUSED]
        if len(modalities) == 1:
            return modalities[0]
        return GALLERY if any(each.name == GALLERY for each in self.matchers) else FUSED

    @cached_property
    def counted(self) -> dict[str, list[Decided]]:
        """The decisions on the test set, by the name shown."""
        tested = {
            pairs.probes.names[code]
            for each in (self.matchers if self.development else ())
            if (pairs := each.scores.pairs)
            for code in set(pairs.probes.codes.tolist())
        }
        return {
            self.decider if name == FUSED else name: [each for each in own if not tested or each.probe in tested]
            for name, own in self.decided.items()
        }

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {name: Tally.of(own) for name, own in self.counted.items()}

    @cached_property
    def failures(self) -> list[Failure]:
        lead = self.decider if self.decided else self.lead.name
        return find_failures(self.shown, self.counted, [*self.remarks, *self.problems], lead)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        ordered = sorted(self.shown, key=lambda each: each is not self.lead)
        return [found for pair in combinations(ordered, 2) if (found := Comparison.of(*pair))]

    @cached_property
    def transfers(self) -> dict[str, dict[str, tuple[OperatingPoint, OperatingPoint]]]:
        """By matcher and aim: a threshold's errors on the development set that chose it, and on the test set."""
        found = {}
        for each in (each for each in self.matchers if each.name in self.development):
            curve = self.development[each.name].curve
            chosen = {"eer": curve.equal_error(), "0.01": curve.at_fmr(0.01), "0.001": curve.at_fmr(0.001)}
            found[each.name] = {aim: (point, each.curve.at(point.threshold)) for aim, point in chosen.items()}
        return found

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, dict[str, tuple[Rate | None, float]]]]:
        """Rank-1 and EER by heading, group and matcher."""
        found: dict[str, dict[str, dict[str, tuple[Rate | None, float]]]] = {}
        for each, heading, trait in self._groupings:
            for value, figures in groups.breakdown(each.scores, trait).items():
                found.setdefault(heading, {}).setdefault(value, {})[each.name] = figures
        return found

    @cached_property
    def fairness(self) -> dict[str, dict[Analysis, dict[str, GroupErrors]]]:
        """By heading, matcher and group."""
        found: dict[str, dict[Analysis, dict[str, GroupErrors]]] = {}
        for each, heading, trait in self._groupings:
            if errors := groups.fairness(each.scores, trait, self.shared_threshold(each)):
                found.setdefault(heading, {})[each] = errors
        return found

    @cached_property
    def shared_fmr(self) -> float:
        """What the groups' shared threshold is set for, over everyone, unless the user gave one."""
        impostors = self.development.get(self.lead.name, self.lead).curve.impostor_total
        return 0.001 if impostors >= _ENOUGH_FOR_A_THOUSANDTH else 0.01

    def shared_threshold(self, analysis: Analysis) -> float:
        if self.threshold is not None:
            return analysis.at(self.threshold).threshold
        return self.development.get(analysis.name, analysis).curve.at_fmr(self.shared_fmr).threshold

    @cached_property
    def _groupings(self) -> list[tuple[Analysis, str, Trait]]:
        return [(each, *found) for each in self.shown for found in groups.groupings(each.scores).items()]

    def to_json(self) -> dict[str, Any]:
        named_apart = [each for name, each in self.development.items() if each.name != name]
        by_name = {each.name: each for each in self.matchers}
        tallies = self.tallies | ({FUSED: self.tallies[self.decider]} if self.decided else {})
        return {
            "data": self.origin,
            "metrics": {each.name: each.to_json(self.threshold) for each in (*named_apart, *self.matchers)},
            "fusion": {"matchers": list(self.fused.members), "fitted": bool(self.fused.method)},
            "comparisons": [asdict(each) for each in self.comparisons],
            "transfer": {
                name: {
                    aim: dict(zip(("development", "test"), map(by_name[name].point_json, points), strict=True))
                    for aim, points in aims.items()
                }
                for name, aims in self.transfers.items()
            },
            "decisions": {name: asdict(tally) for name, tally in tallies.items()},
            "failures": [asdict(each) for each in self.failures],
            "rules": {rule: rate_json(rate) for rule, rate in self.fused.rules.items()},
            "breakdowns": {
                heading: {value: _breakdown_json(group) for value, group in found.items()}
                for heading, found in self.breakdowns.items()
            },
            "fairness": {
                heading: {each.name: self._fairness_json(each, errors) for each, errors in found.items()}
                for heading, found in self.fairness.items()
            },
            "problems": [asdict(problem) for problem in self.problems],
            "cautions": self.cautions,
            "models": self.models,
        }

    def _fairness_json(self, analysis: Analysis, errors: Mapping[str, GroupErrors]) -> dict[str, Any]:
        return {
            "threshold": analysis.shown(self.shared_threshold(analysis)),
            "groups": {
                value: {**asdict(each), "fmr": rate_json(each.fmr), "fnmr": rate_json(each.fnmr)}
                for value, each in errors.items()
            },
        }


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("--threshold", "give a finite score")


def _breakdown_json(group: Mapping[str, tuple[Rate | None, float]]) -> dict[str, dict[str, float | None]]:
    return {
        name: {"rank1": found.value if found else None, "eer": eer, "probes": found.total if found else None}
        for name, (found, eer) in group.items()
    }
