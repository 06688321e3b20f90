"""An audio or video file."""

from pathlib import Path

from visavox.core import Audio, Video
from visavox.media.audio import from_frames
from visavox.media.containers import decoded, open_container, sound, survey


def read_recording(path: Path) -> Audio | Video:
    frames = survey(path)
    with open_container(path) as container:
        stream = sound(container)
        audio = None if stream is None else from_frames(decoded(container, stream))
    return Video(path, frames, audio) if frames or audio is None else audio
