"""Rough poses: fit the mean face at every likely nose and every roll, so that no axis convention is assumed."""

from collections.abc import Iterator

import numpy as np

from visavox.face import grid
from visavox.face.icp import align
from visavox.face.noses import find_peaks, front_patches
from visavox.face.rigid import moved
from visavox.face.sampling import Surface, voxel_means

_VOXEL_MM = 7.0
_ROLLS_DEGREES, _YAWS_DEGREES = np.arange(0, 360, 30), (-22, 0, 22)
_STARTS_FOLLOWED = 3  # of each peak
_AGREES_MM = 3.0
# Salience counted against every pose, so that a scrap cannot win. A whole face holds about 400, a profile half that.
_DOUBTS = (300.0, 100.0)


class Search:
    def __init__(self, mean_face: np.ndarray) -> None:
        self._planes = grid.planes_of(mean_face)
        self._salience = _height_over_dome(mean_face).ravel()
        self._turns = _turns()

    def rough_poses(self, surface: Surface) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Poses (poses, 3, 4), best first, and their agreements: for faces seen from the front, then in profile."""
        voxels, counts = voxel_means(surface.sample(_VOXEL_MM / 2), _VOXEL_MM)
        for frames, doubt in zip(find_peaks(voxels, counts), _DOUBTS, strict=True):
            patches = front_patches(voxels, frames)
            fit = align(patches, self._planes, self._turns @ frames[:, None], p_rate=0.95, iterations=4)
            # A patch that has slid half off the face fits too easily.
            followed = np.argsort(fit.error_mm2 / np.maximum(fit.paired, 1) ** 2)[:, :_STARTS_FOLLOWED]
            starts = fit.target_from_cloud[np.arange(len(frames))[:, None], followed]
            poses = align(patches, self._planes, starts, p_rate=0.85, iterations=8).target_from_cloud
            agreements = self._agreements(patches, poses, doubt).ravel()
            order = np.argsort(-agreements, kind="stable")
            yield poses.reshape(-1, 3, 4)[order], agreements[order]

    def _agreements(self, patches: np.ndarray, poses: np.ndarray, doubt: float) -> np.ndarray:
        """How much of the nose and sockets each pose finds (peaks, starts). Any round surface agrees on the rest."""
        x, y, z = np.moveaxis(moved(poses, patches[:, None]), 2, 0)
        cells = grid.cells_of(np.nan_to_num(x, nan=grid.LEFT_MM), np.nan_to_num(y))
        nx, ny, nz, offset = np.moveaxis(self._planes.reshape(-1, 4).take(cells, axis=0), -1, 0)
        salience = self._salience[cells]
        found = np.nansum(salience / (1 + ((nx * x + ny * y + nz * z + offset) / _AGREES_MM) ** 2), axis=-1)
        return found / (np.nansum(salience, axis=-1) + doubt)


def _height_over_dome(mean_face: np.ndarray) -> np.ndarray:
    """Each cell's salience: its distance from a featureless dome fitted to the face."""
    x, y, seen = grid.X_MM / 50, grid.Y_MM / 50, np.isfinite(mean_face)
    terms = np.stack([np.ones_like(x), y, x * x, y * y, x**4, x * x * y], axis=-1)
    dome = terms @ np.linalg.lstsq(terms[seen], mean_face[seen])[0]
    return np.abs(mean_face - dome) * grid.planes_of(dome)[..., 2]


def _turns() -> np.ndarray:
    """Rotations (turns, 3, 3): each roll, followed by each yaw."""
    roll, yaw = np.radians(np.meshgrid(_ROLLS_DEGREES, _YAWS_DEGREES)).reshape(2, -1)
    x, y = np.stack([np.cos(roll), -np.sin(roll), 0 * roll]), np.stack([np.sin(roll), np.cos(roll), 0 * roll])
    z = np.array([[0], [0], [1]])
    return np.stack([np.cos(yaw) * x + np.sin(yaw) * z, y, np.cos(yaw) * z - np.sin(yaw) * x]).transpose(2, 0, 1)
