"""From a track to windows of posed speech. Training and recognition both start here."""

import math

import numpy as np

from visavox.core import LipTrack, UnusableCaptureError
from visavox.core.media import FRAME_RATE
from visavox.lips.layouts import COLUMNS, ROWS, in_millimetres
from visavox.lips.posture import correct_posture

PAPER_FRAMES = 28
WINDOW_S = 5.0  # the longest window: about one long sentence
MIN_SPEECH_S = 0.6
MIN_FRAME_RATE = 7

_MAX_FRAME_RATE = 250  # of any ordinary camera
_MAX_GAP_S = 0.2  # a longer hole in the track is closed up to this, so memory follows the frames and not the clock
_MIN_OPENING_SPREAD_MM = 1.1  # a tracker wobbles by up to 0.7 mm on a hand-held photograph; speech gives 2 mm or more
_MAX_UNREST = 0.7  # the points' movement, as a share of the mouth's size; speech gives about 0.2
_MIN_SPEED_MM_S = 4.0
_SPEED_SHARE = 0.15  # of the track's fastest movement
_MARGIN_FRAMES = 3  # kept on both sides of a movement, since a held sound is speech too


def speaking_windows(track: LipTrack) -> list[np.ndarray]:
    """Posed lattices (frames, 200, 3) in mm, 30 frames a second, that cover the speech in a track."""
    lips = _posed_and_timed(track)
    mouth = lips.mean(axis=0)
    if (lips[::4] - mouth).std() > _MAX_UNREST * (mouth - mouth.mean(axis=0)).std():
        raise UnusableCaptureError("the landmarks do not form a mouth")
    speaking = _speaking(lips)
    _require_seconds("too little lip movement", speaking.sum() / FRAME_RATE)
    first, last = np.flatnonzero(speaking)[[0, -1]]
    count = math.ceil((last + 1 - first) / (WINDOW_S * FRAME_RATE))
    windows = np.array_split(np.arange(first, last + 1), count)
    enough = min(MIN_SPEECH_S * FRAME_RATE, max(speaking[window].sum() for window in windows))
    return [lips[window] for window in windows if speaking[window].sum() >= enough]


def paper_sequence(window: np.ndarray) -> np.ndarray:
    """The paper's S3DLM sequence (28, 200, 3): frames evenly spaced over a window."""
    return resample(window, np.arange(len(window)), np.linspace(0, len(window) - 1, PAPER_FRAMES))


def resample(frames: np.ndarray, times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Frames (frames, points, 3) at other times, linearly interpolated, as float32."""
    position = np.interp(wanted, times, np.arange(len(times)))
    before = np.minimum(position.astype(int), len(times) - 2)
    share = (position - before).astype(np.float32)[:, None, None]
    frames = frames.astype(np.float32, copy=False)
    start, change = frames[before], frames[before + 1]
    change -= start  # in place: on a short track, allocating costs more than the arithmetic
    change *= share
    return np.add(start, change, out=start)


def _posed_and_timed(track: LipTrack) -> np.ndarray:
    frames = len(track.points)
    steps = np.diff(np.arange(frames) / FRAME_RATE if track.times is None else track.times)
    if not (np.isfinite(track.points).all() and np.isfinite(steps).all()):
        raise UnusableCaptureError("the lip track holds values that are not numbers")
    if (steps <= 0).any():
        raise UnusableCaptureError("the lip track's times do not increase")
    if len(steps) and (rate := 1 / np.median(steps)) < MIN_FRAME_RATE:
        raise UnusableCaptureError(f"too few frames a second: {rate:.2g}, need {MIN_FRAME_RATE}")
    times = np.concatenate([[0], np.minimum(steps, _MAX_GAP_S).cumsum()])
    crowded = frames > 1 + _MAX_FRAME_RATE * times[-1]
    problem = f"the timestamps crowd {frames} frames into too short a time" if crowded else "the lip track is too short"
    _require_seconds(problem, times[-1])
    even = np.arange(round(times[-1] * FRAME_RATE) + 1) / FRAME_RATE
    return resample(correct_posture(*in_millimetres(track)), times, even)


def _require_seconds(problem: str, seconds: float) -> None:
    if seconds < MIN_SPEECH_S:
        raise UnusableCaptureError(f"{problem}: {math.floor(seconds * 10) / 10} s, need {MIN_SPEECH_S} s")


def _speaking(lips: np.ndarray) -> np.ndarray:
    """Which frames (frames,) lie in or beside a movement of the mouth."""
    opening, width = (_smoothed(measure) for measure in _opening_and_width(lips))
    # Judged on the best second, so that long silences cannot dilute a short sentence.
    seconds = np.lib.stride_tricks.sliding_window_view(opening, min(len(opening), FRAME_RATE))
    if seconds.std(axis=1).max() < _MIN_OPENING_SPREAD_MM:
        raise UnusableCaptureError("the lips do not move")
    speed = np.hypot(np.gradient(opening), np.gradient(width)) * FRAME_RATE
    moving = speed > max(_MIN_SPEED_MM_S, _SPEED_SHARE * np.quantile(speed, 0.95))
    return np.convolve(moving, np.ones(2 * _MARGIN_FRAMES + 1), "same") > 0


def _opening_and_width(lips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gap between the middles of the lips, and the distance between the corners: (frames,) each, in mm."""
    grid = lips.reshape(len(lips), ROWS, COLUMNS, 3)
    middle = grid[:, :, COLUMNS // 4 : -COLUMNS // 4, 1].mean(axis=2)
    return middle[:, ROWS // 2 - 1] - middle[:, ROWS // 2], (grid[:, :, -1, 0] - grid[:, :, 0, 0]).mean(axis=1)


def _smoothed(values: np.ndarray) -> np.ndarray:
    return np.convolve(np.pad(values, 2, mode="edge"), np.array([1, 4, 6, 4, 1]) / 16, "valid")
