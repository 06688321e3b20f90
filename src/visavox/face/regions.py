"""Partial ICP of the whole face and of the regions that expression moves least."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from visavox.face import grid
from visavox.face.icp import align

_WORST_MM2 = 25.0  # the error of a registration that failed
_FLOOR_MM2 = 0.04  # below 0.2 mm, a smaller error says nothing more
_MIN_OVERLAP = 0.2
_AS_IS_AND_MIRRORED = np.array([np.eye(3, 4), np.eye(3, 4) * [-1, 1, 1, 1]], np.float32)
_BATCH = 256  # surfaces unpacked at once


class Regions:
    """Each of `settings` gives a region's `ellipse`, `stride` in cells, `p_rate`, `iterations` and `weight`.

    The first region is the whole face; the others start from where it settles.
    """

    def __init__(self, mean_face: np.ndarray, settings: Sequence[Mapping[str, Any]]) -> None:
        inside = np.isfinite(grid.planes_of(mean_face)[..., 3])
        self._settings = settings
        self._cells = [_thinned(inside & grid.ellipse(*each["ellipse"]), each["stride"]) for each in settings]

    def similarity(self, probe: bytes, references: Sequence[bytes]) -> np.ndarray:
        """The weighted sum (references,) of `similarities`."""
        return (self.similarities(probe, references) * [each["weight"] for each in self._settings]).sum(axis=1)

    def similarities(self, probe: bytes, references: Sequence[bytes]) -> np.ndarray:
        """Minus the log of each region's error (references, regions), for packed surfaces."""
        # The references move, so that only the probe needs an image of planes and stored templates stay small.
        planes = grid.planes_of(grid.unpack(probe).reshape(grid.X_MM.shape))
        batches = (b"".join(references[start : start + _BATCH]) for start in range(0, len(references), _BATCH))
        return -np.log(np.concatenate([self._errors(planes, batch) for batch in batches]) + _FLOOR_MM2)

    def _errors(self, planes: np.ndarray, packed: bytes) -> np.ndarray:
        # A file with one axis reversed holds the mirror image, and nothing in it says so.
        errors, poses = self._register(0, planes, packed, _AS_IS_AND_MIRRORED)
        starts = poses[np.arange(len(poses)), errors.argmin(axis=1)][:, None]
        parts = [self._register(region, planes, packed, starts)[0] for region in range(1, len(self._cells))]
        return np.column_stack([errors.min(axis=1), *parts])

    def _register(self, region: int, planes: np.ndarray, packed: bytes, starts: np.ndarray) -> tuple[np.ndarray, ...]:
        cells, settings = self._cells[region], self._settings[region]
        depths = grid.unpack(packed, cells)
        clouds = np.stack(np.broadcast_arrays(grid.X_MM.ravel()[cells], grid.Y_MM.ravel()[cells], depths), axis=1)
        starts = np.broadcast_to(starts, (len(clouds), *starts.shape[-3:]))
        fit = align(clouds, planes, starts, settings["p_rate"], settings["iterations"])
        overlap = fit.paired / len(cells)
        # A smaller piece fits anybody better.
        errors = np.where(overlap < _MIN_OVERLAP, _WORST_MM2, fit.error_mm2 / np.maximum(overlap, _MIN_OVERLAP))
        return np.fmin(errors, _WORST_MM2), fit.target_from_cloud


def _thinned(mask: np.ndarray, stride: int) -> np.ndarray:
    """Flat indices of one cell in `stride`, on slanting lines so that they spread evenly."""
    rows, columns = np.indices(mask.shape)
    return np.flatnonzero(mask & ((columns + round(stride**0.5) * rows) % stride == 0))
