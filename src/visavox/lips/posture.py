"""The paper's coordinate transformation and posture correction, as one orthonormal frame for each video frame.

The origin lies between the mouth corners, x runs along them, y points up and z out of the face.
"""

import numpy as np

from visavox.core import UnusableCaptureError
from visavox.lips.layouts import COLUMNS, POINTS

_ROW, _COLUMN = np.divmod(np.arange(POINTS), COLUMNS)
_MIN_EXTENT_MM = 0.5


def _mean_of(chosen: np.ndarray) -> np.ndarray:
    return chosen / chosen.sum()


# A corner is the mean of its lattice column, which averages the sensor's noise away.
_RIGHT, _LEFT = _mean_of(_COLUMN == 0), _mean_of(_COLUMN == COLUMNS - 1)
_UPWARD = _mean_of(_ROW < 2) - _mean_of(_ROW > 7)


def correct_posture(lips: np.ndarray, rigid: np.ndarray | None = None) -> np.ndarray:
    """A lattice (frames, 200, 3) in mm, freed of the head's position and rotation in every frame.

    Corners cannot show nodding. That is taken from the rigid points, or else from the whole lattice; in both cases
    the clip's mean lip plane ends up upright, so that tracks of different layouts compare.
    """
    origin = ((_RIGHT + _LEFT) / 2 @ lips)[:, None]
    axes = _axes((_LEFT - _RIGHT) @ lips, _UPWARD @ lips)  # Eqs. 11-14, for yaw and roll at once
    posed = (lips - origin) @ axes
    steady = _nodded(posed, _nod(posed if rigid is None else (rigid - origin) @ axes))
    _, up, out = _UPWARD @ steady.mean(axis=0)
    upright = _nodded(steady, np.array([-np.arctan2(out, up)]))
    if upright[..., 2].mean() < 0:  # lips stand in front of their corners, so these axes were left-handed
        upright[..., 2] *= -1
    return upright


def _axes(across: np.ndarray, upward: np.ndarray) -> np.ndarray:
    """Rotations (frames, 3, 3) whose columns are the mouth's x, y and z."""
    x = _unit(across)
    z = _unit(np.cross(x, upward))
    return np.stack([x, np.cross(z, x), z], axis=2)


def _unit(vectors: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (length > _MIN_EXTENT_MM).all():
        raise UnusableCaptureError("the landmarks do not form a mouth")
    return vectors / length


def _nod(points: np.ndarray) -> np.ndarray:
    """The turn about x (frames,) that best lays each frame's points on their mean over the clip."""
    side_view = points[..., 1] + 1j * points[..., 2]
    side_view -= side_view.mean(axis=1, keepdims=True)
    return np.angle(side_view.conj() @ side_view.mean(axis=0))


def _nodded(points: np.ndarray, angles: np.ndarray) -> np.ndarray:
    cos, sin, zero = np.cos(angles), np.sin(angles), np.zeros_like(angles)
    return points @ np.array([[zero + 1, zero, zero], [zero, cos, sin], [zero, -sin, cos]]).transpose(2, 0, 1)
