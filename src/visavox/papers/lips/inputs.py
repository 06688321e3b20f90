"""What a classifier is shown: the sequences, the controls that take one cue away, and the input scaling."""

from enum import StrEnum

import numpy as np

from visavox.training.lips.subspaces import scatter

_SHAPE_COMPONENTS = 22  # whitened in full; weaker ones fade, so that noise is not amplified
_MOTION_SCALE, _COMMON_SCALE = 0.3, 2.5  # beside a shape of unit variance
_TINY_MM = 1e-3  # a control may have left nothing but rounding errors, which must not be scaled up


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


def whitened(sequences: np.ndarray, training: np.ndarray) -> np.ndarray:
    """An input scaling fitted on the training clips (a mask), without their labels.

    In millimetres, the mouth that everyone shares and the movement of the jaw dwarf what tells people apart, and a
    short run never gets past them. So each clip's mean is whitened about the training mean (ZCA), the movement about
    it is scaled down, and the common mouth is put back small, which tells a convolution where on the lips it is.
    """
    means = sequences.mean(axis=1, keepdims=True)
    common = means[training].mean(axis=0)
    shapes = (means - common).reshape(len(means), -1)
    power, axes = np.linalg.eigh(scatter([shapes[training]]))
    gains = np.maximum(power, 0) / (np.abs(power) + power[-_SHAPE_COMPONENTS] + 1e-4) ** 1.5
    shapes = shapes @ (axes * gains @ axes.T).astype(np.float32)
    scaled = sequences - means
    scaled *= _MOTION_SCALE / _spread(scaled[np.flatnonzero(training)[:: 1 + training.sum() // 500]])
    place = (common - common.mean(axis=1)) / np.maximum(common.std(axis=1), _TINY_MM)
    scaled += shapes.reshape(means.shape) / _spread(shapes[training]) + _COMMON_SCALE * place
    return scaled


def _spread(values: np.ndarray) -> float:
    return max(float(values.std()), _TINY_MM)
