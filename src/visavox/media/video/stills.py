"""A few frames spread over a video, decoding as few others as its codec allows."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from visavox.core import Video
from visavox.media.video.pictures import Picture, pictures

_MOST_WAITING = 600  # packets held back in the hope that a key frame makes them needless


def stills(video: Video, count: int) -> Iterator[Image.Image]:
    """As shown, from about the middle of each of `count` equal parts."""
    wanted = np.unique((np.arange(count) + 0.5) * video.frames // count).tolist()
    return map(_shown, pictures(video.path, partial(_frames_near, wanted)))


def _frames_near(wanted: list[int], container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """The first frame to come out at or after each wanted place. Those that no other frame needs are never decoded."""
    decoder = stream.codec_context
    decoder.thread_count, decoder.skip_frame = 1, "NONREF"
    places, waiting = deque(wanted), list[av.Packet]()
    due_from: float | None = None  # the timestamp of the wanted frame, once its packet has been reached
    for place, packet in enumerate(container.demux(stream)):
        if packet.is_keyframe and waiting:
            waiting.clear()
            decoder.flush_buffers()
        waiting.append(packet)
        if due_from is None and place >= places[0]:
            due_from = max((each for each in (packet.dts, waiting[0].pts) if each is not None), default=-np.inf)
        if due_from is not None or len(waiting) > _MOST_WAITING:
            for frame in _decoded(waiting):
                if due_from is not None and (frame.pts is None or frame.pts >= due_from):
                    yield frame
                    places.popleft()
                    due_from = None
            waiting.clear()
        if not places:
            return


def _decoded(packets: list[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):
            yield from packet.decode()


def _shown(picture: Picture) -> Image.Image:
    image = Image.frombuffer("RGBX", picture.rgba.shape[1::-1], picture.rgba, "raw", "RGBX", 0, 1)
    if np.array_equal(picture.stored_from_shown, np.eye(2)):
        return image
    size = round(picture.size.real), round(picture.size.imag)
    corner = (image.size - picture.stored_from_shown @ size) / 2
    matrix = np.column_stack([picture.stored_from_shown, corner]).ravel().tolist()
    return image.transform(size, Image.Transform.AFFINE, matrix)
