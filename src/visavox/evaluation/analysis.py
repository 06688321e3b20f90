"""All the figures of one matcher's scores."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from visavox.evaluation.scores import Pairs, Scores, pair_keys, unpair
from visavox.scoring import metrics
from visavox.scoring.intervals import eer_interval, rate_interval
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
        # People are ranked, however many references each has. A tie counts against the probe.
        ahead = pairs[~genuine & (scores.values >= own[probes])]
        outranked = unpair(np.unique(pair_keys(ahead.probes.codes, ahead.references.people)))[0]
        ranks = np.where(np.isnan(own), metrics.NOT_RANKED, 1 + np.bincount(outranked, minlength=count))
        mated = np.bincount(probes[genuine], minlength=count) > 0
        return cls(mated, (met > 0) & ~mated, own, rival, ranks, len(set(owners)))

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
    def eer_interval(self) -> tuple[float, float]:
        scores = self.scores
        people = scores.pairs.probes.people if scores.pairs else np.arange(len(scores.values), dtype=np.int32)
        return eer_interval(self.curve, scores.values, scores.genuine, people)

    @cached_property
    def rank1_interval(self) -> tuple[float, float] | None:
        if not (self.searches and self.scores.pairs):
            return None
        mated = self.searches.mated
        return rate_interval(self.searches.ranks[mated] == 1, self.scores.pairs.probes.owners[mated])

    @cached_property
    def cllr(self) -> float | None:
        values, genuine = self.scores.values, self.scores.genuine
        return metrics.cllr(values[genuine], values[~genuine]) if self.scores.is_llr else None

    def to_json(self, threshold: float | None = None) -> dict[str, Any]:
        curve, searches = self.curve, self.searches
        figures = {
            "rank1": searches and searches.found().value,
            "eer": self.eer,
            "rank1_interval": self.rank1_interval,
            "eer_interval": self.eer_interval,
            "eer_without_failures": self.acquired and self.acquired.equal_error().mean_error,
            "at_eer": _point(curve.equal_error()),
            "at_fmr": {str(rate): _point(curve.at_fmr(rate)) for rate in FALSE_MATCH_RATES},
            "min_dcf": curve.min_dcf(),
            "cllr": self.cllr,
            "min_cllr": curve.min_cllr(),
            "trials": {"genuine": curve.genuine_total, "impostor": curve.impostor_total, "failed": self.failures.count},
        }
        if threshold is not None:
            figures["at_threshold"] = _point(curve.at(threshold))
            figures["at_threshold_without_failures"] = self.acquired and _point(self.acquired.at(threshold))
        return figures | (_search_figures(searches) if searches else {})


def rate_json(rate: Rate) -> dict[str, float | None]:
    return {"rate": rate.value if rate.total else None, **asdict(rate)}


def _search_figures(searches: Searches) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "gallery_size": searches.gallery_size,
        "ranks": {str(rank): rate_json(searches.found(rank)) for rank in (1, 5, 10)},
    }
    if curve := searches.open_set():
        figures["at_fpir"] = {str(rate): _point(curve.at_fmr(rate), ("fpir", "fnir")) for rate in STRANGER_RATES}
    return figures


def _point(point: OperatingPoint, names: tuple[str, str] = ("fmr", "fnmr")) -> dict[str, Any]:
    return {
        "threshold": point.threshold if math.isfinite(point.threshold) else None,
        names[0]: rate_json(point.false_matches),
        names[1]: rate_json(point.false_non_matches),
    }
