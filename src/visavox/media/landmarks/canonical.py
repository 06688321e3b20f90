"""A track in its canonical form, whether it comes from a file or from the caller's arrays."""

from typing import Any

import numpy as np

from visavox.core import LipTrack
from visavox.core.media import FRAME_RATE, KINECT_LANDMARKS, LAYOUT_NAMES
from visavox.media import limits
from visavox.media.numerals import numbers
from visavox.media.refusal import RefusalError


def canonical_track(track: LipTrack) -> LipTrack:
    """Finite float32 frames of a known layout at increasing times. Frames in which the face was lost are dropped."""
    points = numbers(track.points, "a lip track's points")
    if points.ndim != 3 or points.shape[2] != 3:
        raise RefusalError(f"a lip track must have the shape (frames, landmarks, 3), not {points.shape}")
    if points.shape[1] not in LAYOUT_NAMES:
        known = ", ".join(map(str, LAYOUT_NAMES))
        raise RefusalError(f"a lip track has {known} landmarks a frame, and this has {points.shape[1]:,}")
    if not isinstance(track.source, str):
        raise RefusalError("a lip track's source must be text")
    limits.FRAMES.check(len(points))
    times = np.arange(len(points)) / FRAME_RATE if track.times is None else _checked_times(track.times, len(points))
    with np.errstate(invalid="ignore", over="ignore"):
        points = np.ascontiguousarray(points, np.float32)
        size = np.abs(points).max(axis=(1, 2), initial=0)
    kept = (size > 0) & (size < limits.LARGEST_COORDINATE)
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
    return "kinect" if points.shape[1] == KINECT_LANDMARKS else "unmarked"
