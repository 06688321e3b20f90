"""An audio or video file: its true length, and its sound."""

import struct
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from visavox.core import Audio, Video
from visavox.media import limits
from visavox.media.audio import from_frames
from visavox.media.containers import decoded, moving_pictures, open_container, sound_tracks
from visavox.media.refusal import cut_short

_GUESSED_LENGTH = {"aac", "ac3", "amr", "dts", "eac3", "mp3", "mpeg", "mpegts", "mpegvideo"}  # no header states it
_MOST_PACKETS = 1_000_000
_LIVELIER = 10  # times; another sound track must be this much so to be taken in place of the default


def read_recording(path: Path) -> Audio | Video:
    frames, tracks = _survey(path)
    audio = None
    for track in tracks:  # a screen recorder may leave its first silent, and put the microphone on another
        with open_container(path) as container:
            sound = from_frames(decoded(container, container.streams.audio[track]))
        if audio is None or _liveliness(sound) > _LIVELIER * _liveliness(audio):
            audio = sound
    return Video(path, frames, audio) if frames or audio is None else audio


def _liveliness(audio: Audio) -> float:
    """How much the loudness varies over tenths of a second: hardly at all in silence, hiss or hum."""
    length = audio.rate // 10
    tenths = audio.samples[: len(audio.samples) // length * length].reshape(-1, length)[1:-1]
    return float(np.nan_to_num(tenths).clip(-1, 1).std(axis=1).std()) if len(tenths) else 0.0


def _survey(path: Path) -> tuple[int, list[int]]:
    """Check a file's true length, without decoding. Returns its frame count and its sound tracks."""
    with open_container(path) as container:
        guessed = container.format.name in _GUESSED_LENGTH
        stated = 0 if guessed else (container.duration or 0) / av.time_base
        limits.SECONDS.check(stated - max(container.start_time or 0, 0) / av.time_base)  # Matroska states the end
        if (video := moving_pictures(container)) is not None and video.codec_context is not None:
            limits.VIDEO_PIXELS.check(video.codec_context.width * video.codec_context.height)
        tracks = sound_tracks(container)
        seconds, frames = _measure(container)
    if seconds < 0.9 * stated - 0.5:
        raise cut_short(f"it holds {seconds:.1f} s of its {stated:.1f} s")
    _check_riff_size(path)
    return frames, tracks


def _measure(container: InputContainer) -> tuple[float, int]:
    """When the longest stream ends, and how many frames the video has."""
    video = moving_pictures(container)
    ticks = [float(stream.time_base or 0) for stream in container.streams]
    played = [0.0] * len(ticks)  # timestamps may jump or repeat, and durations may be absent; so both count
    last, frames = 0.0, 0
    for count, packet in enumerate(container.demux()):
        index = packet.stream_index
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
