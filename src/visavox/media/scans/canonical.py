"""A scan in its canonical form, whether it comes from a file or from the caller's arrays."""

from dataclasses import replace
from typing import Any

import numpy as np

from visavox.core import Scan
from visavox.media import limits
from visavox.media.numerals import numbers
from visavox.media.refusal import RefusalError


def canonical_scan(scan: Scan) -> Scan:
    """Finite float64 points without (0, 0, 0) filler, and int32 triangles among those points, or none."""
    points = numbers(scan.points, "a scan's points")
    if points.ndim not in (2, 3) or points.shape[-1] != 3:
        raise RefusalError(f"a scan's points must have the shape (points, 3), not {points.shape}")
    if scan.unit not in (None, "m", "cm", "mm"):
        raise RefusalError(f"a scan's unit must be m, cm or mm, not {scan.unit!r}")
    limits.POINTS.check(points.size // 3)
    with np.errstate(invalid="ignore", over="ignore"):  # signalling NaNs, and sums of huge values
        points = np.ascontiguousarray(points.reshape(-1, 3), np.float64)
        size = np.abs(points) @ np.ones(3)
    measured = (size > 0) & (size < limits.LARGEST_COORDINATE)
    if np.count_nonzero(at_origin := size == 0) == 1 and _surround_origin(points[measured]):
        measured |= at_origin  # a scan moved so that its nose tip, say, is the origin
    triangles = None if scan.triangles is None else _triangles_among(scan.triangles, measured)
    return replace(scan, points=points if measured.all() else points[measured], triangles=triangles)


def _surround_origin(points: np.ndarray) -> bool:
    if len(points) == 0:
        return False
    low, high = points.min(axis=0), points.max(axis=0)
    return bool(max(low.max(), -high.min()) <= 0.05 * (high - low).max())


def _triangles_among(triangles: Any, kept: np.ndarray) -> np.ndarray | None:
    triangles = numbers(triangles, "a scan's triangles")
    if triangles.size == 0:
        return None
    if triangles.ndim != 2 or triangles.shape[1] != 3 or triangles.dtype.kind == "f":
        raise RefusalError("a scan's triangles must be whole numbers of the shape (triangles, 3)")
    limits.TRIANGLES.check(len(triangles))
    if triangles.min() < 0 or triangles.max() >= len(kept):
        raise RefusalError(f"a triangle names a point that is not among the {len(kept):,} points")
    if not kept.all():
        triangles = (np.cumsum(kept) - 1)[triangles[kept[triangles].all(axis=1)]]
    return np.ascontiguousarray(triangles, np.int32) if len(triangles) else None
