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
        # FFmpeg's default AAC coder can loop for ever where speech follows digital silence.
        codec, options = ("libopus", {}) if live else ("aac", {"aac_coder": "fast"})
        audio = None if sound is None else container.add_stream(codec, RATE, options, layout="mono")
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


def webcam_clip(source, out, seconds=3, **options):
    """A GRID clip at 720p before a mottled wall, with its last frame and silence added to fill the time."""
    wall = np.random.default_rng(0).integers(70, 170, (18, 32, 3), np.uint8)
    images, wall = frames_of(source), Image.fromarray(wall).resize((1280, 720), Image.Resampling.BICUBIC)
    sound = np.pad(sound := sound_of(source), (0, max(seconds * RATE - len(sound), 0)))

    def shown(number):
        wall.paste(images[min(number, len(images) - 1)].resize((720, 720), Image.Resampling.BICUBIC), (280, 0))
        return wall

    return write_video(out, map(shown, range(25 * seconds)), sound, **{"crf": 23, **options})


def held_photograph(image, frames=75, shake=1.0):
    """As a hand would move it: shifted, turned and tilted, with a tremor. A shake of 0 is a tripod."""
    (width, height), images = image.size, []
    corners = np.array([0, 0, 0, height, width, height, width, 0])
    for time in np.arange(frames) / 25:
        sway = np.sin(time * np.array([[5.0], [13.0], [24.0]]) + np.arange(8) * np.array([[1.0], [2.3], [0.4]]))
        moved = corners + shake * width * np.array([0.04, 0.02, 0.01]) @ sway
        images.append(image.transform(image.size, Image.Transform.QUAD, moved, Image.Resampling.BILINEAR))
    return images
