"""The nine fusion rules of the face-and-voice paper, for any number of modalities. They suit closed sets only.

    fused = combine("sdws", to_supports([face_scores, voice_scores]), truth)

Supports are (modalities, probes, people) in [0, 1], all NaN where a modality failed on a probe. `truth` is each
probe's column. A trained rule learns from every other probe whose truth is not -1, so labelled probes are fused
leave-one-out, and new ones by all the labelled.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

_TIE_BREAK = 1e-9
_IMAGINED_GAP = 1.0  # one error as bad as can be keeps a faultless classifier's SDWS weight finite


def to_supports(scores: ArrayLike) -> np.ndarray:
    """Min-max over the gallery (the last axis) for each probe. Negate distances first."""
    scores = np.asarray(scores, np.float64)
    low = np.fmin.reduce(scores, axis=-1, keepdims=True)
    span = np.fmax.reduce(scores, axis=-1, keepdims=True) - low
    supports = np.nan_to_num((scores - low) / np.where(span > 0, span, 1))  # a person who lacks the modality gets 0
    return np.where(np.isnan(low), np.nan, supports)


def combine(rule: str, supports: ArrayLike, truth: ArrayLike | None = None) -> np.ndarray:
    """Fused supports (probes, people); the highest names the person (Eq. 8). NaN where every modality failed."""
    supports = np.asarray(supports, np.float64)
    if rule in FIXED_RULES:
        fused = FIXED_RULES[rule](supports)
    elif rule not in TRAINED_RULES:
        raise ValueError(f"{rule!r} is not one of {', '.join(RULES)}")
    elif truth is None:
        raise ValueError(f"the {rule} rule is trained, so it needs each probe's truth")
    else:
        fused = TRAINED_RULES[rule](supports, np.asarray(truth))
    return np.where(np.isnan(supports).all(axis=0), np.nan, fused)


def _maximum(supports: np.ndarray) -> np.ndarray:
    """Classifiers that disagree tie at 1, so summed support decides between them."""
    return np.fmax.reduce(supports) + _TIE_BREAK * np.nansum(supports, axis=0)  # Eq. 11


def _average(supports: np.ndarray) -> np.ndarray:
    return np.nansum(supports, axis=0) / np.maximum(1, np.isfinite(supports).sum(axis=0))  # Eq. 12


def _weighted_sum(supports: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return _weigh(supports, np.maximum(0, 1 - 2 * _error_rates(supports, truth)))  # Eq. 16


def _sdws(supports: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A reconstruction: weights are inverse to the total lead that wrong people took over true ones."""
    own = supports[:, np.arange(len(truth)), truth]
    gaps = np.nan_to_num(supports.max(axis=2) - own) * (truth >= 0)
    return _weigh(supports, 1 / (_sum_of_others(gaps) + _IMAGINED_GAP))


def _naive_bayes(supports: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The posterior of each person, from smoothed confusion matrices of the hard labels."""
    people = supports.shape[2]
    class_sizes = _others_in_cell(np.zeros_like(truth), truth, people)
    log_posterior = np.log(class_sizes + 1 / people)
    for labels in _labels(supports):
        likelihood = (_others_in_cell(labels, truth, people) + 1 / people) / (class_sizes + 1)
        log_posterior += np.where(labels[:, None] >= 0, np.log(likelihood), 0)
    posterior = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
    return posterior / posterior.sum(axis=1, keepdims=True)


def _bks(supports: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Votes of the probes that drew the same labels. The best classifier settles an empty or tied cell."""
    cells = np.unique(_labels(supports), axis=1, return_inverse=True)[1].ravel()
    best = np.where(np.isnan(supports[:, :, 0]), np.inf, _error_rates(supports, truth)).argmin(axis=0)
    votes = _others_in_cell(cells, truth, supports.shape[2]) + supports[best, np.arange(len(truth))] / 2
    return votes / np.maximum(1, votes.max(axis=1, keepdims=True))


def _weigh(supports: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weights are (modalities, probes). Where all are zero, the modalities count equally."""
    weights = weights * np.isfinite(supports[:, :, 0])
    weights = np.where(weights.any(axis=0), weights, 1.0)
    return np.nansum(supports * (weights / weights.sum(axis=0))[:, :, None], axis=0)  # Eq. 15


def _labels(supports: np.ndarray) -> np.ndarray:
    """(modalities, probes) whom each classifier names; -1 where it failed or tied."""
    alone_on_top = (supports == supports.max(axis=2, keepdims=True)).sum(axis=2) == 1
    return np.where(alone_on_top, supports.argmax(axis=2), -1)


def _error_rates(supports: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(modalities, probes) each classifier's error rate on the other probes that it scored."""
    trained_on = (truth >= 0) & np.isfinite(supports[:, :, 0])
    return _sum_of_others(trained_on & (_labels(supports) != truth)) / np.maximum(1, _sum_of_others(trained_on))


def _sum_of_others(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=1, keepdims=True) - values


def _others_in_cell(cells: np.ndarray, truth: np.ndarray, people: int) -> np.ndarray:
    """(probes, people) how many other probes of each person fell in this probe's cell."""
    distinct, cells = np.unique(cells, return_inverse=True)
    known = np.flatnonzero(truth >= 0)
    table = np.zeros((len(distinct), people))
    np.add.at(table, (cells[known], truth[known]), 1)
    counts = table[cells]
    counts[known, truth[known]] -= 1
    return counts


FIXED_RULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "min": np.fmin.reduce,  # Eq. 10
    "max": _maximum,
    "average": _average,
    "product": lambda supports: np.nanprod(supports, axis=0),  # Eq. 13
    "sum": lambda supports: np.nansum(supports, axis=0),  # Eq. 14
}
TRAINED_RULES = {"weighted_sum": _weighted_sum, "sdws": _sdws, "naive_bayes": _naive_bayes, "bks": _bks}
RULES = (*FIXED_RULES, *TRAINED_RULES)
