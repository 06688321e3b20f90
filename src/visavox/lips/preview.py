"""A video with the lip lattice drawn on it, to see what the tracker saw."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from visavox.core import LipTrack
from visavox.lips.layouts import COLUMNS, ROWS, lattice
from visavox.media.refusal import naming
from visavox.media.video.pictures import Picture, Square, pictures

_PANEL = 480  # pixels a side
_CLOSE_UP = 2.2  # mouth widths across the second panel
_TICK = Fraction(1, 90_000)
_LIP_COLOURS = ("#00e5ff", "#ffe600")  # upper, lower


def write_preview(video: Path, track: LipTrack, out: Path) -> None:
    """An MP4 with the whole picture on the left and the mouth on the right. `track` comes from this video."""
    with naming(out), out.open("wb") as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", rate=30, options={"preset": "veryfast"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 2 * _PANEL, _PANEL, "yuv420p", _TICK
        tick = -1
        for seconds, image in _images(video, track):
            frame = av.VideoFrame.from_image(image)
            frame.pts = tick = max(round(seconds / _TICK), tick + 1)
            frame.time_base = _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _images(video: Path, track: LipTrack) -> Iterator[tuple[float, Image.Image]]:
    points = lattice(track.points).reshape(-1, ROWS, COLUMNS, 3)
    grids = points[..., 0] + 1j * points[..., 1]
    lips_at = dict(zip(np.asarray(track.times).tolist(), grids, strict=True))
    close_up = _CLOSE_UP * float(np.median(np.abs(grids[:, 0, -1] - grids[:, 0, 0])))
    with naming(video):
        for picture in pictures(video):
            image, lips = Image.new("RGB", (2 * _PANEL, _PANEL)), lips_at.get(picture.time)
            image.paste(_panel(picture, Square(picture.size / 2, max(picture.size.real, picture.size.imag)), lips))
            if lips is not None:
                image.paste(_panel(picture, Square(complex(lips.mean()), close_up), lips), (_PANEL, 0))
            yield picture.time, image


def _panel(picture: Picture, view: Square, lips: np.ndarray | None) -> Image.Image:
    pixels = np.empty((_PANEL, _PANEL, 3), np.float32)
    picture.crop(view, pixels)
    image = Image.fromarray((pixels * 255).round().astype(np.uint8))
    if lips is not None:
        places = ((lips - view.centre) / view.side + 0.5 + 0.5j) * _PANEL
        for lip, colour in zip(np.split(places, 2), _LIP_COLOURS, strict=True):
            for line in (*lip, *lip.T):
                ImageDraw.Draw(image).line([(place.real, place.imag) for place in line.tolist()], colour)
    return image
