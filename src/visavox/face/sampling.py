"""From a scan in any unit and density to evenly spread points in millimetres."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from visavox.core import Scan

_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
_OTHER_MM_PER_UNIT = (25.4, 0.25, 0.125)
_PERSON_SIZES_MM = (140 * 1.22 ** np.arange(9)).tolist()
_ENOUGH_POINTS = 30_000
_EXTENT_MM = (70.0, 20_000.0)  # from part of a face to a hall
_MAX_SAMPLES = 300_000  # drawn on a mesh, however large its triangles
_BRIDGE_EDGES = 8  # a triangle this many median edges long spans a gap that the scanner did not see
_KEY_BITS = 20
_PLASTIC = np.array([[0.7548776662466927], [0.5698402909980532]])  # steps of the R2 low-discrepancy sequence


@dataclass(frozen=True, eq=False)
class Surface:
    """A scan in millimetres about its own middle."""

    points: np.ndarray  # (3, points) float32
    corners: np.ndarray  # (3 corners, 3, triangles) of the triangles too large for their corners to stand for them

    def near(self, centre: np.ndarray, radius_mm: float) -> "Surface":
        close = _squared_lengths(self.points - centre[:, None]) < radius_mm**2
        touching = _squared_lengths(self.corners[0] - centre[:, None]) < radius_mm**2
        return Surface(self.points.compress(close, axis=1), self.corners.compress(touching, axis=2))

    def sample(self, spacing_mm: float) -> np.ndarray:
        """The points (3, points), with more on large triangles. Winding is not used."""
        origin, sides = self.corners[0], self.corners[1:] - self.corners[0]
        areas = np.cumsum(np.sqrt(_squared_lengths(np.cross(sides[0], sides[1], axis=0))) / 2, dtype=np.float64)
        if not len(areas):
            return self.points
        step = max(spacing_mm**2, areas[-1] / _MAX_SAMPLES)
        chosen = np.repeat(np.arange(len(areas)), np.diff(areas // step, prepend=0).astype(np.intp))
        shares = even_pairs(len(chosen))
        shares = np.where(shares.sum(axis=0) > 1, 1 - shares, shares)
        drawn = origin.take(chosen, axis=1) + (sides.take(chosen, axis=2) * shares[:, None]).sum(axis=0)
        return np.concatenate([self.points, drawn], axis=1)


def even_pairs(count: int) -> np.ndarray:
    """Positions (2, count) that cover the unit square evenly, in no lattice that another could lock on to."""
    steps = _PLASTIC * np.arange(1, count + 1)
    return (steps - np.floor(steps)).astype(np.float32)


def plausible_scales(scan: Scan) -> list[float]:
    """Millimetres a unit, for each usual unit in which the scan could hold a face. The smallest scene comes first."""
    return _plausible([_MM_PER_UNIT[scan.unit]] if scan.unit else _MM_PER_UNIT.values(), _extent(scan))


def other_scales(scan: Scan) -> list[float]:
    """Those of inches and of depth cameras' steps, then any that make the whole scan a face, a head or a bust."""
    extent = _extent(scan)
    return _plausible([*_OTHER_MM_PER_UNIT, *(size / extent for size in _PERSON_SIZES_MM)], extent) if extent else []


def thinned(scan: Scan) -> Scan:
    """With about as many points as finding a face needs."""
    step = len(scan.points) // _ENOUGH_POINTS
    return Scan(scan.points[::step]) if step > 1 else scan


def _extent(scan: Scan) -> float:
    low, high = np.percentile(_few(scan.points), [1, 99], axis=0)
    return float(np.max(high - low))


def _plausible(scales: Iterable[float], extent: float) -> list[float]:
    return [scale for scale in scales if _EXTENT_MM[0] <= scale * extent <= _EXTENT_MM[1]]


def surface_of(scan: Scan, mm_per_unit: float) -> Surface:
    centred = np.subtract(scan.points.T, np.median(_few(scan.points), axis=0)[:, None], order="C")
    reach = _EXTENT_MM[1] / mm_per_unit
    points = (np.clip(centred, -reach, reach) * mm_per_unit).astype(np.float32)  # stray values must not overflow
    triangles = np.empty((0, 3), np.intp) if scan.triangles is None else scan.triangles
    return Surface(points, _large_triangles(points, triangles))


def voxel_keys(points: np.ndarray, size_mm: float) -> np.ndarray:
    """One integer a cube, in which neighbours along z differ by 1."""
    x, y, z = np.floor(points / np.float32(size_mm)).astype(np.int64) + (1 << _KEY_BITS - 1)
    return key_step(x, y) + z


def key_step(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (x << 2 * _KEY_BITS) + (y << _KEY_BITS)


def voxel_means(points: np.ndarray, size_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean (3, voxels) and number of the points in each occupied cube, ordered by the cubes' x."""
    _, voxel, counts = np.unique(voxel_keys(points, size_mm), return_inverse=True, return_counts=True)
    return np.array([np.bincount(voxel, axis) / counts for axis in points], np.float32), counts


def _large_triangles(points: np.ndarray, triangles: np.ndarray, fine_mm: float = 2.5) -> np.ndarray:
    typical = _longest_edges(_corners(points, _few(triangles)))
    if not len(typical) or np.percentile(typical, 99) < fine_mm:
        return np.empty((3, 3, 0), np.float32)
    corners = _corners(points, triangles)
    return corners.compress(_longest_edges(corners) < _BRIDGE_EDGES * np.median(typical), axis=2)


def _corners(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    return np.stack([points.take(corner, axis=1) for corner in triangles.T])


def _longest_edges(corners: np.ndarray) -> np.ndarray:
    return np.sqrt(np.max([_squared_lengths(corners[k] - corners[k - 1]) for k in range(3)], axis=0))


def _squared_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", vectors, vectors)


def _few(rows: np.ndarray) -> np.ndarray:
    return rows[:: 1 + len(rows) // 2000]
