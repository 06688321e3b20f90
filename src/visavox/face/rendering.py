"""From posed points of any density to a depth image, without spikes or the layers behind the skin."""

from typing import NamedTuple

import numpy as np

from visavox.face import grid

_BAND_MM = 28.0  # nothing further than this from the mean face is skin
_CLEANING_MM = ((3.5, 4.0), (2.5, 2.5))  # each pass's smoothing, and how far from that a point may lie
_SMOOTHING_MM = 1.7
_GAP_SMOOTHING_MM = 4.0
_LAYER_MM = 5.0
_BLOCK_OF = grid.cells_of(grid.X_MM // 4 * 4 + 1, grid.Y_MM // 4 * 4 + 1).ravel()  # one cell for each 2 x 2


class Rendering(NamedTuple):
    depth: np.ndarray  # (rows, columns)
    sampled: np.ndarray  # (rows, columns) unsmoothed, and only where a point fell: it owes nothing to the mean face
    noise_mm: float  # the scatter of points about the surface
    filled: float  # the share of seen cells that hold a point; the rest are interpolated


def render(points: np.ndarray, mean_face: np.ndarray, mean_planes: np.ndarray) -> Rendering:
    """Smooth the heights of points (3, points) above the mean face, which vary far more gently than their depths."""
    cells, heights, upright = _heights_above(points, mean_planes)
    outermost = _outermost(cells, heights * upright)
    weights = np.where(outermost, 1.0, 0.01)
    for sigma_mm, tolerance_mm in _CLEANING_MM:
        misses = (heights - _smooth(_sums(cells, heights, weights), sigma_mm).ravel()[cells]) * upright
        weights = 1 / np.square(1 + np.square(np.square(misses / tolerance_mm)))
    sums = _sums(cells, heights, weights)
    occupied = (sums[1] > 0.3) & np.isfinite(mean_planes[..., 3])
    seen = _seen(occupied) & np.isfinite(mean_planes[..., 3])
    return Rendering(
        depth=np.where(seen, mean_face + _smooth(sums, _SMOOTHING_MM), np.nan),
        sampled=np.where(occupied, mean_face + sums[0] / np.maximum(sums[1], 0.3), np.nan),
        noise_mm=1.4826 * float(np.median(np.abs(misses[outermost]))) if len(cells) else 0.0,
        filled=float(occupied.sum() / max(seen.sum(), 1)),
    )


def _heights_above(points: np.ndarray, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the points near the surface: their cells, heights along z, and the z of the surface's normal."""
    cells = grid.cells_of(points[0], points[1])
    nx, ny, nz, offset = planes.reshape(-1, 4).take(cells, axis=0).T
    heights = (nx * points[0] + ny * points[1] + offset) / nz + points[2]
    near = np.abs(heights) < _BAND_MM
    return cells[near], heights[near], nz[near]


def _outermost(cells: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Marks the skin, as against the lining of a mouth or an eye socket behind it."""
    fronts = np.full(grid.X_MM.size, -np.inf, np.float32)
    np.maximum.at(fronts, _BLOCK_OF[cells], heights)
    return heights > fronts[_BLOCK_OF[cells]] - _LAYER_MM


def _sums(cells: np.ndarray, heights: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each cell's weighted heights and weights (2, rows, columns)."""
    sums = [np.bincount(cells, values, grid.X_MM.size) for values in (weights * heights, weights)]
    return np.array(sums, np.float32).reshape(2, *grid.X_MM.shape)


def _smooth(sums: np.ndarray, sigma_mm: float) -> np.ndarray:
    sums = sums / np.maximum(sums[1], 1)  # a crowded cell counts no more than its neighbours
    total, support = grid.blur(sums, sigma_mm) + 0.01 * grid.blur(sums, _GAP_SMOOTHING_MM)
    return total / (support + 1e-6)


def _seen(occupied: np.ndarray) -> np.ndarray:
    """Bridge the gaps between samples, but not holes: the sparser the scan, the wider the bridge."""
    outline = grid.close(occupied, 4)
    share = occupied.sum() / max(outline.sum(), 1)
    return outline if share < 0.4 else grid.close(occupied, 2 if share < 0.65 else 1)
