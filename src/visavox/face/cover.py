"""Find a hand or hair over a face: the raised patch whose edge smooth shape modes can least explain."""

from typing import NamedTuple

import numpy as np

from visavox.face import grid

_MIN_THICKNESS_MM = 1.1
_MIN_STEP_MM = 2.0  # at the edge; an unusual brow or cheek is raised too, but gently
_MIN_CHI_SQUARE = 45.0
_REDRAWINGS = 4


class ShapeSystem(NamedTuple):
    """Weighted least squares with a normal prior: heights = unknowns @ terms."""

    terms: np.ndarray  # (unknowns, points)
    heights: np.ndarray  # (points,) above the mean face, along its normal
    weights: np.ndarray  # (points,) inverse variances; 0 where unseen
    prior: np.ndarray  # (unknowns, unknowns) inverse covariance

    def information(self) -> np.ndarray:
        scaled = self.terms * np.sqrt(self.weights)
        return scaled @ scaled.T + self.prior


class CoverFinder:
    def __init__(self, cells: np.ndarray) -> None:
        """`cells` (rows / 2, columns / 2) marks where the systems' points lie."""
        self._cells = cells
        self._guesses = _ellipses(grid.X_MM[::2, ::2][cells], grid.Y_MM[::2, ::2][cells])

    def find(self, system: ShapeSystem) -> np.ndarray:
        """A mask (rows, columns) of the cover and its rim; empty if there is none."""
        terms, heights, weights, _ = system
        weighted, covariance = terms * weights, np.linalg.inv(system.information()).astype(np.float32)
        misses = heights - covariance @ (weighted @ heights) @ terms
        patches = self._guesses
        for _ in range(_REDRAWINGS):
            # Each patch is tried as one more term, with the other unknowns eliminated.
            overlaps = patches @ weighted.T
            novelties = patches @ weights - np.einsum("ij,ij->i", overlaps @ covariance, overlaps) + 0.01
            thicknesses = patches @ (weights * misses) / novelties
            chi_squares = np.maximum(thicknesses, 0) ** 2 * novelties
            best = chi_squares.argmax()
            if thicknesses[best] < _MIN_THICKNESS_MM:
                return np.zeros(grid.X_MM.shape, bool)
            raised = misses + thicknesses[best] * (covariance @ overlaps[best]) @ terms  # above the face beneath
            patches = self._redrawn(patches[best], (raised - thicknesses[best] / 2) * (weights > 0))[None]
        found = chi_squares[best] >= _MIN_CHI_SQUARE and self._step_mm(patches[0], raised, weights > 0) >= _MIN_STEP_MM
        return found & (self._blurred(patches[0], 3.5) > 1)

    def _step_mm(self, patch: np.ndarray, raised: np.ndarray, seen: np.ndarray) -> float:
        """How much higher the points just inside a patch are than those just outside."""
        share = self._blurred(patch, 3.0)[::2, ::2][self._cells] / (2 * np.pi * (3.0 / grid.CELL_MM) ** 2)
        inside, outside = raised[seen & (patch > 0) & (share < 0.95)], raised[seen & (patch == 0) & (share > 0.05)]
        return float(np.median(inside) - np.median(outside)) if len(inside) and len(outside) else 0.0

    def _redrawn(self, patch: np.ndarray, votes: np.ndarray) -> np.ndarray:
        inside = (self._blurred(patch, 6.0) > 1) & (self._blurred(votes, 2.5) > 0)
        return inside[::2, ::2][self._cells].astype(np.float32)

    def _blurred(self, values: np.ndarray, sigma_mm: float) -> np.ndarray:
        image = np.zeros(self._cells.shape, np.float32)
        image[self._cells] = values
        return grid.blur(grid.doubled(image), sigma_mm)


def _ellipses(x_mm: np.ndarray, y_mm: np.ndarray) -> np.ndarray:
    """First guesses at a cover (patches, points), all leaving the nose clear."""
    across, up, width = np.reshape(np.meshgrid(np.arange(-60, 61, 15), np.arange(-80, 101, 8), [32, 50]), (3, -1, 1))
    clear = np.hypot(across / (width + 10), (up - 5) / 42)[:, 0] > 1
    return (((x_mm - across[clear]) / width[clear]) ** 2 + ((y_mm - up[clear]) / 30) ** 2 < 1).astype(np.float32)
