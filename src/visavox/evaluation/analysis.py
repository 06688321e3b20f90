"""All the figures of one matcher's scores."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from visavox.evaluation.scores import Pairs, Scores, pair_keys, unpair
from visavox.scoring import metrics
from visavox.scoring.intervals import Difference, Estimate, estimate_eer, estimate_rate
from visavox.scoring.metrics import ErrorCurve, OperatingPoint, Rate

FALSE_MATCH_RATES = (0.01, 0.001, 0.0001)
STRANGER_RATES = (0.1, 0.01)


@dataclass(frozen=True, eq=False)
class Searches:
    """Each probe against the gallery. Arrays are (probe names,)."""

    mated: np.ndarray  # the probe's person is in the gallery
    strangers: np.ndarray
    own: np.ndarray  # the best genuine score
    rival: np.ndarray  # the best impostor score
    rival_person: np.ndarray  # whose that is; -1 for nobody's
    ranks: np.ndarray
    gallery_size: int  # people

    @classmethod
    def of(cls, scores: Scores, pairs: Pairs) -> Searches | None:
        """None for a list of chosen pairs, in which a probe meets too little of the gallery to be ranked."""
        probes, genuine, count = pairs.probes.codes, scores.genuine, len(pairs.probes.names)
        met, owners = np.bincount(probes, minlength=count), pairs.references.owners
        owners = owners[np.flatnonzero(np.bincount(pairs.references.codes))]
        if len(set(owners)) < 2 or 2 * np.median(met[met > 0]) <= len(owners):
            return None
        own, rival = np.full((2, count), np.nan)
        np.fmax.at(own, probes[genuine], scores.values[genuine])
        np.fmax.at(rival, probes, np.where(genuine, np.nan, scores.values))
        best, rival_person = pairs[~genuine & (scores.values == rival[probes])], np.full(count, -1)
        rival_person[best.probes.codes] = best.references.people
        # People are ranked, however many references each has. A tie counts against the probe.
        ahead = pairs[~genuine & (scores.values >= own[probes])]
        outranked = unpair(np.unique(pair_keys(ahead.probes.codes, ahead.references.people)))[0]
        ranks = np.where(np.isnan(own), metrics.NOT_RANKED, 1 + np.bincount(outranked, minlength=count))
        mated = np.bincount(probes[genuine], minlength=count) > 0
        return cls(mated, (met > 0) & ~mated, own, rival, rival_person, ranks, len(set(owners)))

    def found(self, rank: int = 1) -> Rate:
        return Rate.of(self.ranks[self.mated] <= rank)

    def open_set(self) -> ErrorCurve | None:
        if not self.strangers.any():
            return None
        return metrics.open_set_curve(self.own[self.mated], self.ranks[self.mated], self.rival[self.strangers])


class Analysis:
    """Each figure is worked out when first asked for."""

    def __init__(self, scores: Scores) -> None:
        self.scores, self.name = scores, scores.name
        self.curve = ErrorCurve(scores.values[scores.genuine], scores.values[~scores.genuine])
        self.eer = self.curve.equal_error().mean_error
        self.searches = Searches.of(scores, scores.pairs) if scores.pairs else None

    @property
    def failures(self) -> Rate:
        """Trials with no score."""
        total = len(self.scores.values)
        return Rate(total - len(self.curve.genuine) - len(self.curve.impostor), total)

    @cached_property
    def acquired(self) -> ErrorCurve | None:
        """The curve without the failures, as bob and ISO 19795's FMR and FNMR have it."""
        if not (len(self.curve.genuine) and len(self.curve.impostor)):
            return None
        return ErrorCurve(self.curve.genuine, self.curve.impostor) if self.failures.count else self.curve

    @cached_property
    def eer_estimate(self) -> Estimate:
        return estimate_eer(self.curve, self.scores.values, self.scores.genuine, *self.scores.people)

    @cached_property
    def rank1_estimate(self) -> Estimate | None:
        if not (self.searches and self.scores.pairs):
            return None
        searches, owners = self.searches, self.scores.pairs.probes.owners
        outranked = searches.mated & (searches.ranks == 2)  # without that rival, these would be right
        estimate = estimate_rate(searches.ranks[searches.mated] == 1, owners[searches.mated])
        return replace(estimate, blame=np.column_stack([owners, searches.rival_person])[outranked])

    def found(self, rank: int = 1) -> Rate | None:
        return self.searches.found(rank) if self.searches else None

    def at(self, threshold: float, curve: ErrorCurve | None = None) -> OperatingPoint:
        """The errors at a threshold in the user's own sign: a distance is accepted at or below it."""
        return (curve or self.curve).at(self.scores.sign * threshold)

    def shown(self, score: float) -> float | None:
        """A score or threshold in the user's own sign."""
        return self.scores.sign * float(score) if math.isfinite(score) else None

    def point_json(self, point: OperatingPoint, names: tuple[str, str] = ("fmr", "fnmr")) -> dict[str, Any]:
        rates = rate_json(point.false_matches), rate_json(point.false_non_matches)
        return {"threshold": self.shown(point.threshold), **dict(zip(names, rates, strict=True))}

    @cached_property
    def cllr(self) -> float | None:
        values, genuine = self.scores.values, self.scores.genuine
        return metrics.cllr(values[genuine], values[~genuine]) if self.scores.is_llr else None

    def to_json(self, threshold: float | None = None) -> dict[str, Any]:
        curve, searches, point = self.curve, self.searches, self.point_json
        figures = {
            "rank1": searches and searches.found().value,
            "eer": self.eer,
            "rank1_interval": self.rank1_estimate and self.rank1_estimate.interval,
            "eer_interval": self.eer_estimate.interval,
            "eer_without_failures": self.acquired and self.acquired.equal_error().mean_error,
            "at_eer": point(curve.equal_error()),
            "at_fmr": {str(rate): point(curve.at_fmr(rate)) for rate in FALSE_MATCH_RATES},
            "min_dcf": curve.min_dcf(),
            "cllr": self.cllr,
            "min_cllr": curve.min_cllr(),
            "trials": {"genuine": curve.genuine_total, "impostor": curve.impostor_total, "failed": self.failures.count},
        }
        if threshold is not None:
            figures["at_threshold"] = point(self.at(threshold))
            figures["at_threshold_without_failures"] = self.acquired and point(self.at(threshold, self.acquired))
        if searches:
            figures["gallery_size"] = searches.gallery_size
            figures["ranks"] = {str(rank): rate_json(searches.found(rank)) for rank in (1, 5, 10)}
        if searches and (open_set := searches.open_set()):
            figures["at_fpir"] = {str(rate): point(open_set.at_fmr(rate), ("fpir", "fnir")) for rate in STRANGER_RATES}
        return figures


@dataclass(frozen=True)
class Comparison:
    """The first matcher's figures less the second's, on the trials that both have."""

    first: str
    second: str
    genuine_trials: int
    impostor_trials: int
    eer: Difference
    rank1: Difference | None

    @classmethod
    def of(cls, first: Analysis, second: Analysis) -> Comparison | None:
        """None for matchers that share too little to be compared."""
        both = []
        for one, other in ((first, second), (second, first)):
            if one.scores.ids is None or other.scores.ids is None:
                return None
            shared = np.isin(one.scores.ids, other.scores.ids)
            part = one.scores if shared.all() else one.scores[shared]
            if not part.has_both_kinds:
                return None
            both.append(one if part is one.scores else Analysis(part))
        a, b = both
        rank1 = a.rank1_estimate - b.rank1_estimate if a.rank1_estimate and b.rank1_estimate else None
        return cls(
            a.name, b.name, a.curve.genuine_total, a.curve.impostor_total, a.eer_estimate - b.eer_estimate, rank1
        )


def rate_json(rate: Rate) -> dict[str, float | None]:
    return {"rate": rate.value if rate.total else None, **asdict(rate)}
