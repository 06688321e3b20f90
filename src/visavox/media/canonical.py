"""Samples in their canonical form, whether they come from a file or from the caller's arrays."""

from typing import Any

import numpy as np

from visavox.core import LipTrack, Scan
from visavox.media import limits
from visavox.media.refusal import RefusalError

LAYOUTS = {68: "Multi-PIE", 200: "lip lattice", 468: "MediaPipe", 478: "MediaPipe", 1347: "Kinect v2"}
_LARGEST_COORDINATE = 1e15  # some scanners mark a missing point with the largest float


def numbers(values: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise RefusalError(f"{what} must be a rectangular array of numbers") from error
    if array.dtype.kind not in "fiu":
        raise RefusalError(f"{what} must be real numbers, not {array.dtype.name}")
    return array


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
    measured = (size > 0) & (size < _LARGEST_COORDINATE)
    if np.count_nonzero(at_origin := size == 0) == 1 and _surround_origin(points[measured]):
        measured |= at_origin  # a scan moved so that its nose tip, say, is the origin
    triangles = None if scan.triangles is None else _triangles_among(scan.triangles, measured)
    return Scan(points if measured.all() else points[measured], scan.unit, triangles)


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


def canonical_track(track: LipTrack) -> LipTrack:
    """Finite float32 frames of a known layout at increasing times. Frames in which the face was lost are dropped."""
    points = numbers(track.points, "a lip track's points")
    if points.ndim != 3 or points.shape[2] != 3:
        raise RefusalError(f"a lip track must have the shape (frames, landmarks, 3), not {points.shape}")
    if points.shape[1] not in LAYOUTS:
        known = ", ".join(map(str, LAYOUTS))
        raise RefusalError(f"a lip track has {known} landmarks a frame, and this has {points.shape[1]:,}")
    if not isinstance(track.source, str):
        raise RefusalError("a lip track's source must be text")
    limits.FRAMES.check(len(points))
    times = np.arange(len(points)) / 30 if track.times is None else _checked_times(track.times, len(points))
    with np.errstate(invalid="ignore", over="ignore"):
        points = np.ascontiguousarray(points, np.float32)
        size = np.abs(points).max(axis=(1, 2), initial=0)
    kept = (size > 0) & (size < _LARGEST_COORDINATE)
    kept[kept] = np.diff(times[kept], prepend=-np.inf) > 0  # a repeated timestamp is a repeated frame
    return LipTrack(points if kept.all() else points[kept], times[kept], track.source, track.faces)


def _checked_times(times: Any, frames: int) -> np.ndarray:
    times = numbers(times, "a lip track's times")
    if times.shape != (frames,):
        raise RefusalError(f"a lip track of {frames:,} frames needs as many times, not the shape {times.shape}")
    if not (np.isfinite(times).all() and np.abs(times := times.astype(np.float64)).max(initial=0) < 1e15):
        raise RefusalError("a lip track's times must be finite")
    if (np.diff(times) < 0).any():
        raise RefusalError(f"a lip track's times must increase, and fall at frame {np.argmax(np.diff(times) < 0) + 1}")
    if frames > 1 and not 1 / 2000 <= np.median(np.diff(times)) <= 2:
        raise RefusalError(f"a lip track's times must be in seconds; these step by {np.median(np.diff(times)):g}")
    limits.SECONDS.check(np.ptp(times) if frames else 0)
    return times


def sensor_of(points: np.ndarray) -> str:
    """The source of a track (frames, landmarks, 3) that states none. Only Kinect's layout names its sensor."""
    return "kinect" if points.shape[1] == 1347 else "unmarked"
