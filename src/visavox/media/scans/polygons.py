"""Polygons to triangles."""

import numpy as np

from visavox.media import limits
from visavox.media.numerals import as_indices, ranges


def fan_triangles(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Triangles (triangles, 3) of polygons whose corners lie end to end, `sizes[i]` of them for polygon i."""
    counts = np.maximum(sizes - 2, 0)
    limits.TRIANGLES.check(counts.sum())
    if (sizes == 3).all():
        return as_indices(corners).reshape(-1, 3)
    starts = np.cumsum(sizes) - sizes
    second = ranges(starts + 1, counts)
    return as_indices(corners)[np.stack([np.repeat(starts, counts), second, second + 1], axis=1)]


def joined(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """One mesh from several pairs of points and triangles."""
    offsets = np.cumsum([0] + [len(points) for points, _ in parts])
    triangles = [triangles + offset for (_, triangles), offset in zip(parts, offsets, strict=False)]
    return np.concatenate([points for points, _ in parts]), np.concatenate(triangles)
