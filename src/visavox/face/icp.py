"""The fast partial ICP: point to plane, with each partner found by one look-up in an image of planes."""

from typing import NamedTuple

import numpy as np

from visavox.core.kernels import kernel
from visavox.face.grid import BOTTOM_MM, CELL_MM, COLUMNS, LEFT_MM, ROWS

_MIN_PAIRS = 12
_FAR_MM2 = 1e4  # the squared distance given to a point with no partner
_HALVINGS = 9  # of the logarithm of the trimming cut, which leaves it within 3%
_DAMPING = 1e-3  # keeps a surface that can slide along itself from running away


class Alignment(NamedTuple):
    target_from_cloud: np.ndarray  # (clouds, starts, 3, 4)
    error_mm2: np.ndarray  # (clouds, starts) mean squared distance of the kept pairs; infinite if too few paired
    paired: np.ndarray  # (clouds, starts) points that lie over the target


def align(clouds: np.ndarray, planes: np.ndarray, starts: np.ndarray, p_rate: float, iterations: int) -> Alignment:
    """Move clouds (clouds, 3, points) onto `grid.planes_of` a surface, from each of `starts` (clouds, starts, 3, 4).

    NaN points are ignored. Each iteration keeps the closest `p_rate` of the points that lie over the surface.
    """
    poses = np.array(starts, np.float32, order="C")
    errors, paired = np.empty(poses.shape[:2], np.float32), np.empty(poses.shape[:2], np.int32)
    clouds = np.ascontiguousarray(clouds, np.float32)
    # Whole vectors, and an odd number of them, so that the rows do not compete for the same cache lines.
    width = (-(-clouds.shape[2] // 16) | 1) * 16
    work, cells = np.zeros((8, width), np.float32), np.zeros(width, np.uint32)
    system = np.empty((6, 7))
    _align_all(clouds, planes.reshape(-1, 4), poses, float(p_rate), iterations, work, cells, system, errors, paired)
    return Alignment(poses, errors, paired)


@kernel
def _align_all(
    clouds: np.ndarray,
    planes: np.ndarray,
    poses: np.ndarray,
    p_rate: float,
    iterations: int,
    work: np.ndarray,
    cells: np.ndarray,
    system: np.ndarray,
    errors: np.ndarray,
    paired: np.ndarray,
) -> None:
    """`work` holds one row for each of: moved x, y, z; the partner's normal x, y, z; distance; squared distance."""
    for cloud in range(poses.shape[0]):
        for start in range(poses.shape[1]):
            pose = poses[cloud, start]
            for iteration in range(iterations + 1):
                _move(clouds[cloud], pose, work, cells)
                paired[cloud, start] = _pair(planes, cells, work)
                kept = int(p_rate * paired[cloud, start])
                if kept < _MIN_PAIRS:
                    errors[cloud, start] = np.inf
                    break
                cut = _trimming_cut(work[7], kept)
                if iteration == iterations:
                    errors[cloud, start] = _kept_mean(work[7], cut, kept)
                else:
                    _normal_equations(work, cut, system)
                    _solve(system)
                    _apply_step(system, pose)


@kernel
def _move(cloud: np.ndarray, pose: np.ndarray, work: np.ndarray, cells: np.ndarray) -> None:
    xs, ys, zs = cloud[0], cloud[1], cloud[2]
    for axis in range(3):
        a, b, c, shift, moved = pose[axis, 0], pose[axis, 1], pose[axis, 2], pose[axis, 3], work[axis]
        for i in range(len(xs)):
            moved[i] = a * xs[i] + b * ys[i] + c * zs[i] + shift
    xs, ys, zero = work[0], work[1], np.float32(0)
    for i in range(len(xs)):
        column = (xs[i] - np.float32(LEFT_MM)) * np.float32(1 / CELL_MM)
        row = (ys[i] - np.float32(BOTTOM_MM)) * np.float32(1 / CELL_MM)
        inside = (column >= zero) & (column < np.float32(COLUMNS)) & (row >= zero) & (row < np.float32(ROWS))
        cell = np.int32(row if inside else zero) * np.int32(COLUMNS) + np.int32(column if inside else zero)
        cells[i] = cell  # cell 0 is on the rim, so it has no plane


@kernel
def _pair(planes: np.ndarray, cells: np.ndarray, work: np.ndarray) -> int:
    x, y, z, nx, ny, nz, distance, squared = work[0], work[1], work[2], work[3], work[4], work[5], work[6], work[7]
    for i in range(len(cells)):
        a, b, c, offset = planes[cells[i], 0], planes[cells[i], 1], planes[cells[i], 2], planes[cells[i], 3]
        nx[i], ny[i], nz[i], distance[i] = a, b, c, a * x[i] + b * y[i] + c * z[i] + offset
    paired = np.int32(0)
    for i in range(len(cells)):
        square = distance[i] * distance[i]
        found = square < np.float32(_FAR_MM2)
        squared[i] = square if found else np.float32(_FAR_MM2)
        paired = np.int32(paired + found)
    return int(paired)


@kernel
def _trimming_cut(squared: np.ndarray, kept: int) -> np.float32:
    """A bound with at least `kept` values under it. Counting vectorises, which sorting does not."""
    low, high = np.float32(1e-3), np.float32(_FAR_MM2)
    for _ in range(_HALVINGS):
        middle, under = np.sqrt(low * high), np.int32(0)
        for i in range(len(squared)):
            under = np.int32(under + (squared[i] < middle))
        low, high = (low, middle) if under >= kept else (middle, high)
    return high


@kernel
def _kept_mean(squared: np.ndarray, cut: np.float32, kept: int) -> float:
    total, under = np.float32(0), np.int32(0)
    for i in range(len(squared)):
        square = squared[i] if squared[i] < cut else np.float32(0)
        total += square
        under = np.int32(under + (squared[i] < cut))
    largest = cut if cut > np.float32(2e-3) else total / np.float32(under)
    return max(float(total - (under - kept) * largest), 0.0) / kept  # the few beyond `kept` lie just under the cut


@kernel
def _normal_equations(work: np.ndarray, cut: np.float32, system: np.ndarray) -> None:
    """Fill the upper triangle of [J'J | -J'r], where a kept pair's row of J is (u, v, w, a, b, c) = (p x n, n).

    The sums are scalars because a loop that stores nothing vectorises.
    """
    x, y, z, nx, ny, nz, distance, squared = work[0], work[1], work[2], work[3], work[4], work[5], work[6], work[7]
    zero = uu = uv = uw = ua = ub = uc = ur = vv = vw = va = vb = vc = vr = np.float32(0)
    ww = wa = wb = wc = wr = aa = ab = ac = ar = bb = bc = br = cc = cr = zero
    for i in range(len(x)):
        pair = (x[i], y[i], z[i], nx[i], ny[i], nz[i], -distance[i])
        # Testing every value makes the loads unconditional; masked loads are slow.
        keep = squared[i] + zero * (x[i] + y[i] + z[i] + nx[i] + ny[i] + nz[i] + distance[i]) < cut
        px, py, pz, a, b, c, r = pair if keep else (zero, zero, zero, zero, zero, zero, zero)
        u, v, w = py * c - pz * b, pz * a - px * c, px * b - py * a
        uu, uv, uw, ua, ub, uc, ur = uu + u * u, uv + u * v, uw + u * w, ua + u * a, ub + u * b, uc + u * c, ur + u * r
        vv, vw, va, vb, vc, vr = vv + v * v, vw + v * w, va + v * a, vb + v * b, vc + v * c, vr + v * r
        ww, wa, wb, wc, wr = ww + w * w, wa + w * a, wb + w * b, wc + w * c, wr + w * r
        aa, ab, ac, ar = aa + a * a, ab + a * b, ac + a * c, ar + a * r
        bb, bc, br, cc, cr = bb + b * b, bc + b * c, br + b * r, cc + c * c, cr + c * r
    sums = (uu, uv, uw, ua, ub, uc, ur, vv, vw, va, vb, vc, vr, ww, wa, wb, wc, wr, aa, ab, ac, ar, bb, bc, br, cc, cr)
    entry = 0
    for row in range(6):
        for column in range(row, 7):
            system[row, column] = sums[entry]
            entry += 1


@kernel
def _solve(system: np.ndarray) -> None:
    """Symmetric elimination on the upper triangle; the last column becomes the solution."""
    for row in range(6):
        system[row, row] += _DAMPING * system[row, row] + 1e-3
    for pivot in range(6):
        for row in range(pivot + 1, 6):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, 7):
                system[row, column] -= factor * system[pivot, column]
    for row in range(5, -1, -1):
        for column in range(row + 1, 6):
            system[row, 6] -= system[row, column] * system[column, 6]
        system[row, 6] /= system[row, row]


@kernel
def _apply_step(system: np.ndarray, pose: np.ndarray) -> None:
    """Turn by the Cayley rotation of the solved angles, which is exactly rigid, then shift."""
    a, b, c = system[0, 6] / 2, system[1, 6] / 2, system[2, 6] / 2
    gain = 2 / (1 + a * a + b * b + c * c)
    for column in range(4):
        x, y, z = pose[0, column], pose[1, column], pose[2, column]
        u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
        pose[0, column] = x + gain * (u + b * w - c * v)
        pose[1, column] = y + gain * (v + c * u - a * w)
        pose[2, column] = z + gain * (w + a * v - b * u)
    for axis in range(3):
        pose[axis, 3] += system[3 + axis, 6]
