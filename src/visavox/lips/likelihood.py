"""Two-covariance scoring, in a space where a person's captures scatter with unit variance on every axis."""

import numpy as np

_TYPICAL_LIMIT = 2.0  # mean squared standard score; the training people stay below it


def log_likelihood_ratios(
    probe: np.ndarray, probe_count: float, references: np.ndarray, counts: np.ndarray, between: np.ndarray
) -> np.ndarray:
    """One person against two: a mean (axes,) of `probe_count` captures, and means (people, axes) of `counts`.

    `between` (axes,) is the variance between people. The ratio is written as closeness plus the rarity of each side.
    """
    scores = np.empty(len(references))
    for count in np.unique(counts):
        chosen = counts == count
        scores[chosen] = _ratios(probe, between + 1 / probe_count, references[chosen], between + 1 / count, between)
    return scores


def _ratios(
    probe: np.ndarray, probe_variance: np.ndarray, references: np.ndarray, variance: np.ndarray, between: np.ndarray
) -> np.ndarray:
    determinant = probe_variance * variance - between**2
    coupling = between / determinant
    closeness = np.log(probe_variance * variance / determinant).sum() - _weighted((references - probe) ** 2, coupling)
    probe_rarity = _rarity(probe, probe_variance, 1 / probe_variance - variance / determinant + coupling)
    rarity = _rarity(references, variance, 1 / variance - probe_variance / determinant + coupling)
    return (closeness + probe_rarity + rarity) / 2


def _rarity(vectors: np.ndarray, variance: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Agreeing on unusual lips counts for more, up to a limit.

    Past it the sensor is unfamiliar, not the person, and the oddest reference would otherwise attract every probe.
    """
    squares = vectors**2
    oddness = _weighted(squares, 1 / variance) / (len(variance) * _TYPICAL_LIMIT)
    return _weighted(squares, weights) / np.maximum(1, oddness)


def _weighted(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Unlike a BLAS product, this sums a row in the same order wherever it stands in the gallery."""
    return np.einsum("...a,a->...", rows, weights)
