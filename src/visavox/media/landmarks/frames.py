"""A track as a folder of frame_NNN.csv files, one landmark a row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.core import LipTrack
from visavox.core.media import FRAME_RATE, LATTICE_LANDMARKS
from visavox.media import limits
from visavox.media.companions import lip_indices_file
from visavox.media.formats import checked_frame_files
from visavox.media.landmarks.canonical import sensor_of
from visavox.media.numerals import as_indices, parse_numbers
from visavox.media.refusal import RefusalError, naming
from visavox.media.scans.clouds import points_in, read_coordinate_table


def read_frame_folder(folder: Path) -> LipTrack:
    """Frames are timed by their numbers, so a missing file leaves a gap."""
    files = checked_frame_files(folder)
    frames = [_frame(file) for _, file in files]
    for frame, (_, file) in zip(frames, files, strict=True):
        if len(frame) != len(frames[0]):
            raise RefusalError(f"{file.name} has {len(frame):,} points, and {files[0][1].name} has {len(frames[0]):,}")
    points = np.stack(frames)
    track = LipTrack(points, np.array([number for number, _ in files]) / FRAME_RATE, sensor_of(points))
    listed = points.shape[1] != LATTICE_LANDMARKS and lip_indices_file(folder)
    return with_lip_indices(track, _listed_indices(listed)) if listed else track


def with_lip_indices(track: LipTrack, indices: Sequence[int] | np.ndarray) -> LipTrack:
    """The user's own choice of 200 landmarks, which then stand as the lip lattice."""
    chosen, landmarks = np.asarray(indices), track.points.shape[1]
    if (
        chosen.shape != (LATTICE_LANDMARKS,)
        or chosen.dtype.kind not in "iu"
        or chosen.min() < 0
        or chosen.max() >= landmarks
    ):
        raise RefusalError(f"the lip indices must be {LATTICE_LANDMARKS} whole numbers from 0 to {landmarks - 1}")
    return replace(track, points=track.points[:, chosen])


def _listed_indices(path: Path) -> np.ndarray:
    with naming(path):
        limits.FILE_BYTES.check(path.stat().st_size)
        text = path.read_text("utf-8-sig", errors="replace")
        return as_indices(parse_numbers(re.sub(r"#.*|[\[\],;]", " ", text).encode()))


def _frame(path: Path) -> np.ndarray:
    with naming(path):
        return points_in(read_coordinate_table(path)[0])
