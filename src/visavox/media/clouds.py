"""Delimited text: a cloud (XYZ, CSV), OpenFace's output, or one frame of a folder of landmark frames."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.core import LipTrack, Scan
from visavox.media import limits
from visavox.media.canonical import sensor_of
from visavox.media.folders import checked_frame_files, lip_indices_file
from visavox.media.numerals import as_indices, parse_numbers
from visavox.media.refusal import RefusalError, naming
from visavox.media.tables import Table, is_number, read_table

_OPENFACE_COLUMNS = [f"{axis}_{landmark}" for landmark in range(68) for axis in "XYZ"]
_LONGEST_LINE = 1 << 15  # bytes; OpenFace writes about 8,000
_FRAME_RATE = 30  # a Kinect's, and the default where a track has no times
_AXIS_HEADING = re.compile(r"\W*(?:(?:points?|pos|position|vertex|coord)[\W_]*)?([xyz])(?:[\W_]+(?:m|cm|mm))?\W*")


def read_delimited(path: Path) -> Scan | LipTrack:
    table, lines = _table(path)
    if _is_openface(table):
        limits.FRAMES.check(lines - 1)
        return _openface_track(table)
    if len(table.sample) > 1 and len(table.sample[0].cells) == 1:  # some exporters lead with the number of points
        table = replace(table, sample=table.sample[1:])
    return Scan(table.numbers(_axis_columns(table)))


def holds_coordinates(path: Path) -> bool:
    table, _ = _table(path)
    return _is_openface(table) or bool(_axis_columns(table))


def read_frame_folder(folder: Path) -> LipTrack:
    """Frames are timed by their numbers, so a missing file leaves a gap."""
    files = checked_frame_files(folder)
    frames = [_frame(file) for _, file in files]
    for frame, (_, file) in zip(frames, files, strict=True):
        if len(frame) != len(frames[0]):
            raise RefusalError(f"{file.name} has {len(frame):,} points, and {files[0][1].name} has {len(frames[0]):,}")
    points = np.stack(frames)
    track = LipTrack(points, np.array([number for number, _ in files]) / _FRAME_RATE, sensor_of(points))
    listed = lip_indices_file(folder)
    return with_lip_indices(track, _listed_indices(listed)) if listed and points.shape[1] != 200 else track


def with_lip_indices(track: LipTrack, indices: Sequence[int] | np.ndarray) -> LipTrack:
    """The user's own choice of 200 landmarks, which then stand as the lip lattice."""
    chosen, landmarks = np.asarray(indices), track.points.shape[1]
    if chosen.shape != (200,) or chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= landmarks:
        raise RefusalError(f"the lip indices must be 200 whole numbers from 0 to {landmarks - 1}")
    return replace(track, points=track.points[:, chosen])


def _listed_indices(path: Path) -> np.ndarray:
    with naming(path):
        limits.FILE_BYTES.check(path.stat().st_size)
        text = path.read_text("utf-8-sig", errors="replace")
        return as_indices(parse_numbers(re.sub(r"#.*|[\[\],;]", " ", text).encode()))


def _frame(path: Path) -> np.ndarray:
    with naming(path):
        table, _ = _table(path)
        return table.numbers(_axis_columns(table))


def _table(path: Path) -> tuple[Table, int]:
    """The table and its number of line breaks, which are counted first as that is quick."""
    lines = 0
    with path.open("rb") as file:
        while block := file.read(_LONGEST_LINE):
            breaks = block.count(b"\n") or block.count(b"\r")
            if not breaks and len(block) == _LONGEST_LINE:
                raise RefusalError(f"a line is over {_LONGEST_LINE:,} bytes long; write one point a line")
            limits.POINTS.check((lines := lines + breaks) - 1)
    return read_table(path), lines


def _axis_columns(table: Table) -> list[int]:
    """The columns headed x, y and z; or, with no such headings, the first three."""
    headings = [_AXIS_HEADING.fullmatch(cell.lower()) for cell in table.header.cells] if table.header else []
    axes = [heading and heading[1] for heading in headings]
    if all(axes.count(axis) == 1 for axis in "xyz"):
        return [axes.index(axis) for axis in "xyz"]
    if table.width < 3 or not any(_looks_like_point(line.cells) for line in table.sample):
        raise RefusalError("a table whose rows are not x, y and z")
    if table.width > 3 and (table.header or _counts_rows(table)):
        raise RefusalError(f"it is not clear which of its {table.width} columns are x, y and z; head them so")
    if table.width > 12:
        raise RefusalError(f"a table of {table.width} columns is neither a cloud (x, y, z) nor OpenFace's output")
    return [0, 1, 2]


def _looks_like_point(cells: list[str]) -> bool:
    """One faulty cell is let through, for the table's reader to name."""
    return is_number(cells[0]) and any(map(is_number, cells[1:3]))


def _counts_rows(table: Table) -> bool:
    firsts = [line.cells[0] for line in table.sample]
    return len(firsts) > 3 and any(firsts == [str(start + row) for row in range(len(firsts))] for start in (0, 1))


def _is_openface(table: Table) -> bool:
    return table.header is not None and not {"X_0", "x_0"}.isdisjoint(table.header.cells)


def _openface_track(table: Table) -> LipTrack:
    # Case matters here: x_0 is a pixel, and X_0 is in mm.
    headings = {cell: column for column, cell in enumerate(table.header.cells if table.header else ())}
    if missing := [name for name in _OPENFACE_COLUMNS if name not in headings]:
        raise RefusalError(f"OpenFace's output without 3D landmarks (no column {missing[0]}); run it with -3Dfp")
    extras = {name: column for name in ("success", "timestamp", "face_id") if (column := table.find(name)) is not None}
    values = table.numbers([*(headings[name] for name in _OPENFACE_COLUMNS), *extras.values()])
    named = dict(zip(extras, values[:, len(_OPENFACE_COLUMNS) :].T, strict=True))
    tracked = named.get("success", np.ones(len(values))) > 0
    faces = len(np.unique(named["face_id"][tracked])) if "face_id" in named else 1
    tracked &= faces <= 1
    times = named.get("timestamp", np.zeros(len(values)))
    if not times.any():  # OpenFace writes zeros for a sequence of pictures
        times = np.arange(len(values)) / _FRAME_RATE
    return LipTrack(values[tracked, : len(_OPENFACE_COLUMNS)].reshape(-1, 68, 3), times[tracked], "openface", faces)
