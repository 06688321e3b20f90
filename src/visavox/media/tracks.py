"""Lip tracks from and to files."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from visavox.core import InputError, LipTrack, UnusableCaptureError, Video
from visavox.media.reading import read
from visavox.media.refusal import naming


def read_track(path: str | os.PathLike[str], lip_indices: Sequence[int] | None = None) -> LipTrack:
    """The track in a file, a frame folder or a video; of 200 chosen landmarks if `lip_indices` lists them."""
    from visavox.media.landmarks.frames import with_lip_indices
    from visavox.media.video.tracking import track_video

    medium = read(path)
    with naming(path):
        try:
            track = track_video(medium) if isinstance(medium, Video) else medium
        except UnusableCaptureError as error:
            raise InputError(path, str(error)) from error
        if not isinstance(track, LipTrack):
            raise InputError(path, "it holds no lip track")
        return track if lip_indices is None else with_lip_indices(track, lip_indices)


def write_track(path: str | os.PathLike[str], track: LipTrack) -> None:
    """An .npz under exactly this name."""
    content = io.BytesIO()
    np.savez(content, points=track.points, times=np.asarray(track.times), source=track.source)
    with naming(path):
        Path(path).write_bytes(content.getbuffer())
