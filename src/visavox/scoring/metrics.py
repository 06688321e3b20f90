"""Error rates from plain arrays of scores.

Higher scores are more alike, and a pair is accepted when score >= threshold. NaN marks a failed capture: it is never
accepted, and it stays in the denominator.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

NOT_RANKED = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Rate:
    """A fraction that keeps its counts."""

    count: int
    total: int

    @classmethod
    def of(cls, events: ArrayLike) -> "Rate":
        return cls(int(np.count_nonzero(events)), int(np.size(events)))

    @property
    def value(self) -> float:
        return self.count / self.total if self.total else math.nan


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    false_matches: Rate
    false_non_matches: Rate

    @property
    def mean_error(self) -> float:
        return (self.false_matches.value + self.false_non_matches.value) / 2


class ErrorCurve:
    """False matches against false non-matches. One sort answers every question, with no array a threshold."""

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        self.genuine, self.genuine_total = _sorted_scores(genuine)
        self.impostor, self.impostor_total = _sorted_scores(impostor)
        if not self.genuine_total or not self.impostor_total:
            raise ValueError("error rates need at least one genuine and one impostor score")

    def at(self, threshold: float) -> OperatingPoint:
        matches, misses = self._errors(threshold)
        return OperatingPoint(
            float(threshold), Rate(int(matches), self.impostor_total), Rate(int(misses), self.genuine_total)
        )

    def equal_error(self) -> OperatingPoint:
        """The threshold at which the two rates are closest; of two as close, the one with less error."""
        thresholds = [math.inf]
        for scores in (self.genuine, self.impostor):
            crossing = bisect_left(scores, 0, key=self._imbalance)
            thresholds += scores[max(crossing - 1, 0) : crossing + 1].tolist()
        return self.at(min(thresholds, key=lambda score: (abs(self._imbalance(score)), self.at(score).mean_error)))

    def at_fmr(self, rate: float) -> OperatingPoint:
        """The fewest false non-matches with a false-match rate of at most `rate`."""
        allowed = math.floor(rate * self.impostor_total + 1e-9)  # 0.29 * 100 is a hair under 29
        if allowed >= len(self.impostor):
            return self.at(-math.inf)
        return self.at(np.nextafter(self.impostor[-allowed - 1], math.inf))

    def min_dcf(self, prior: float = 0.01, miss_cost: float = 1.0, false_match_cost: float = 1.0) -> float:
        """The least detection cost, as a share of the cost of always giving the cheaper answer."""
        fmr, fnmr = self._rates(np.append(self.genuine, math.inf))
        miss, false_match = miss_cost * prior, false_match_cost * (1 - prior)
        return float(np.min(miss * fnmr + false_match * fmr) / min(miss, false_match))

    def det(self, points: int = 400) -> tuple[np.ndarray, np.ndarray]:
        """(FMR, FNMR) at rising thresholds."""
        return self._rates(self.thresholds(points))

    def thresholds(self, points: int) -> np.ndarray:
        """A few times `points` of the scores, rising, spread so that both tails keep their detail."""
        tails = [scores[_tail_positions(len(scores), points)] for scores in (self.genuine, self.impostor[::-1])]
        return np.unique(np.concatenate([*tails, [math.inf]]))

    def min_cllr(self) -> float:
        """Cllr after the best calibration that keeps the order of the scores."""
        from scipy.optimize import isotonic_regression

        genuine, impostor = self._histograms()
        weight = genuine + impostor
        share = isotonic_regression(genuine / weight, weights=weight).x
        tiny = np.finfo(float).tiny
        return abs(float(genuine @ np.log2(share + tiny) + impostor @ np.log2(1 - share + tiny))) / 2

    def _histograms(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's share of failures, of each genuine value, and of each gap between those values."""
        values = np.unique(self.genuine)
        shares = []
        for scores, total in ((self.genuine, self.genuine_total), (self.impostor, self.impostor_total)):
            edges = np.stack([scores.searchsorted(values, "left"), scores.searchsorted(values, "right")], 1).ravel()
            shares.append(np.diff(np.concatenate([[len(scores) - total, 0], edges, [len(scores)]])) / total)
        filled = shares[0] + shares[1] > 0
        return shares[0][filled], shares[1][filled]

    def _errors(self, thresholds: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        failed = self.genuine_total - len(self.genuine)
        matches = len(self.impostor) - self.impostor.searchsorted(thresholds)
        return np.asarray(matches), np.asarray(failed + self.genuine.searchsorted(thresholds))

    def _rates(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matches, misses = self._errors(thresholds)
        return matches / self.impostor_total, misses / self.genuine_total

    def _imbalance(self, threshold: float) -> int:
        """FNMR - FMR, scaled to whole numbers so that ties are exact."""
        matches, misses = self._errors(threshold)
        return int(misses) * self.impostor_total - int(matches) * self.genuine_total


def eer(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The closest-point EER: the mean of the two error rates at the threshold where they are closest."""
    return ErrorCurve(genuine, impostor).equal_error().mean_error


def cllr(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The cost in bits of taking scores as natural log-likelihood ratios. A failed capture says nothing: one bit."""
    costs = (np.logaddexp(0, sign * np.nan_to_num(scores)).mean() for sign, scores in ((-1, genuine), (1, impostor)))
    return float(sum(costs) / (2 * math.log(2)))


def split(scores: ArrayLike, truth: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Genuine and impostor scores of (probes, people); `truth` is each probe's column, or -1 for a stranger."""
    scores = np.asarray(scores)
    genuine = np.asarray(truth)[:, None] == np.arange(scores.shape[1])
    return scores[genuine], scores[~genuine]


def ranks(scores: ArrayLike, truth: ArrayLike) -> np.ndarray:
    """The true person's rank, from 1, for each probe that has one (`truth` >= 0). A tie counts against it."""
    truth = np.asarray(truth)
    scores = np.asarray(scores)[truth >= 0]
    own = scores[np.arange(len(scores)), truth[truth >= 0]]
    return np.where(np.isnan(own), NOT_RANKED, (scores >= own[:, None]).sum(axis=1))


def cmc(ranks: np.ndarray, depth: int) -> np.ndarray:
    """(depth,) the share of probes found at rank 1, 2, ... or better."""
    return np.bincount(np.minimum(ranks, depth + 1), minlength=depth + 2)[1:-1].cumsum() / len(ranks)


def open_set_curve(own: np.ndarray, ranks: np.ndarray, strangers_best: np.ndarray) -> ErrorCurve:
    """A curve whose false matches are FPIR and whose false non-matches are FNIR at rank 1."""
    return ErrorCurve(np.where(ranks == 1, own, np.nan), strangers_best)


def _sorted_scores(scores: ArrayLike) -> tuple[np.ndarray, int]:
    """The scores that are not NaN, rising, and the count of all."""
    ordered = np.array(scores, np.float64).ravel()
    ordered.sort()
    return ordered[: ordered.searchsorted(np.nan)], len(ordered)


def _tail_positions(length: int, points: int) -> np.ndarray:
    if not length:
        return np.zeros(0, int)
    return np.concatenate([np.geomspace(1, length, points), np.linspace(1, length, points // 4)]).astype(int) - 1
