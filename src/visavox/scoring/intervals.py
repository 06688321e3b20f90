"""95% intervals by resampling people, since one person's trials are not independent of each other."""

import numpy as np

from visavox.scoring.metrics import ErrorCurve

_RESAMPLES = 1000
_GROUPS = 2000  # more people than this are resampled in groups, which keeps memory flat
_BLOCK = 1 << 20


def rate_interval(events: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """For the share of trials with an event. Both arrays are (trials,); people are whole numbers from 0."""
    groups = people % _GROUPS
    counts = _resampled(np.column_stack([np.bincount(groups, events), np.bincount(groups)]))
    low, high = np.quantile(counts[:, 0] / counts[:, 1], [0.025, 0.975])
    unseen = _rule_of_three(len(events))
    return float(min(low, 1 - unseen)), float(max(high, unseen))


def eer_interval(curve: ErrorCurve, scores: np.ndarray, genuine: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """For the EER of these (trials,), whose curve is given. People are those of the probes."""
    point = curve.equal_error()
    thresholds = np.union1d(curve.thresholds(150), [point.threshold])
    counts = _resampled(_histograms(scores, genuine, people, thresholds)).reshape(_RESAMPLES, 2, -1)
    below = counts[counts.sum(axis=2).min(axis=1) > 0].cumsum(axis=2)
    fmr, fnmr = 1 - below[:, 0, :-1] / below[:, 0, -1:], below[:, 1, :-1] / below[:, 1, -1:]
    closest = np.abs(fmr - fnmr).argmin(axis=1)[:, None]
    low, high = np.quantile(np.take_along_axis((fmr + fnmr) / 2, closest, axis=1), [0.025, 0.975])
    unseen = _rule_of_three(curve.genuine_total) / 2
    return float(min(low, point.mean_error)), float(max(high, point.mean_error, unseen))


def _histograms(scores: np.ndarray, genuine: np.ndarray, people: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """(groups, 2 * bins): impostors, then genuine trials, by how many thresholds they pass."""
    groups, bins = min(_GROUPS, int(people.max()) + 1), len(thresholds) + 1
    counts = np.zeros(groups * 2 * bins)
    for start in range(0, len(scores), _BLOCK):
        part = slice(start, start + _BLOCK)
        passed = np.where(np.isnan(scores[part]), 0, thresholds.searchsorted(scores[part], "right"))
        counts += np.bincount((people[part] % groups * 2 + genuine[part]) * bins + passed, minlength=len(counts))
    return counts.reshape(groups, -1)


def _resampled(counts: np.ndarray) -> np.ndarray:
    """(resamples, columns) totals over groups drawn with replacement from (groups, columns)."""
    counts = counts[counts.any(axis=1)]
    draws = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), _RESAMPLES)
    return draws.astype(np.float64) @ counts


def _rule_of_three(trials: int) -> float:
    """Resampling a faultless run shows no doubt; this is the rate that so many trials could have missed."""
    return 1 - 0.05 ** (1 / trials)
