"""Lip tracks from and to files."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from visavox.core import LipTrack
from visavox.media.reading import read_one
from visavox.media.refusal import naming


def read_track(path: str | os.PathLike[str], lip_indices: Sequence[int] | None = None) -> LipTrack:
    """The track in a file, a frame folder or a video; of 200 chosen landmarks if `lip_indices` lists them."""
    track = read_one(path, LipTrack)
    if lip_indices is None:
        return track
    from visavox.media.tables import with_lip_indices

    with naming(path):
        return with_lip_indices(track, lip_indices)


def write_track(path: str | os.PathLike[str], track: LipTrack) -> None:
    """An .npz under exactly this name."""
    content = io.BytesIO()
    np.savez(content, points=track.points, times=np.asarray(track.times), source=track.source)
    with naming(path):
        Path(path).write_bytes(content.getbuffer())
