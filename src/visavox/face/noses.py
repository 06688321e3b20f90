"""Places where a nose could be: points that stand out from the surface around them, whichever way it faces."""

from collections.abc import Iterator

import numpy as np

from visavox.core.kernels import kernel
from visavox.face.rigid import origins_of
from visavox.face.sampling import key_step, voxel_keys

_REACH_MM = 45.0  # takes in the cheeks, so that they set the direction even when half the nose is unseen
_TOUCHING_MM = 11.0
_MIN_AROUND, _MIN_TOUCHING = 40, 4  # voxels; fewer mean a speck or a spike
_MIN_HEIGHT_MM = 6.0
_APART_MM = 18.0
_MAX_PEAKS = 400
_PATCH_MM, _PATCH_BINS = 85.0, 12  # the radius of a patch, and its samples along a side
_BIN_MM = 11.0


def find_peaks(voxels: np.ndarray, counts: np.ndarray) -> Iterator[np.ndarray]:
    """Poses (peaks, 3, 4) that put a peak at the origin, facing +z, for voxels (3, voxels) of `counts` points each.

    First come peaks that rise from a surface, as a nose seen from the front does. Then come the corners of the
    scan's outline, as a nose in profile is.
    """
    keys = voxel_keys(voxels, _REACH_MM)
    order = np.argsort(keys, kind="stable")
    voxels, keys = voxels.take(order, axis=1), keys[order]
    cube_of, starts, ends = _neighbour_runs(keys)
    rises = np.zeros((2, len(keys), 3), np.float32)
    _measure_rises(voxels, cube_of, starts, ends, rises)
    # A depth camera's far background is all bumps, and thinly sampled.
    density = (np.bincount(cube_of, counts[order]) / np.bincount(cube_of))[cube_of]
    for rise in rises:
        heights = np.linalg.norm(rise, axis=1)
        high = np.flatnonzero(heights > _MIN_HEIGHT_MM)
        high = high[np.argsort(-heights[high] * density[high] ** 0.3, kind="stable")]
        peaks = high[_spread_out(voxels.T[high], limit=min(14 + len(keys) // 200, _MAX_PEAKS))]
        yield _frames(voxels.T[peaks], rise[peaks] / heights[peaks, None])


def front_patches(voxels: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The surface (tips, 3, points) about each tip as its frame sees it, without the inner layers of a whole head.

    Voxels come in the order of `voxel_means`. Gaps are NaN.
    """
    tips = origins_of(frames)
    patches = np.full((len(tips), 3, _PATCH_BINS**2), np.nan, np.float32)
    slabs = np.searchsorted(np.maximum.accumulate(voxels[0]), tips[:, :1] + np.array([-_PATCH_MM, _PATCH_MM]))
    fronts = np.full((len(tips), _PATCH_BINS**2), -np.inf)
    _keep_frontmost(voxels, np.ascontiguousarray(frames, np.float64), slabs, fronts, patches)
    return patches


def _frames(tips: np.ndarray, outwards: np.ndarray) -> np.ndarray:
    """Poses (tips, 3, 4) that put each tip at the origin, facing +z."""
    across = np.cross(outwards, np.eye(3)[np.abs(outwards).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    rotations = np.stack([across, np.cross(outwards, across), outwards], axis=1)
    return np.concatenate([rotations, -rotations @ tips[:, :, None]], axis=2)


def _neighbour_runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each voxel's cube, and the starts and ends (cubes, 9) of the runs of voxels in the 27 cubes about each."""
    cubes, cube_of = np.unique(keys, return_inverse=True)
    columns = cubes[:, None] + key_step(*np.mgrid[-1:2, -1:2].reshape(2, 9))
    return cube_of, np.searchsorted(keys, columns - 1), np.searchsorted(keys, columns + 2)


def _spread_out(points: np.ndarray, limit: int) -> list[int]:
    """The first `limit` points that are not close to an earlier choice."""
    chosen: list[int] = []
    left = np.arange(min(len(points), 50 * limit))
    while len(left) and len(chosen) < limit:
        chosen.append(left[0])
        gaps = points[left] - points[left[0]]
        left = left[np.einsum("ij,ij->i", gaps, gaps) > _APART_MM**2]
    return chosen


@kernel
def _measure_rises(
    voxels: np.ndarray, cube_of: np.ndarray, starts: np.ndarray, ends: np.ndarray, rises: np.ndarray
) -> None:
    """The vectors to each voxel from the plane fitted to its neighbours, and from their centroid."""
    xs, ys, zs, zero, one = voxels[0], voxels[1], voxels[2], np.float32(0), np.float32(1)
    for i in range(len(xs)):
        n = touching = mx = my = mz = xx = xy = xz = yy = yz = zz = zero
        for run in range(9):
            for j in range(np.uint64(starts[cube_of[i], run]), np.uint64(ends[cube_of[i], run])):
                x, y, z = xs[j] - xs[i], ys[j] - ys[i], zs[j] - zs[i]
                squared = x * x + y * y + z * z
                touching += one if squared < np.float32(_TOUCHING_MM**2) else zero
                weight = one if squared < np.float32(_REACH_MM**2) else zero
                x, y, z = x * weight, y * weight, z * weight
                n, mx, my, mz = n + weight, mx + x, my + y, mz + z
                xx, xy, xz, yy, yz, zz = xx + x * x, xy + x * y, xz + x * z, yy + y * y, yz + y * z, zz + z * z
        if n >= _MIN_AROUND and touching >= _MIN_TOUCHING:
            mx, my, mz = mx / n, my / n, mz / n
            diagonal = (xx / n - mx * mx + one, yy / n - my * my + one, zz / n - mz * mz + one)
            u, v, w = _thinnest_axis(diagonal, (xy / n - mx * my, xz / n - mx * mz, yz / n - my * mz), (mx, my, mz))
            height = -(u * mx + v * my + w * mz)
            rises[0, i, 0], rises[0, i, 1], rises[0, i, 2] = height * u, height * v, height * w
            rises[1, i, 0], rises[1, i, 1], rises[1, i, 2] = -mx, -my, -mz


@kernel
def _thinnest_axis(diagonal: tuple, off_diagonal: tuple, guess: tuple) -> tuple:
    """A covariance's least eigenvector, by power iteration on its adjugate."""
    (xx, yy, zz), (xy, xz, yz), (u, v, w) = diagonal, off_diagonal, guess
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    for _ in range(5):
        u, v, w = a * u + b * v + c * w, b * u + d * v + e * w, c * u + e * v + f * w
        length = np.sqrt(u * u + v * v + w * w) + np.float32(1e-12)
        u, v, w = u / length, v / length, w / length
    return u, v, w


@kernel
def _keep_frontmost(
    voxels: np.ndarray, frames: np.ndarray, slabs: np.ndarray, fronts: np.ndarray, patches: np.ndarray
) -> None:
    for tip in range(len(frames)):
        frame = frames[tip]
        for i in range(slabs[tip, 0], slabs[tip, 1]):
            a, b, c = voxels[0, i], voxels[1, i], voxels[2, i]
            x = frame[0, 0] * a + frame[0, 1] * b + frame[0, 2] * c + frame[0, 3]
            y = frame[1, 0] * a + frame[1, 1] * b + frame[1, 2] * c + frame[1, 3]
            z = frame[2, 0] * a + frame[2, 1] * b + frame[2, 2] * c + frame[2, 3]
            if x * x + y * y + z * z < _PATCH_MM**2 and max(abs(x), abs(y)) < _BIN_MM * _PATCH_BINS / 2 - 0.01:
                spot = int(y / _BIN_MM + _PATCH_BINS / 2) * _PATCH_BINS + int(x / _BIN_MM + _PATCH_BINS / 2)
                if z > fronts[tip, spot]:
                    fronts[tip, spot] = z
                    patches[tip, 0, spot], patches[tip, 1, spot], patches[tip, 2, spot] = a, b, c
