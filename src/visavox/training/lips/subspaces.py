"""The closed-form parts of a lip model: the basis before the network, and the scoring space after it."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from visavox.lips.basis import Basis

_COMPONENTS = 32
_NOISE_FLOOR_MM2 = 1e-3  # a lattice interpolated from a few landmarks has no noise at all in most directions
_SHAPE_RATIO = 0.5  # a direction is shape when clips differ along it by this share of the variance within them
_PRIOR_PEOPLE = 4


def fit_basis(windows: Sequence[np.ndarray]) -> Basis:
    """The directions with the most movement for their noise, from windows (frames, 200, 3)."""
    clips = [window.reshape(len(window), -1) for window in windows]
    centre = np.mean([clip.mean(axis=0) for clip in clips], axis=0)
    # Speech is smooth, so third differences hold little but noise, at 20 times its variance.
    noise = scatter([np.diff(clip, 3, axis=0)[::2] for clip in clips]) / 20
    noise = (noise + np.diag(np.diag(noise))) / 2 + _NOISE_FLOOR_MM2 * np.eye(len(noise))
    signal = scatter([(clip[:-2:2] + clip[1:-1:2] + clip[2::2]) / 3 - centre for clip in clips])
    power, directions = eigh(signal, noise, subset_by_index=[len(noise) - _COMPONENTS, len(noise) - 1])
    # Whitened, with a Wiener gain: a third of the noise outlasts the mean of three frames.
    power = np.maximum(power, 0.4)
    directions *= (1 - 1 / (3 * power)) / np.sqrt(power)
    shape_part = _shape_part([(clip - centre) @ directions for clip in clips])
    return Basis(*(array.astype(np.float32) for array in (centre, directions, shape_part)))


def _shape_part(clips: Sequence[np.ndarray]) -> np.ndarray:
    means = [clip.mean(axis=0, keepdims=True) for clip in clips]
    within = scatter([clip - mean for clip, mean in zip(clips, means, strict=True)])
    ratios, axes = eigh(scatter(means), within + 1e-6 * np.eye(len(within)))
    return axes * (ratios > _SHAPE_RATIO) @ np.linalg.inv(axes)


def fit_scoring_space(people: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Linear discriminant analysis of each person's features (captures, features).

    Returns the origin, the axes (features, features) along which a person's captures have unit variance, and the
    variance between people along each.
    """
    means = np.array([person.mean(axis=0, dtype=np.float64) for person in people])
    origin, counts = means.mean(axis=0), np.array([len(person) for person in people])
    freedom = max(1, counts.sum() - len(people))
    within = scatter([person - mean for person, mean in zip(people, means, strict=True)]) * counts.sum() / freedom
    # Both covariances are drawn towards simpler ones, the further the less data there is.
    doubt = len(origin) / (len(origin) + 10 * freedom)
    within = (1 - doubt) * within + np.diag(doubt * np.diag(within) + 1e-9)
    spread, axes = eigh(scatter([means - origin]), within)
    between = np.maximum(spread - np.mean(1 / counts), 1e-4)
    return origin, axes, between + (between.mean() - between) * _PRIOR_PEOPLE / (_PRIOR_PEOPLE + len(people))


def scatter(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The mean outer product of all rows."""
    rows = np.concatenate(parts, dtype=np.float64)
    return rows.T @ rows / len(rows)
