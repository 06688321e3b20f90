"""Lip tracks to files."""

import io
import os
from pathlib import Path

import numpy as np

from visavox.core import LipTrack
from visavox.media.refusal import naming


def write_track(path: str | os.PathLike[str], track: LipTrack) -> None:
    """An .npz under exactly this name."""
    content = io.BytesIO()
    np.savez(content, points=track.points, times=np.asarray(track.times), source=track.source)
    with naming(path):
        Path(path).write_bytes(content.getbuffer())
