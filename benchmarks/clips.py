"""Making altered copies of a video, for the video benchmarks and tests."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

from visavox.core import Audio
from visavox.media import read_as
from visavox.media.audio import RATE


def frames_of(path):
    with av.open(str(path)) as container:
        return [frame.to_image() for frame in container.decode(video=0)]


def sound_of(path):
    return read_as(path, Audio).samples


def on_canvas(size, *placed):
    """A grey picture with images pasted at (left, top)."""
    canvas = Image.new("RGB", size, (110, 120, 130))
    for image, corner in placed:
        canvas.paste(image, corner)
    return canvas


def write_video(path, images, sound=None, *, times=None, rotation=0, pixel_aspect=1, crf=18, live=False):
    """H.264 and AAC; or, if `live`, WebM as a browser streams it: VP8 and Opus, with no duration.

    `times` are seconds, 25 frames a second by default. `rotation` is the tag: degrees anticlockwise to show it by.
    """
    muxer = {"format": "webm", "options": {"live": "1"}} if live else {"format": "mp4"}
    with av.open(str(path), "w", **muxer) as container:
        codec, options = ("libvpx", {"deadline": "realtime", "b": "2M"}) if live else ("h264", {"preset": "veryfast"})
        video = container.add_stream(codec, rate=25, options={**options, "crf": str(crf), "threads": "1"})
        video.codec_context.time_base = Fraction(1, 1000)
        video.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation:
            video.set_display_rotation(rotation)
        audio = None if sound is None else container.add_stream("libopus" if live else "aac", RATE, layout="mono")
        for index, image in enumerate(images):
            if index == 0:
                video.codec_context.width, video.codec_context.height = image.size
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = (
                round(1000 * (index / 25 if times is None else times[index])),
                Fraction(1, 1000),
            )
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        if audio:
            frame = av.AudioFrame.from_ndarray(np.asarray(sound, np.float32)[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux([*audio.encode(frame), *audio.encode(None)])
    return path
