"""Likelihood-ratio fusion of any matchers' scores: a non-negative sum of one rising curve a matcher."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from visavox.scoring.logistic import fit_logistic

FOLDS = 5
_IMPOSTOR_KNOTS = (0.01, 0.5, 0.9, 0.99)  # quantiles; below the first, a failure code such as -1 says no more
_FITTED_IMPOSTORS = 200_000
_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class Fusion:
    """Scores are (trials, matchers), higher for more alike. A NaN adds nothing."""

    knots: np.ndarray  # (matchers, segments + 1); the last segment has no upper end
    weights: np.ndarray  # (matchers, segments + 1): each segment's rise, then the matcher's offset

    @classmethod
    def fit(cls, scores: ArrayLike, genuine: ArrayLike) -> "Fusion":
        scores, genuine = np.asarray(scores, np.float64), np.asarray(genuine, bool)
        kept = _thinned(genuine)
        scores, genuine = scores[kept], genuine[kept]
        knots = np.array([_knots(column[genuine], column[~genuine]) for column in scores.T])
        rises = np.tile(np.arange(knots.shape[1]) < knots.shape[1] - 1, len(knots))
        penalty = np.diag(np.where(rises, 0.05, 0.005)) / genuine.sum()  # a weak prior against steep segments
        return cls(knots, fit_logistic(_segments(scores, knots), genuine, rises, penalty).reshape(knots.shape))

    def llr(self, scores: ArrayLike) -> np.ndarray:
        """(trials,) natural log-likelihood ratios; NaN where every matcher failed."""
        scores = np.asarray(scores, np.float64)
        blocks = np.array_split(scores, len(scores) // _BLOCK + 1)
        fused = np.concatenate([_segments(block, self.knots) @ self.weights.ravel() for block in blocks])
        return np.where(np.isnan(scores).all(axis=1), np.nan, fused)


def cross_validated(
    scores: np.ndarray, genuine: np.ndarray, probe_people: np.ndarray, reference_people: np.ndarray, folds: int = FOLDS
) -> np.ndarray:
    """Each trial's ratio from a fusion that never saw its probe's person, on either side of a comparison.

    People are (trials,) whole numbers from 0. Raises `ValueError` if they are too few to fit without a fold.
    """
    fused = np.full(len(scores), np.nan)
    for training, held_out in person_folds(probe_people, reference_people, folds):
        fused[held_out] = Fusion.fit(scores[training], genuine[training]).llr(scores[held_out])
    return fused


def person_folds(
    probe_people: np.ndarray, reference_people: np.ndarray, folds: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of (training, held-out) trials. The two arrays of people broadcast together."""
    people = np.flatnonzero(np.bincount(probe_people.ravel()))
    fold_of = np.full(max(people[-1], reference_people.max()) + 1, -1, np.int16)
    fold_of[people] = np.arange(len(people)) % folds
    probe_folds, reference_folds = np.broadcast_arrays(fold_of[probe_people], fold_of[reference_people])
    for fold in range(min(folds, len(people))):
        yield (probe_folds != fold) & (reference_folds != fold), probe_folds == fold


def _thinned(genuine: np.ndarray) -> np.ndarray:
    """Every genuine trial, and as many impostors as the fit has use for."""
    share = _FITTED_IMPOSTORS / max(1, int(np.sum(~genuine)))
    return genuine | (np.random.default_rng(0).random(len(genuine), np.float32) < share)


def _knots(genuine: np.ndarray, impostor: np.ndarray) -> np.ndarray:
    genuine, impostor = genuine[np.isfinite(genuine)], impostor[np.isfinite(impostor)]
    if min(len(genuine), len(impostor)) < 2:
        raise ValueError("too few genuine or impostor scores to fit a fusion")
    lower = np.quantile(impostor, _IMPOSTOR_KNOTS)
    return np.append(lower, lower[-1] + (max(np.median(genuine) - lower[-1], genuine.std(), impostor.std()) or 1.0))


def _segments(scores: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(trials, matchers * (segments + 1)): how far along each segment a score lies, less one, then a 1 if present."""
    widths = np.diff(knots)
    along = np.maximum(scores[:, :, None] - knots[:, :-1], 0) / np.where(widths > 0, widths, np.inf)
    along[:, :, :-1] = np.minimum(along[:, :, :-1], 1) - 1
    along[:, :, -1] = np.log1p(along[:, :, -1])  # one extreme score cannot drown the other matchers
    features = np.concatenate([along, np.isfinite(scores)[:, :, None]], axis=2)
    return np.nan_to_num(features).reshape(len(scores), knots.size)
