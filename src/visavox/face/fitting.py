"""The exact pose, fitted together with the face's shape and with whatever covers part of it.

A rigid fit to the mean face alone tilts towards a fringe of hair, and slips on a face far from the mean.
"""

from typing import NamedTuple

import numpy as np

from visavox.face import grid
from visavox.face.cover import CoverFinder, ShapeSystem
from visavox.face.rigid import moved, rotation

_POINT_VARIANCE_MM2 = 3.0
_TOLERANCES_MM = (10, 6, 4, 3, 2.5, 2.5)  # of a miss, at each Gauss-Newton step
_COVER_STEP = 1  # while the tolerance is still wide enough to see a cover's edge
_RIGID_PRIOR = [1.0] * 3 + [1e-3] * 3  # next to none; it only keeps an empty fit solvable


class Fit(NamedTuple):
    correction: np.ndarray  # (3, 4) from the rough pose to the exact one
    face: np.ndarray  # (rows, columns) the fitted depth image
    strangeness: float  # the sum of the squared mode coefficients
    covered: np.ndarray  # (rows, columns) bool, in the rough pose


class Fitter:
    def __init__(self, mean_face: np.ndarray, modes: np.ndarray) -> None:
        """`modes` (modes, rows / 2, columns / 2) are heights along the mean face's normals."""
        planes = grid.planes_of(mean_face)
        self._mean_face, self._upright = mean_face, planes[..., 2]
        full = grid.blur(grid.doubled(modes.astype(np.float32)), 1.2) / grid.blur(np.ones_like(mean_face), 1.2)
        self._table = np.concatenate([planes, np.moveaxis(full, 0, -1)], axis=-1).reshape(mean_face.size, -1)
        self._prior = np.diag(_RIGID_PRIOR + [1.0] * len(modes))
        self._cells = np.isfinite(self._upright[::2, ::2])
        self._covers = CoverFinder(self._cells)

    def fit(self, rough: np.ndarray) -> Fit:
        """Fit a roughly posed depth image."""
        points = np.stack([grid.X_MM, grid.Y_MM, rough])[:, ::2, ::2][:, self._cells]
        pose, coefficients = np.eye(3, 4, dtype=np.float32), np.zeros(len(self._prior) - 6, np.float32)
        covered = np.zeros(rough.shape, bool)
        for step, tolerance_mm in enumerate(_TOLERANCES_MM):
            system = self._linearise(moved(pose, points), coefficients, tolerance_mm)
            if step == _COVER_STEP:
                covered = self._covers.find(system)
                points = np.where(covered[::2, ::2][self._cells], np.float32(np.nan), points)
                system = self._linearise(moved(pose, points), coefficients, tolerance_mm)
            solution = np.linalg.solve(system.information(), system.terms @ (system.weights * system.heights))
            pose, coefficients = _stepped(pose, solution[:6]), solution[6:].astype(np.float32)
        heights = (self._table[:, 4:] @ coefficients).reshape(rough.shape)
        return Fit(pose, self._mean_face + heights / self._upright, float(coefficients @ coefficients), covered)

    def _linearise(self, points: np.ndarray, coefficients: np.ndarray, tolerance_mm: float) -> ShapeSystem:
        x, y, z = np.nan_to_num(points, nan=grid.LEFT_MM)  # an unseen point goes to the rim, where no face is
        rows = self._table.take(grid.cells_of(x, y), axis=0).T
        usable = np.isfinite(rows[3])
        nx, ny, nz, offset = np.where(usable, rows[:4], 0)
        rigid = np.array([z * ny - y * nz, x * nz - z * nx, y * nx - x * ny, -nx, -ny, -nz])
        heights = nx * x + ny * y + nz * z + offset
        weights = usable / (1 + ((heights - coefficients @ rows[4:]) / tolerance_mm) ** 2) / _POINT_VARIANCE_MM2
        return ShapeSystem(np.concatenate([rigid, rows[4:]]), heights, weights, self._prior)


def _stepped(pose: np.ndarray, step: np.ndarray) -> np.ndarray:
    turned = rotation(step[:3]) @ pose
    turned[:, 3] += step[3:]
    return turned.astype(np.float32)
