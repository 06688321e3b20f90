"""Audio and video files, opened so that the decoder reaches nothing but that one file."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from visavox.media import limits
from visavox.media.formats import HEAD_BYTES
from visavox.media.refusal import RefusalError

# The decoder gets an open file and no protocol, so a playlist or a reference has no way to open anything else.
_CONTAINER_OPTIONS = {"protocol_whitelist": "none"}
# Probing decodes a frame before its size can be checked. The margin lets the size check give the usual message.
DECODER_OPTIONS = {"max_pixels": str(4 * limits.VIDEO_PIXELS.most)}
# Tags are often not UTF-8. PyAV 18, the last for Python 3.11, must be told so; later ones take no such argument.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_HEADERLESS = {".aac", ".ac3", ".al", ".g722", ".g729", ".gsm", ".mp2", ".mp3", ".sln", ".ul"}  # may need their suffix
_MATROSKA, _CLUSTER = b"\x1a\x45\xdf\xa3", b"\x1f\x43\xb6\x75"
# A browser records in pieces, and only the first has a header: of WebM, of MP4 and of Ogg.
_LATER_PIECE = re.compile(rb"(?s)\x1f?\x43\xb6\x75|....moof|OggS\0[\0\1\4\5]")
_START_MISSING = "the start of the recording is missing; join all of its pieces, in order, into one file"
_MOST_BAD_PACKETS = 0.1  # a fraction; a few are normal in a stream that was joined or cut


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """A file that has sound or moving pictures."""
    with io.FileIO(path) as file:
        file.name = "capture" + (path.suffix if path.suffix.lower() in _HEADERLESS else "")  # or the name would count
        head = file.read(HEAD_BYTES)
        file.seek(0)
        if _LATER_PIECE.match(head):
            raise RefusalError(_START_MISSING)
        try:
            container = av.open(file, "r", options=DECODER_OPTIONS, container_options=_CONTAINER_OPTIONS, **_ANY_TAGS)
        except (av.FFmpegError, OSError) as error:  # a damaged header may ask for a seek before the start
            raise RefusalError(_why_unopened(head, path)) from error
        with container:
            if _is_picture(container):
                raise RefusalError("a picture in a format that is not read; save it as JPEG, PNG, WebP or HEIC")
            if not container.streams.audio and moving_pictures(container) is None:
                raise RefusalError("it holds no sound or video, so it may be cut short")
            try:
                yield container
            except av.FFmpegError as error:
                raise RefusalError(f"the recording is damaged or cut short ({error.strerror})") from error


def sound_tracks(container: InputContainer) -> list[int]:
    """The one that a player would choose comes first. Those that cannot be decoded count only if no other can."""
    streams = list(container.streams.audio)
    limits.SOUND_TRACKS.check(len(streams))
    tracks = sorted(range(len(streams)), key=lambda track: Disposition.default not in streams[track].disposition)
    return [track for track in tracks if streams[track].codec_context is not None] or tracks


def moving_pictures(container: InputContainer) -> av.VideoStream | None:
    """The first video stream that is not cover art."""
    return next((s for s in container.streams.video if Disposition.attached_pic not in s.disposition), None)


def decoded(container: InputContainer, stream: av.AudioStream | av.VideoStream) -> Iterator[Any]:
    """A stream's frames, decoded on this thread. Isolated bad packets are passed over, as players do."""
    if stream.codec_context is None:
        raise RefusalError(f"its {stream.type} is in a codec that cannot be decoded; convert it")
    stream.codec_context.thread_count = 1
    good = bad = 0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad += 1
            continue
        good += len(frames)
        yield from frames
    if bad > _MOST_BAD_PACKETS * (good + bad):
        raise RefusalError(f"the recording is damaged or cut short: {bad:,} packets of {stream.type} do not decode")


def _is_picture(container: InputContainer) -> bool:
    brand = container.metadata.get("major_brand", "")
    name = container.format.name
    return name.endswith("_pipe") or name in ("image2", "ico") or brand in ("heic", "heix", "mif1", "avif")


def _why_unopened(head: bytes, path: Path) -> str:
    if head.startswith(b"RIFX"):
        return "a kind of big-endian WAV that the decoder does not read; convert it to plain WAV or FLAC"
    if head[4:8] == b"ftyp":
        return "an MP4 whose index is missing, so it is cut short or was never finished"
    if head.startswith((b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"ID3", _MATROSKA, b"NIST_1A")):
        return "its audio or video header is damaged or cut short"
    if _CLUSTER in head or (path.suffix.lower() == ".webm" and b"\xa3" in head[:4096]):  # a block of WebM
        return _START_MISSING
    named = f"damaged, or not {path.suffix[1:].upper()}: " if path.suffix[1:].isalnum() else ""
    return named + "its content is no known kind of scan, photo, recording or lip track"
