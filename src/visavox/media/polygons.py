"""Polygons to triangles."""

import numpy as np

from visavox.media import limits


def fan_triangles(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Triangles (triangles, 3) of polygons whose corners lie end to end, `sizes[i]` of them for polygon i."""
    sizes = sizes.astype(np.int64)
    counts = np.maximum(sizes - 2, 0)
    limits.TRIANGLES.check(counts.sum())
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    first = np.repeat(np.cumsum(sizes) - sizes, counts)
    second = first + 1 + np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return corners[np.stack([first, second, second + 1], axis=1)]
