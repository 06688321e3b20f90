"""What a classifier is shown: the controls that take one cue away, and the quick preset's excerpts."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visavox.lips.layouts import COLUMNS, POINTS
from visavox.training.lips.subspaces import scatter

REGIONS = 16
_ROW, _COLUMN = np.divmod(np.arange(POINTS), COLUMNS)
REGION_OF_POINT = 4 * (_COLUMN // 5) + np.digitize(_ROW, [2, 5, 8])  # the outer and inner band of each lip, in quarters
REGION_MEANS = (np.eye(REGIONS)[REGION_OF_POINT] / np.bincount(REGION_OF_POINT)).T.astype(np.float32)  # (16, 200)

_SHAPE_COMPONENTS, _MOTION_COMPONENTS = 32, 16
_FITTED_CLIPS = 1000
_TINY_MM = 1e-2  # a control may have left nothing but rounding errors, which must not be scaled up
_EXCERPT_FRAMES, _STILL_EXCERPTS = 2, 7
_LEFT_OUT = 0.35  # of the frames


class View(StrEnum):
    FULL = "3d"
    FLAT = "2d"
    MEAN_SHAPE = "mean_shape"
    MEAN_REMOVED = "mean_removed"
    SHUFFLED = "shuffled"


def viewed(sequences: np.ndarray, view: View, seed: int) -> np.ndarray:
    """Sequences (clips, frames, 200, 3) as the view shows them. The result may share their memory."""
    match view:
        case View.FULL:
            return sequences
        case View.FLAT:
            return sequences[..., :2]
        case View.MEAN_SHAPE:
            return np.broadcast_to(sequences.mean(axis=1, keepdims=True), sequences.shape)
        case View.MEAN_REMOVED:
            return sequences - sequences.mean(axis=1, keepdims=True)
        case View.SHUFFLED:
            order = np.random.default_rng(seed).random(sequences.shape[:2]).argsort(axis=1)
            return sequences[np.arange(len(sequences))[:, None], order]


@dataclass(frozen=True, eq=False)
class Components:
    """Principal components, fitted on the training clips without their labels."""

    values: np.ndarray  # (clips, frames, components) mm
    axes: np.ndarray  # (coordinates, components)


def shape_and_motion(sequences: np.ndarray, training: np.ndarray) -> tuple[Components, Components]:
    """Each clip's mean about the training mean, and its frames about its own mean.

    The mean is taken several times, each without another stretch of frames, so that a network cannot learn it by heart.
    """
    clips = sequences.reshape(*sequences.shape[:2], -1)
    means = clips.mean(axis=1, keepdims=True)
    centre, fitted = means[training].mean(axis=0), np.flatnonzero(training)
    shape_axes = _strongest(means[fitted] - centre, _SHAPE_COMPONENTS)
    starts = np.arange(_STILL_EXCERPTS)[:, None] * clips.shape[1] // _STILL_EXCERPTS
    kept = (np.arange(clips.shape[1]) - starts) % clips.shape[1] >= _LEFT_OUT * clips.shape[1]
    shapes = (kept / kept.sum(axis=1, keepdims=True)).astype(np.float32) @ (clips @ shape_axes - centre @ shape_axes)
    fitted = fitted[:: 1 + len(fitted) // _FITTED_CLIPS]
    motion_axes = _strongest(clips[fitted] - means[fitted], _MOTION_COMPONENTS)
    motion = clips @ motion_axes - means @ motion_axes
    return Components(shapes, shape_axes), Components(motion, motion_axes)


def _strongest(clips: np.ndarray, count: int) -> np.ndarray:
    """The axes with the most variance for their noise. A coordinate's noise is what the strongest axes leave of it."""
    covariance = scatter(list(clips))
    power, axes = np.linalg.eigh(covariance)
    noise = np.sqrt(axes[:, :-count] ** 2 @ np.abs(power[:-count]) + _TINY_MM**2)
    axes = np.linalg.eigh(covariance / np.outer(noise, noise)).eigenvectors[:, -count:] / noise[:, None]
    return (axes / np.linalg.norm(axes, axis=0)).astype(np.float32)


def quick_excerpts(sequences: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Each clip as (excerpts, 2, 16, axes): every pair of neighbouring frames, then the mean shape held still.

    The mean shape is kept apart because it is one fact about a clip. In every excerpt, it would outvote the motion.
    """
    shape, motion = (_whitened(each, training) for each in shape_and_motion(sequences, training))
    moving = np.moveaxis(sliding_window_view(motion, _EXCERPT_FRAMES, axis=1), -1, 2)
    still = np.repeat(shape[:, :, None] + 1, _EXCERPT_FRAMES, axis=2)  # the offset marks it as a shape
    return np.concatenate([moving, still], axis=1)


def _whitened(components: Components, training: np.ndarray) -> np.ndarray:
    """Regions (clips, frames, 16, axes) that carry all components equally, each as near its own pattern as can be.

    In millimetres, what was said has about 2,000 times the variance of the components that tell speakers apart.
    """
    count = components.axes.shape[1]
    patterns = (REGION_MEANS @ components.axes.reshape(POINTS, -1)).reshape(-1, count)
    left, _, right = np.linalg.svd(patterns, full_matrices=False)
    spreads = np.maximum(components.values[training].std(axis=(0, 1)), _TINY_MM)
    regions = components.values / spreads @ (left @ right).T * (len(patterns) / count) ** 0.5
    return regions.reshape(*regions.shape[:2], REGIONS, -1)
