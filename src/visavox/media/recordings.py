"""An audio or video file: its sound feeds the voice, and its pictures feed the lips."""

from collections.abc import Collection
from pathlib import Path

from visavox.core import (
    Audio,
    LipTrack,
    MissingExtraError,
    Modality,
    Progress,
    Sample,
    SetAside,
    UnusableCaptureError,
)
from visavox.media.audio import from_frames
from visavox.media.containers import decoded, open_container, sound, survey


def read_recording(name: str, modalities: Collection[Modality], progress: Progress) -> list[Sample | SetAside]:
    frames = survey(Path(name))
    found: list[Sample | SetAside] = []
    if Modality.VOICE in modalities:
        found.append(_voice(name))
    if Modality.LIPS in modalities and frames:
        found.append(_lips(name, frames, progress))
    return found


def _voice(name: str) -> Audio | SetAside:
    with open_container(Path(name)) as container:
        stream = sound(container)
        if stream is None:
            return SetAside(name, Modality.VOICE, "the video has no sound")
        return from_frames(decoded(container, stream))


def _lips(name: str, frames: int, progress: Progress) -> LipTrack | SetAside:
    from visavox.media.video.tracking import track_video

    try:
        return track_video(Path(name), frames, progress)
    except UnusableCaptureError as error:
        return SetAside(name, Modality.LIPS, str(error))
    except MissingExtraError as error:
        return SetAside(name, Modality.LIPS, f"lips were not tracked, as {error}")
