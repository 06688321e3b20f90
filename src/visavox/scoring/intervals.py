"""95% intervals by resampling people, since one person's trials are not independent of each other."""

import numpy as np

from visavox.scoring.metrics import ErrorCurve

_Z = 1.96
_RESAMPLES = 1000
_GROUPS = 2000  # more people than this are resampled in groups, which keeps memory flat
_BLOCK = 1 << 20


def rate_interval(events: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """For the share of trials with an event. Both arrays are (trials,); people are whole numbers from 0."""
    groups = people % _GROUPS
    counts = _resampled(np.column_stack([np.bincount(groups, events), np.bincount(groups)]))
    return _interval(counts[:, 0] / counts[:, 1], float(events.mean()), len(events))


def eer_interval(curve: ErrorCurve, scores: np.ndarray, genuine: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """For the EER of these (trials,), whose curve is given. People are those of the probes."""
    point = curve.equal_error()
    thresholds = np.union1d(curve.thresholds(150), [point.threshold])
    counts = _resampled(_histograms(scores, genuine, people, thresholds)).reshape(_RESAMPLES, 2, -1)
    below = counts[counts.sum(axis=2).min(axis=1) > 0].cumsum(axis=2)
    fmr, fnmr = 1 - below[:, 0, :-1] / below[:, 0, -1:], below[:, 1, :-1] / below[:, 1, -1:]
    closest = np.abs(fmr - fnmr).argmin(axis=1)[:, None]
    trials = 4 / (1 / curve.genuine_total + 1 / curve.impostor_total)  # what the mean of two rates is worth
    return _interval(np.take_along_axis((fmr + fnmr) / 2, closest, axis=1), point.mean_error, trials)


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


def _interval(resampled: np.ndarray, rate: float, trials: float) -> tuple[float, float]:
    """Never narrower than Wilson's for independent trials: few people, or no errors, make resampling too sure."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    share = _Z**2 / trials
    centre, reach = rate + share / 2, np.sqrt(share * rate * (1 - rate) + share**2 / 4)
    wilson = np.clip(np.array([centre - reach, centre + reach]) / (1 + share), 0, 1)
    return float(min(low, rate, wilson[0])), float(max(high, rate, wilson[1]))
