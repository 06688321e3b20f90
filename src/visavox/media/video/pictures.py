"""A video's frames as a player shows them, and square crops of them."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from visavox.core import UnusableCaptureError
from visavox.media import limits
from visavox.media.containers import decoded, moving_pictures, open_container, sound_tracks
from visavox.media.refusal import RefusalError

_FALLBACK_RATE = 25
_BT_2020 = 9  # stands in for YCgCo, constant luminance and the like, which FFmpeg does not convert; hues shift a little
_CONVERTED_MATRICES = {0, 1, 2, 4, 5, 6, 7, _BT_2020}  # by their numbers in ITU-T H.273
_MOST_TAPS = 4  # along each axis of a crop's pixel


class Square(NamedTuple):
    """Part of a picture. Places are complex numbers x + iy in shown pixels, with y down."""

    centre: complex
    side: complex  # the top edge, from left to right

    def place(self, within: np.ndarray | complex) -> np.ndarray:
        """Where points lie whose coordinates run from 0 to 1 across the square."""
        return np.asarray(self.centre + (within - (0.5 + 0.5j)) * self.side)

    @classmethod
    def around(cls, centre: complex, size: float, level: complex) -> "Square":
        return cls(complex(centre), cmath.rect(size, cmath.phase(level)))


@dataclass(frozen=True)
class Picture:
    """The pixels stay as they are stored; rotation tags and non-square pixels are undone in the crop."""

    time: float  # seconds from the first frame
    rgba: np.ndarray  # (stored rows, stored columns, 4) uint8
    stored_from_shown: np.ndarray  # (2, 2), about the picture's centre

    @cached_property
    def size(self) -> complex:
        """Width + i height, as shown."""
        lengths = np.abs(self.stored_from_shown)  # one entry in each row and column
        return complex(*self.rgba.shape[1::-1] @ (lengths > 0) / lengths.max(axis=0))

    def crop(self, square: Square, out: np.ndarray, black: float = 0.0) -> None:
        """Fill `out` (n, n, 3) float32 with values from `black` to 1."""
        from visavox.media.video.warping import warp  # Numba, which a query that tracks no lips need not load

        step, corner = square.side / len(out), complex(square.place(0j)) - self.size / 2
        shown_from_crop = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        taps = min(int(abs(step) / 2) + 1, _MOST_TAPS)  # a bilinear sample covers two pixels
        warp(self.rgba.view("<u4")[..., 0], self.stored_from_shown @ shown_from_crop, taps, black, out)


def pictures(path: Path, chosen: Callable[..., Iterator[av.VideoFrame]] = decoded) -> Iterator[Picture]:
    """One frame at a time, at strictly increasing times. `chosen` decodes those wanted of (container, stream)."""
    with open_container(path) as container:
        stream = moving_pictures(container)
        if stream is None:
            raise RefusalError("it holds no video")
        if stream.codec_context is None:
            raise UnusableCaptureError("the video is in a codec that cannot be decoded")
        if not stream.codec_context.width:  # as the decoder reports a size far over the limit
            raise RefusalError(f"it has an unknown number of pixels in a frame, or over {limits.VIDEO_PIXELS.most:,}")
        reformatter, clock = VideoReformatter(), _Clock(1 / float(stream.guessed_rate or _FALLBACK_RATE))
        stored_from_shown = None
        for frame in chosen(container, stream):
            limits.VIDEO_PIXELS.check(frame.width * frame.height)
            if min(frame.width, frame.height) < 2:
                raise RefusalError(f"its frames are only {frame.width} x {frame.height} pixels")
            if stored_from_shown is None:
                stored_from_shown = np.linalg.inv(_shown_from_stored(frame, float(stream.sample_aspect_ratio or 1)))
            if frame.colorspace not in _CONVERTED_MATRICES:
                frame.colorspace = _BT_2020
            rgba = reformatter.reformat(frame, format="rgba", threads=1).to_ndarray()
            yield Picture(clock.time_of(frame.time), np.ascontiguousarray(rgba), stored_from_shown)


def thinned(
    period_at: Callable[[float], float], container: InputContainer, stream: av.VideoStream
) -> Iterator[av.VideoFrame]:
    """For `pictures`: frames about as many seconds apart as `period_at` gives for the time since the first."""
    first, due, period = None, -math.inf, 0.0
    for frame in decoded(container, stream):
        if frame.time is None:
            yield frame
        elif not due - 2 * period < frame.time < due - period / 4:
            first = frame.time if first is None else first
            due = due if abs(frame.time - due) < period else frame.time
            due += (period := period_at(frame.time - first))
            yield frame


def sound_lead(path: Path) -> float:
    """The seconds by which the sound starts before the first frame."""
    with open_container(path) as container:
        sound = next((container.streams.audio[track] for track in sound_tracks(container)), None)
        seen, heard = (
            float((stream.start_time or 0) * (stream.time_base or 0)) if stream else 0.0
            for stream in (moving_pictures(container), sound)
        )
    return seen - heard


class _Clock:
    """Follows a file's timestamps, and steps on by the nominal period where one is missing or does not advance."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._time = -period
        self._stamp: float | None = None

    def time_of(self, stamp: float | None) -> float:
        step = stamp - self._stamp if stamp is not None and self._stamp is not None else 0
        self._time += step if step > 0 else self._period
        self._stamp = stamp
        return self._time


def _shown_from_stored(frame: av.VideoFrame, pixel_aspect: float) -> np.ndarray:
    turn = np.eye(2)
    if (tag := frame.side_data.get("DISPLAYMATRIX")) is not None:
        stated = np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2].T.astype(np.float64)
        stated = np.sign(stated) * (np.abs(stated) > np.abs(stated).max() / 2)  # quarter turns and mirrors
        turn = stated if np.array_equal(stated @ stated.T, turn) else turn
    return turn @ np.diag([pixel_aspect if 0.25 <= pixel_aspect <= 4 else 1, 1])
