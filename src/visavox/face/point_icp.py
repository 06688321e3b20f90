"""The paper's partial ICP: exact nearest neighbours, point to point, keeping the closest pairs."""

from typing import NamedTuple

import numpy as np

from visavox.core.kernels import kernel

_POINTS_PER_BUCKET = 1.0


class Buckets(NamedTuple):
    """Points sorted by row and column of a grid over x and y, so that a stretch of one row is one run of points."""

    points: np.ndarray  # (points, 3)
    firsts: np.ndarray  # (rows * columns + 1,) the index of each bucket's first point
    left_mm: float
    bottom_mm: float
    size_mm: float
    rows: int
    columns: int


class Registration(NamedTuple):
    gallery_from_probe: np.ndarray  # (3, 4)
    errors_mm2: np.ndarray  # (iterations + 1,) E before the first fit and after each
    distances_mm: np.ndarray  # (probe points,) to the nearest gallery point
    kept: np.ndarray  # (probe points,) bool

    @property
    def error_mm2(self) -> float:
        return float(self.errors_mm2[-1])


def bucket(points: np.ndarray) -> Buckets:
    """Index gallery points (points, 3) once, for any number of registrations."""
    points = np.asarray(points, np.float64)
    corner, extent = points[:, :2].min(axis=0), np.ptp(points[:, :2], axis=0)
    size = max(float(extent.max()), 1.0) * (_POINTS_PER_BUCKET / len(points)) ** 0.5
    column, row = ((points[:, :2] - corner) / size).astype(np.int64).T
    rows, columns = int(row.max()) + 1, int(column.max()) + 1
    keys = row * columns + column
    order = np.argsort(keys, kind="stable")
    firsts = np.searchsorted(keys[order], np.arange(rows * columns + 1)).astype(np.uint32)
    return Buckets(points[order], firsts, float(corner[0]), float(corner[1]), size, rows, columns)


def register(
    probe: np.ndarray, gallery: Buckets, p_rate: float, iterations: int = 30, tolerance: float = 1e-3
) -> Registration:
    """Move probe points (points, 3) until E falls by less than `tolerance` of itself, or for `iterations` fits."""
    count = int(p_rate * len(probe) + 1e-9)  # floor(p N), where 0.7 * 90 must give 63
    if not 3 <= count <= len(probe):
        raise ValueError(f"a p-rate of {p_rate} keeps {count} of {len(probe)} points; need from 3 to all of them")
    probe = np.array(probe, np.float64, order="C")
    pose, errors = np.eye(3, 4), np.empty(iterations + 1)
    squared, kept = np.empty(len(probe)), np.empty(len(probe), np.bool_)
    done = _iterate(
        probe, gallery, count, float(tolerance), pose, errors, np.zeros(len(probe), np.uint32), squared, kept
    )
    return Registration(pose, errors[: done + 1], np.sqrt(squared), kept)


@kernel
def _iterate(
    probe: np.ndarray,
    gallery: Buckets,
    count: int,
    tolerance: float,
    pose: np.ndarray,
    errors: np.ndarray,
    partners: np.ndarray,
    squared: np.ndarray,
    kept: np.ndarray,
) -> int:
    for step in range(len(errors)):
        _find_nearest(probe, pose, gallery, step == 0, partners, squared)
        errors[step] = _keep_closest(squared, count, kept) / count  # Eq. 1, over the kept pairs
        if step == len(errors) - 1 or (step > 0 and errors[step - 1] - errors[step] < tolerance * errors[step - 1]):
            break
        _fit_rigid(probe, gallery.points, partners, kept, pose)
    return step


@kernel
def _find_nearest(
    probe: np.ndarray, pose: np.ndarray, gallery: Buckets, first: bool, partners: np.ndarray, squared: np.ndarray
) -> None:
    """Any gallery point bounds the search, and the last partner bounds it tightly."""
    points, firsts, per_mm = gallery.points, gallery.firsts, 1 / gallery.size_mm
    for i in range(len(probe)):
        x = pose[0, 0] * probe[i, 0] + pose[0, 1] * probe[i, 1] + pose[0, 2] * probe[i, 2] + pose[0, 3]
        y = pose[1, 0] * probe[i, 0] + pose[1, 1] * probe[i, 1] + pose[1, 2] * probe[i, 2] + pose[1, 3]
        z = pose[2, 0] * probe[i, 0] + pose[2, 1] * probe[i, 1] + pose[2, 2] * probe[i, 2] + pose[2, 3]
        column, row = (x - gallery.left_mm) * per_mm, (y - gallery.bottom_mm) * per_mm
        best = partners[i]
        if first:
            home = _clamp(row, gallery.rows) * gallery.columns + _clamp(column, gallery.columns)
            best = np.uint32(min(firsts[home], len(points) - 1))
        least = (points[best, 0] - x) ** 2 + (points[best, 1] - y) ** 2 + (points[best, 2] - z) ** 2
        reach = np.sqrt(least) * per_mm
        left, right = _clamp(column - reach, gallery.columns), _clamp(column + reach, gallery.columns) + 1
        for r in range(_clamp(row - reach, gallery.rows), _clamp(row + reach, gallery.rows) + 1):
            for j in range(
                firsts[np.uint64(r * gallery.columns + left)], firsts[np.uint64(r * gallery.columns + right)]
            ):
                square = (points[j, 0] - x) ** 2 + (points[j, 1] - y) ** 2 + (points[j, 2] - z) ** 2
                best = np.uint32(j) if square < least else best
                least = square if square < least else least
        partners[i], squared[i] = best, least


@kernel
def _clamp(position: float, size: int) -> int:
    return int(min(max(position, 0.0), size - 1.0))


@kernel
def _keep_closest(squared: np.ndarray, count: int, kept: np.ndarray) -> float:
    """Mark exactly `count` of the smallest values, the earlier of equals, and return their sum."""
    cut, ties, total = _nth_smallest(squared.copy(), count - 1), count, 0.0
    for value in squared:
        ties -= value < cut
    for i in range(len(squared)):
        tied = squared[i] == cut and ties > 0
        ties -= tied
        kept[i] = (squared[i] < cut) | tied
        total += squared[i] * kept[i]
    return total


@kernel
def _nth_smallest(values: np.ndarray, n: int) -> float:
    """Quickselect, which reorders the values. `np.partition` takes seconds to compile."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[n], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = (left if right < n else low), (right if n < left else high)
    return values[n]


@kernel
def _fit_rigid(probe: np.ndarray, points: np.ndarray, partners: np.ndarray, kept: np.ndarray, pose: np.ndarray) -> None:
    """The least-squares rotation and shift of the kept pairs, by SVD, with no reflection and no scale."""
    covariance, means = _moments(probe, points, partners, kept)
    u, _, vt = np.linalg.svd(covariance)
    handedness = 1.0 if _determinant(u) * _determinant(vt) > 0 else -1.0
    for a in range(3):
        for b in range(3):
            pose[a, b] = u[a, 0] * vt[0, b] + u[a, 1] * vt[1, b] + handedness * u[a, 2] * vt[2, b]
        pose[a, 3] = means[1, a] - pose[a, 0] * means[0, 0] - pose[a, 1] * means[0, 1] - pose[a, 2] * means[0, 2]


@kernel
def _moments(probe: np.ndarray, points: np.ndarray, partners: np.ndarray, kept: np.ndarray) -> tuple:
    """The covariance (3, 3) of kept partners with their probe points, and means (2, 3): probe, then partners."""
    covariance, means = np.empty((3, 3)), np.empty((2, 3))
    for a in range(3):
        count = own = theirs = with_x = with_y = with_z = 0.0
        for i in range(len(probe)):
            to = points[partners[i], a] * kept[i]
            count, own, theirs = count + kept[i], own + probe[i, a] * kept[i], theirs + to
            with_x, with_y, with_z = with_x + to * probe[i, 0], with_y + to * probe[i, 1], with_z + to * probe[i, 2]
        means[0, a], means[1, a] = own / count, theirs / count
        covariance[a, 0], covariance[a, 1], covariance[a, 2] = with_x / count, with_y / count, with_z / count
    for a in range(3):
        for b in range(3):
            covariance[a, b] -= means[1, a] * means[0, b]
    return covariance, means


@kernel
def _determinant(m: np.ndarray) -> float:
    return (
        m[0, 0] * (m[1, 1] * m[2, 2] - m[1, 2] * m[2, 1])
        - m[0, 1] * (m[1, 0] * m[2, 2] - m[1, 2] * m[2, 0])
        + m[0, 2] * (m[1, 0] * m[2, 1] - m[1, 1] * m[2, 0])
    )
