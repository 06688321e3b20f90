"""The paper's coordinate transformation and posture correction, as one orthonormal frame for each video frame.

The origin lies between the mouth corners, x runs along them, y points up and z out of the face.
"""

import numpy as np

from visavox.core import UnusableCaptureError
from visavox.lips.layouts import COLUMNS, POINTS

_ROW, _COLUMN = np.divmod(np.arange(POINTS), COLUMNS)
_MIN_EXTENT_MM = 0.5


def _mean_of(chosen: np.ndarray) -> np.ndarray:
    return (chosen / chosen.sum()).astype(np.float32)


# A corner is the mean of its lattice column, which averages the sensor's noise away.
_RIGHT, _LEFT = _mean_of(_COLUMN == 0), _mean_of(_COLUMN == COLUMNS - 1)
_UPWARD = _mean_of(_ROW < 2) - _mean_of(_ROW > 7)


def correct_posture(lips: np.ndarray, rigid: np.ndarray | None = None) -> np.ndarray:
    """A lattice (frames, 200, 3) in mm, freed of the head's position and rotation in every frame.

    Corners cannot show nodding. That is taken from the rigid points, or else from the whole lattice; in both cases
    the clip's mean lip plane ends up upright, so that tracks of different layouts compare.
    """
    centred = lips - ((_RIGHT + _LEFT) / 2 @ lips)[:, None]
    axes = _axes((_LEFT - _RIGHT) @ lips)  # Eqs. 11-14, for yaw and roll at once
    axes = axes @ _about_x(_nods((centred if rigid is None else rigid) @ axes[..., 1:]))
    _, up, out = ((_UPWARD @ centred)[:, None] @ axes).mean(axis=(0, 1))
    _require_extent(np.hypot(up, out))
    upright = centred @ (axes @ _about_x(np.array([-np.arctan2(out, up)])))
    if upright[..., 2].mean() < 0:  # lips stand in front of their corners, so these axes were left-handed
        upright[..., 2] *= -1
    return upright


def _axes(across: np.ndarray) -> np.ndarray:
    """Rotations (frames, 3, 3) whose first column runs across the mouth. The turn about that line is arbitrary."""
    width = np.linalg.norm(across, axis=1, keepdims=True)
    _require_extent(width.min())
    x = across / width
    y = np.cross(x, np.eye(3, dtype=x.dtype)[np.abs(x).argmin(axis=1)])
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    return np.stack([x, y, np.cross(x, y)], axis=2)


def _require_extent(extent_mm: float) -> None:
    if not extent_mm > _MIN_EXTENT_MM:
        raise UnusableCaptureError("the landmarks do not form a mouth")


def _nods(y_and_z: np.ndarray) -> np.ndarray:
    """The turns about x (frames,) that best lay each frame's points (frames, points, 2) on their mean over the clip."""
    side_view = y_and_z[..., 0] + 1j * y_and_z[..., 1]
    side_view -= side_view.mean(axis=1, keepdims=True)
    onto_first = np.exp(1j * np.angle(side_view.conj() @ side_view[0]))
    return np.angle(side_view.conj() @ (onto_first @ side_view))


def _about_x(angles: np.ndarray) -> np.ndarray:
    cos, sin, zero = np.cos(angles), np.sin(angles), np.zeros_like(angles)
    return np.array([[zero + 1, zero, zero], [zero, cos, sin], [zero, -sin, cos]]).transpose(2, 0, 1)
