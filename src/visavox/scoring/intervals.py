"""95% intervals by resampling people, since one person's trials are not independent of each other.

People are whole numbers from 0, a trial each: `people` for its probe and, if known, `others` for its reference.
The same people always give the same draws, so two matchers' estimates on the same trials are paired.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from visavox.scoring.metrics import ErrorCurve

_Z = 1.96
_TOO_FEW = 3
_RESAMPLES = 1000
_GROUPS = 1000  # more people than this are resampled in groups, which keeps memory flat
_BLOCK = 1 << 20


@dataclass(frozen=True, eq=False)
class Estimate:
    """A rate, and what it is for each draw of people."""

    value: float
    resampled: np.ndarray  # NaN for a draw that has nothing to count
    trials: float  # how many independent trials it would be worth at most
    people: int
    blame: np.ndarray | None = None  # (errors, 2) the probed person, and the one rival who outranked them

    @property
    def interval(self) -> tuple[float, float]:
        """Never narrower than Wilson's for independent trials: few people, or no errors, make resampling too sure."""
        low, high = np.nanquantile(self.resampled, [0.025, 0.975])
        rate, share = self.value, _Z**2 / self.trials
        centre, reach = rate + share / 2, np.sqrt(share * rate * (1 - rate) + share**2 / 4)
        wilson = (centre - reach) / (1 + share), (centre + reach) / (1 + share)
        return float(max(0, min(low, rate, wilson[0]))), float(min(1, max(high, rate, wilson[1])))

    def __sub__(self, other: Estimate) -> Difference:
        """Both must be of the same trials."""
        gap = self.value - other.value
        doubt = (_TOO_FEW * gap / self.people) ** 2  # five people or fewer prove nothing, even if all lean one way
        spread = np.sqrt(np.nanvar(self.resampled - other.resampled) + self._rivalry(other) + doubt)
        reach = float(max(_Z * spread, 3 / self.trials))  # the rule of three, for matchers that never disagree
        return Difference(self.value, other.value, gap, (max(-1.0, gap - reach), min(1.0, gap + reach)))

    def _rivalry(self, other: Estimate) -> float:
        """The variance that a rival adds by outranking several people: each error depends on two of them."""
        if self.blame is None or other.blame is None:
            return 0.0
        pairs, cells = np.unique(np.concatenate([self.blame, other.blame]), axis=0, return_inverse=True)
        by_pair = np.bincount(cells.ravel(), np.repeat([1, -1], [len(self.blame), len(other.blame)]))
        suffered, caused = (np.bincount(side, by_pair, pairs.max(initial=0) + 1) for side in pairs.T)
        added = caused @ (caused + 2 * suffered) - by_pair @ by_pair - 3 * by_pair.sum() ** 2 / self.people
        return max(0.0, float(added)) / self.trials**2


@dataclass(frozen=True)
class Difference:
    first: float
    second: float
    difference: float
    interval: tuple[float, float]

    @property
    def sign(self) -> int:
        """1 or -1 where the interval excludes zero, else 0."""
        return (self.interval[0] > 0) - (self.interval[1] < 0)


def estimate_rate(events: np.ndarray, people: np.ndarray, others: np.ndarray | None = None) -> Estimate:
    """The share of (trials,) with an event."""
    counts = _resampled(events.astype(np.int16), 2, people, others)
    with np.errstate(invalid="ignore", divide="ignore"):
        rates = np.where(counts.sum(axis=1) > 0, counts[:, 1] / counts.sum(axis=1), np.nan)
    return Estimate(float(events.mean()), rates, len(events), _distinct(people))


def estimate_eer(
    curve: ErrorCurve, scores: np.ndarray, genuine: np.ndarray, people: np.ndarray, others: np.ndarray | None = None
) -> Estimate:
    """The EER of these (trials,), whose curve is given."""
    point = curve.equal_error()
    thresholds = np.union1d(curve.thresholds(150), [point.threshold])
    bins = len(thresholds) + 1
    cells = genuine.astype(np.int16) * np.int16(bins)  # impostors, then genuine trials, by the thresholds they pass
    for start in range(0, len(scores), _BLOCK):
        part = scores[start : start + _BLOCK]
        cells[start : start + _BLOCK] += np.where(np.isnan(part), 0, thresholds.searchsorted(part, "right"))
    below = _resampled(cells, 2 * bins, people, others).reshape(_RESAMPLES, 2, bins).cumsum(axis=2)
    shares = below[:, :, :-1] / np.where(below[:, :, -1:] > 0, below[:, :, -1:], np.nan)
    fmr, fnmr = 1 - shares[:, 0], shares[:, 1]
    eers = np.take_along_axis((fmr + fnmr) / 2, np.abs(fmr - fnmr).argmin(axis=1)[:, None], axis=1).ravel()
    trials = 4 / (1 / curve.genuine_total + 1 / curve.impostor_total)  # what the mean of two rates is worth
    return Estimate(point.mean_error, eers, trials, _distinct(people[genuine]))


def _distinct(people: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(people)))


def _resampled(cells: np.ndarray, size: int, people: np.ndarray, others: np.ndarray | None) -> np.ndarray:
    """(resamples, size) how many trials fall in each cell when people are drawn with replacement.

    A trial between two people depends on both. It weighs a + b - 1 when they are drawn a and b times: the
    first-order part of a * b, which needs only a row a person.
    """
    groups = min(_GROUPS, 1 + int(max(people.max(), 0 if others is None else others.max())))
    counts, again = np.zeros((2, groups * size))
    for start in range(0, len(cells), _BLOCK):
        part = slice(start, start + _BLOCK)
        counts += np.bincount(people[part] % groups * size + cells[part], minlength=len(counts))
        if others is not None:
            two = people[part] != others[part]
            again += np.bincount((others[part] % groups * size + cells[part])[two], minlength=len(counts))
    rows = (counts + again).reshape(groups, size)
    rows = rows[rows.any(axis=1)]
    draws = np.random.default_rng(0).multinomial(len(rows), np.full(len(rows), 1 / len(rows)), _RESAMPLES)
    return draws.astype(np.float64) @ rows - again.reshape(groups, size).sum(axis=0)
