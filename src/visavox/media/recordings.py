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
    no_progress,
)
from visavox.media.audio import from_frames
from visavox.media.containers import decoded, open_container, sound, survey
from visavox.media.formats import Format, detect
from visavox.media.refusal import RefusalError, naming


def read_recording(name: str, modalities: Collection[Modality], progress: Progress) -> list[Sample | SetAside]:
    frames = survey(Path(name))
    lips = [_lips(name, frames, progress)] if Modality.LIPS in modalities and frames else []  # its limits come first
    return [_voice(name), *lips] if Modality.VOICE in modalities else [*lips]


def track_file(path: Path, progress: Progress = no_progress) -> LipTrack:
    """A video's lip track. Unlike `read`, this raises when there is none, so the caller can tell the causes apart."""
    from visavox.media.video.tracking import track_video

    with naming(path):
        frames = survey(path) if detect(path) is Format.RECORDING else 0
        if not frames:
            raise RefusalError("it holds no video")
        return track_video(path, frames, progress)


def _voice(name: str) -> Audio | SetAside:
    with open_container(Path(name)) as container:
        stream = sound(container)
        if stream is None:
            return SetAside(name, Modality.VOICE, "the video has no sound")
        return from_frames(decoded(container, stream))


def _lips(name: str, frames: int, progress: Progress) -> LipTrack | SetAside:
    from visavox.media.video.bundle import NoModelError
    from visavox.media.video.tracking import track_video

    try:
        return track_video(Path(name), frames, progress)
    except UnusableCaptureError as error:
        return SetAside(name, Modality.LIPS, str(error))
    except MissingExtraError as error:
        return SetAside(name, Modality.LIPS, f"lips were not tracked, as {error}")
    except NoModelError as error:
        return SetAside(name, Modality.LIPS, f"lips were not tracked, as {error.cause}")
