"""OpenFace's CSV: 68 landmarks a row, among hundreds of other columns."""

from collections import defaultdict

import numpy as np

from visavox.core import LipTrack
from visavox.core.media import FRAME_RATE
from visavox.media.refusal import RefusalError
from visavox.media.tables import Table

_LANDMARKS = 68
_SHORTEST_PERIOD_S = 0.004  # OpenFace steps by 0.001 when it misreads a video's frame rate
_JUMP_MM, _FASTEST_HEAD_MM_S = 100, 1000


def is_openface(table: Table) -> bool:
    return has_landmarks(table) or {"frame", "success", "confidence"} <= _headings(table)


def has_landmarks(table: Table) -> bool:
    return "x_0" in _headings(table)


def openface_track(table: Table) -> LipTrack:
    names = ("frame", "face_id", "timestamp", "success")
    extras = {name: column for name in names if (column := table.find(name)) is not None}
    values = table.numbers([*_landmark_columns(table), *extras.values()])
    named = dict(zip(extras, values[:, 3 * _LANDMARKS :].T, strict=True))
    frames = named.get("frame", np.full(len(values), np.nan))
    frames = frames if np.isfinite(frames).all() else np.arange(len(values))
    times = _times(named.get("timestamp", np.zeros(len(values))), frames)
    tracked = named.get("success", np.ones(len(values))) > 0
    points, times = values[tracked, : 3 * _LANDMARKS].reshape(-1, _LANDMARKS, 3), times[tracked]
    if "face_id" in named and _several_faces(named["face_id"][tracked], points, times):
        return LipTrack(points[:0], times[:0], "openface", faces=2)
    return LipTrack(points, times, "openface")


def _headings(table: Table) -> set[str]:
    return {cell.lower() for cell in table.header.cells} if table.header else set()


def _landmark_columns(table: Table) -> list[int]:
    """X_0 is in mm and x_0 a pixel. Where the headings were put in one case, those in mm are the ones beside Z."""
    columns = defaultdict(list)
    for column, cell in enumerate(table.header.cells if table.header else ()):
        columns[cell].append(column)
    chosen = []
    for landmark in range(_LANDMARKS):
        names = [f"{axis}_{landmark}" for axis in ("xyz" if "z_0" in columns else "XYZ")]
        if missing := [name for name in names if name not in columns]:
            raise RefusalError(f"OpenFace's output without 3D landmarks (no column {missing[0]}); run it with -3Dfp")
        depth = columns[names[2]][0]
        chosen += [min((abs(column - depth), column) for column in columns[name])[1] for name in names]
    return chosen


def _times(stamps: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The timestamps where they can be believed. Blank, rounded or impossible ones follow the frames' numbers."""
    known = np.isfinite(stamps)
    if not known.any() or not np.ptp(stamps[known]) > _SHORTEST_PERIOD_S * np.ptp(frames[known]) > 0:
        return (frames - frames.min()) / FRAME_RATE  # OpenFace writes zeros for a sequence of pictures
    period = np.ptp(stamps[known]) / np.ptp(frames[known])
    lags = stamps[known] - period * frames[known]
    if 2 * len(np.unique(stamps[known])) < len(np.unique(frames[known])):  # a spreadsheet showed too few decimals
        return period * frames + lags.mean()
    return np.where(known, stamps, period * frames + np.interp(frames, frames[known], lags))


def _several_faces(ids: np.ndarray, points: np.ndarray, times: np.ndarray) -> bool:
    """One face gets a new number whenever it is found again, but not in the same frame, nor far from where it was."""
    renumbered, pauses = np.abs(np.diff(ids)) > 0, np.diff(times)
    jumps = np.linalg.norm(np.diff(points.mean(axis=1), axis=0), axis=1)
    return bool((renumbered & ((pauses <= 0) | (jumps > _JUMP_MM + _FASTEST_HEAD_MM_S * pauses))).any())
