"""A video's frames as a player shows them, and square crops of them."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from visavox.core.kernels import kernel
from visavox.media import limits
from visavox.media.containers import decoded, moving_pictures, open_container
from visavox.media.refusal import RefusalError

_FALLBACK_RATE = 25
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
    rgb: np.ndarray  # (stored rows, stored columns, 3) uint8
    shown_from_stored: np.ndarray  # (2, 2)

    @property
    def size(self) -> complex:
        """Width + i height, as shown."""
        return complex(*np.abs(self.shown_from_stored) @ self.rgb.shape[1::-1])

    def crop(self, square: Square, out: np.ndarray, black: float = 0.0) -> None:
        """Fill `out` (n, n, 3) float32 with values from `black` to 1."""
        step, corner = square.side / len(out), complex(square.place(0j)) - self.size / 2
        shown_from_crop = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        stored_from_crop = np.linalg.solve(self.shown_from_stored, shown_from_crop)
        stored_from_crop[:, 2] += np.divide(self.rgb.shape[1::-1], 2)
        _warp(self.rgb, stored_from_crop, min(max(round(abs(step)), 1), _MOST_TAPS), black, out)


def pictures(path: Path) -> Iterator[Picture]:
    """One frame at a time, at strictly increasing times."""
    with open_container(path) as container:
        stream = moving_pictures(container)
        if stream is None:
            raise RefusalError("it holds no video")
        if stream.codec_context is not None:  # a size beyond the decoder's own cap is reported as 0
            limits.VIDEO_PIXELS.check(stream.width * stream.height)
        reformatter, clock = VideoReformatter(), _Clock(1 / float(stream.guessed_rate or _FALLBACK_RATE))
        shown_from_stored = None
        for frame in decoded(container, stream):
            limits.VIDEO_PIXELS.check(frame.width * frame.height)
            if shown_from_stored is None:
                shown_from_stored = _shown_from_stored(frame, float(stream.sample_aspect_ratio or 1))
            rgb = reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
            yield Picture(clock.time_of(frame.time), np.ascontiguousarray(rgb), shown_from_stored)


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


@kernel
def _warp(rgb: np.ndarray, stored_from_crop: np.ndarray, taps: int, black: float, out: np.ndarray) -> None:
    """Each pixel is the mean of taps x taps bilinear samples, so that shrinking does not alias. Outside is black."""
    height, width, _ = rgb.shape
    (xx, xy, x0), (yx, yy, y0) = stored_from_crop[0], stored_from_crop[1]
    gain = np.float32((1 - black) / (255 * 65536 * taps * taps))
    flat, line = rgb.reshape(-1), 3 * width
    step_x, step_y = int(xx / taps * 65536), int(yx / taps * 65536)  # positions have 16 fractional bits
    out[:] = black
    for row in range(len(out) * taps):
        u, v = 0.5 / taps, (row + 0.5) / taps
        x, y = int((xx * u + xy * v + x0 - 0.5) * 65536), int((yx * u + yy * v + y0 - 0.5) * 65536)
        sums = out[row // taps]
        for column in range(len(out)):
            for _ in range(taps):
                if 0 <= x >> 16 < width - 1 and 0 <= y >> 16 < height - 1:
                    at, right, down = (y >> 16) * line + (x >> 16) * 3, (x >> 8) & 255, (y >> 8) & 255
                    for colour in range(3):
                        upper = flat[np.uint64(at + colour)] * (256 - right) + flat[np.uint64(at + colour + 3)] * right
                        lower = (
                            flat[np.uint64(at + colour + line)] * (256 - right)
                            + flat[np.uint64(at + colour + line + 3)] * right
                        )
                        sums[column, colour] += np.float32(upper * (256 - down) + lower * down) * gain
                x += step_x
                y += step_y
