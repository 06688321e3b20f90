"""Audio and video files, opened so that the decoder reaches nothing but that one file."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from visavox.media import limits
from visavox.media.refusal import RefusalError, cut_short

# The decoder gets an open file and no protocol, so a playlist or a reference has no way to open anything else.
_CONTAINER_OPTIONS = {"protocol_whitelist": "none"}
# Probing decodes a frame before its size can be checked. The margin lets the size check give the usual message.
DECODER_OPTIONS = {"max_pixels": str(4 * limits.VIDEO_PIXELS.most)}
# Tags are often not UTF-8. PyAV 18, the last for Python 3.11, must be told so; later ones take no such argument.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_GUESSED_LENGTH = {"aac", "ac3", "amr", "dts", "eac3", "mp3", "mpeg", "mpegts", "mpegvideo"}  # no header states it
_HEADERLESS = {".aac", ".ac3", ".al", ".g722", ".g729", ".gsm", ".mp2", ".mp3", ".sln", ".ul"}  # may need their suffix
_MOST_PACKETS = 1_000_000
_MOST_BAD_PACKETS = 0.1  # a fraction; a few are normal in a stream that was joined or cut


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """A file that has sound or moving pictures."""
    with io.FileIO(path) as file:
        file.name = "capture" + (path.suffix if path.suffix.lower() in _HEADERLESS else "")  # or the name would count
        head = file.read(16)
        file.seek(0)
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


def sound(container: InputContainer) -> av.AudioStream | None:
    """The track that a player would choose."""
    streams = container.streams.audio
    return max(streams, key=lambda stream: Disposition.default in stream.disposition, default=None)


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


def survey(path: Path) -> int:
    """Check a file's true length, without decoding, against the limit and its header. Returns its frame count."""
    with open_container(path) as container:
        guessed = container.format.name in _GUESSED_LENGTH
        stated = 0 if guessed else (container.duration or 0) / av.time_base
        limits.SECONDS.check(stated - max(container.start_time or 0, 0) / av.time_base)  # Matroska states the end
        if (video := moving_pictures(container)) is not None and video.codec_context is not None:
            limits.VIDEO_PIXELS.check(video.codec_context.width * video.codec_context.height)
        seconds, frames = _measure(container)
    if seconds < 0.9 * stated - 0.5:
        raise cut_short(f"it holds {seconds:.1f} s of its {stated:.1f} s")
    _check_riff_size(path)
    return frames


def _measure(container: InputContainer) -> tuple[float, int]:
    """When the longest stream ends, and how many frames the video has."""
    video = moving_pictures(container)
    ticks = [float(stream.time_base or 0) for stream in container.streams]
    played = [0.0] * len(ticks)  # timestamps may jump or repeat, and durations may be absent; so both count
    last, frames = 0.0, 0
    for count, packet in enumerate(container.demux()):
        index = packet.stream.index
        duration = (packet.duration or 0) * ticks[index]
        played[index] += duration
        frames += video is not None and index == video.index and packet.size > 0
        last = max(last, (packet.pts or 0) * ticks[index] + duration)
        limits.SECONDS.check(max(played[index], count * limits.SECONDS.most / _MOST_PACKETS))
    return max(last, *played), frames


def _check_riff_size(path: Path) -> None:
    """The decoder shortens a cut WAV's stated length to fit, which would hide the cut."""
    with path.open("rb") as file:
        magic, size = struct.unpack("<4sI", file.read(8).ljust(8))
    streamed = size >= 0x7FFF0000  # a recorder that cannot seek back writes a huge size
    if magic == b"RIFF" and not streamed and (actual := path.stat().st_size) < 0.9 * size:
        raise cut_short(f"it holds {actual:,} of its {size + 8:,} bytes")


def _is_picture(container: InputContainer) -> bool:
    brand = container.metadata.get("major_brand", "")
    name = container.format.name
    return name.endswith("_pipe") or name in ("image2", "ico") or brand in ("heic", "heix", "mif1", "avif")


def _why_unopened(head: bytes, path: Path) -> str:
    if head.startswith(b"RIFX"):
        return "a kind of big-endian WAV that the decoder does not read; convert it to plain WAV or FLAC"
    if head[4:8] == b"ftyp":
        return "an MP4 whose index is missing, so it is cut short or was never finished"
    if head.startswith((b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"ID3", b"\x1a\x45\xdf\xa3", b"NIST_1A")):
        return "its audio or video header is damaged or cut short"
    named = f"damaged, or not {path.suffix[1:].upper()}: " if path.suffix[1:].isalnum() else ""
    return named + "its content is no known kind of scan, photo, recording or lip track"
