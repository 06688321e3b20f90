"""Lip tracks from files."""

import os

import numpy as np

from visavox.core import LipTrack
from visavox.media.refusal import library_reading, naming
from visavox.media.samples import canonical_track


def read_track(path: str | os.PathLike[str]) -> LipTrack:
    with naming(path), library_reading("NPZ"), np.load(path) as arrays:
        return canonical_track(LipTrack(arrays["points"], arrays.get("times"), str(arrays.get("source", "unmarked"))))
