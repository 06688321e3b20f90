"""A posed face as a short vector: fit shape modes to what was seen, then keep what tells people apart."""

from typing import NamedTuple

import numpy as np

from visavox.face import grid

_CELL_VARIANCE_MM2 = 1.0
_FIRST_MODES = 24  # too stiff to follow a hand or a lock of hair
_COVERED_MM = 4.5


class ShapeFit(NamedTuple):
    coefficients: np.ndarray  # (modes,) in standard deviations
    skin: np.ndarray  # (rows, columns) the depth image without whatever covers the face


class ShapeSpace:
    """Probabilistic PCA of heights above the mean face, in 4 mm cells."""

    def __init__(self, mean_face: np.ndarray, modes: np.ndarray) -> None:
        self._mean_face = mean_face
        self._upright = grid.planes_of(mean_face)[..., 2]
        self._used = np.isfinite(_halved(self._upright))
        self._modes = modes.astype(np.float32)  # (modes, cells) in mm a standard deviation

    def heights(self, depth: np.ndarray) -> np.ndarray:
        """Along the mean face's normals (cells,), NaN where unseen."""
        return _halved((depth - self._mean_face) * self._upright)[self._used]

    def fit(self, depth: np.ndarray) -> ShapeFit:
        heights = self.heights(depth)
        seen, heights = np.isfinite(heights), np.nan_to_num(heights)
        weights = seen / (1 + (np.maximum(heights, 0) / 6) ** 4)
        for _ in range(4):
            misses = heights - self._solve(heights, weights, _FIRST_MODES, 10.0) @ self._modes[:_FIRST_MODES]
            weights = seen / (1 + (misses / np.where(misses > 0, 2.5, 4.0)) ** 4)  # things cover a face from the front
        covered = self._spread(seen & (misses > _COVERED_MM))
        usable = seen & ~covered[::2, ::2][self._used]
        weights = usable / (1 + (misses / 5) ** 2)
        misses = heights - self._solve(heights, weights, len(self._modes), _CELL_VARIANCE_MM2) @ self._modes
        coefficients = self._solve(heights, usable / (1 + misses**2), len(self._modes), _CELL_VARIANCE_MM2)
        return ShapeFit(coefficients, np.where(covered, np.nan, depth))

    def _solve(self, heights: np.ndarray, weights: np.ndarray, count: int, variance_mm2: float) -> np.ndarray:
        roots = np.sqrt(weights / variance_mm2).astype(np.float32)
        modes = self._modes[:count] * roots
        return np.linalg.solve(modes @ modes.T + np.eye(count), modes @ (heights * roots)).astype(np.float32)

    def _spread(self, flags: np.ndarray) -> np.ndarray:
        """The flagged cells and their rim, as a full-size mask."""
        mask = np.zeros_like(self._used)
        mask[self._used] = flags
        return grid.dilate(mask.repeat(2, axis=0).repeat(2, axis=1), 2)


def _halved(image: np.ndarray) -> np.ndarray:
    return (image[::2, ::2] + image[1::2, ::2] + image[::2, 1::2] + image[1::2, 1::2]) / 4
