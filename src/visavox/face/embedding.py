"""A posed face as the coefficients of shape modes, fitted to whatever part of it was seen."""

import numpy as np

from visavox.face import grid

_CELL_VARIANCE_MM2 = 0.4
_STAGES = ((0.2, 3.0), (1.0, 1.5), (1.0, 1.0))  # the share of modes fitted, then the tolerance of a miss in mm


class ShapeSpace:
    """Probabilistic PCA of heights above the mean face, in 4 mm cells."""

    def __init__(self, mean_face: np.ndarray, modes: np.ndarray) -> None:
        """`modes` (modes, cells) are one standard deviation long, largest first."""
        self._mean_face = mean_face
        self._upright = grid.planes_of(mean_face)[..., 2]
        self._modes = modes.astype(np.float32)
        self.cells = np.isfinite(grid.halved(self._upright))

    def heights(self, depth: np.ndarray) -> np.ndarray:
        """Along the mean face's normals (cells,), NaN where unseen."""
        return grid.halved((depth - self._mean_face) * self._upright)[self.cells]

    def coefficients(self, depth: np.ndarray) -> np.ndarray:
        """In standard deviations (modes,). A stiff fit comes first, so that stray hair loses its weight."""
        heights = self.heights(depth)
        seen, heights = np.isfinite(heights), np.nan_to_num(heights)
        weights = seen.astype(np.float32)
        for share, tolerance_mm in _STAGES:
            modes = self._modes[: int(share * len(self._modes))]
            coefficients = _posterior_mean(modes, heights, weights)
            weights = seen / (1 + ((heights - coefficients @ modes) / tolerance_mm) ** 2)
        return coefficients


def _posterior_mean(modes: np.ndarray, heights: np.ndarray, weights: np.ndarray) -> np.ndarray:
    roots = np.sqrt(weights / np.float32(_CELL_VARIANCE_MM2))
    scaled = modes * roots
    return np.linalg.solve(scaled @ scaled.T + np.eye(len(modes)), scaled @ (heights * roots)).astype(np.float32)
