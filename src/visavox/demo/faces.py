"""Synthetic face scans, drawn from shape modes fitted to ICT-FaceKit (USC ICT; Li et al. 2020; MIT licence)."""

from functools import cache

import numpy as np

from visavox.core import Scan
from visavox.core.model import SHIPPED
from visavox.face import grid
from visavox.face.rigid import rotation
from visavox.face.sampling import even_pairs

_SEED = 6012
_SPACING_MM, _NOISE_MM, _DISTANCE_MM = 1.5, 0.25, 650.0
_MAX_TURN_RADIANS = 0.15


def scan(person: int, take: int = 0, smile: bool = False) -> Scan:
    """A point cloud in millimetres, y up and z towards the camera. The same arguments give the same scan."""
    shapes, rng = _shapes(), np.random.default_rng([_SEED, person, take + 1, smile])
    identity = np.random.default_rng([_SEED, person]).normal(size=len(shapes["modes"]))
    depth = shapes["mean_face"] + np.tensordot(identity, shapes["modes"], 1)
    depth += smile * rng.uniform(0.8, 1.2) * shapes["smile"]
    size_mm = np.array([[grid.COLUMNS], [grid.ROWS]]) * grid.CELL_MM
    spots = (even_pairs(int(size_mm.prod() / _SPACING_MM**2)) + rng.uniform(size=(2, 1))) % 1
    x, y = spots * size_mm + [[grid.LEFT_MM], [grid.BOTTOM_MM]]
    points = np.stack([x, y, grid.depth_at(depth, x, y) + rng.normal(0, _NOISE_MM, len(x))], axis=1)
    turn = rotation(rng.uniform(-_MAX_TURN_RADIANS, _MAX_TURN_RADIANS, 3))
    return Scan(points[np.isfinite(points[:, 2])] @ turn - [0, 0, _DISTANCE_MM], "mm")


@cache
def _shapes() -> dict[str, np.ndarray]:
    with np.load(SHIPPED / "face_shapes.npz") as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
