"""Rigid motions, each a (3, 4) array of a rotation beside a shift."""

import numpy as np


def moved(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (..., 3, points) after a pose (..., 3, 4)."""
    return pose[..., :3] @ points + pose[..., 3:]


def origins_of(poses: np.ndarray) -> np.ndarray:
    """The points (..., 3) that poses (..., 3, 4) take to the origin."""
    return -np.einsum("...ij,...i->...j", poses[..., :3], poses[..., 3])


def rotation(angles: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) by small angles (3,) in radians about x, y and z, by the Cayley transform."""
    x, y, z = angles / 2
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (skew + skew @ skew) / (1 + x * x + y * y + z * z)
