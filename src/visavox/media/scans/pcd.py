"""Point Cloud Library files, through pypcd4 once their header is known to be within the limits."""

import io
import re
import struct

import numpy as np
from pypcd4 import Encoding, MetaData, PointCloud

from visavox.core import Scan
from visavox.media import limits
from visavox.media.formats import HEAD_BYTES
from visavox.media.numerals import parse_rows
from visavox.media.refusal import RefusalError, cut_short, library_reading

_MOST_FIELDS = 4096


def parse_pcd(content: bytes) -> Scan:
    end = re.search(rb"[\r\n]DATA[ \t]+\w+[ \t]*(\r\n|\r|\n)", content[:HEAD_BYTES])
    if end is None:
        raise cut_short("its PCD header never ends")
    with library_reading("PCD"):
        lines = content[: end.end()].decode(errors="replace").replace(",", ".").splitlines()  # of decimal commas
        header = MetaData.parse_header(lines)
        limits.POINTS.check(header.points)
        if not {"x", "y", "z"} <= set(header.fields) or sum(header.count) > _MOST_FIELDS:
            raise RefusalError("it holds no points with x, y and z")
        axes = _text_axes if header.data == Encoding.ASCII else _binary_axes
        return Scan(np.stack(axes(header, content[end.end() :]), axis=1))


def _text_axes(header: MetaData, body: bytes) -> list[np.ndarray]:
    """Not left to pypcd4, which takes exactly one space between numbers and does not count the rows."""
    rows = parse_rows(body).part(0, header.points)
    if len(rows.starts) < header.points:
        raise cut_short(f"it holds {len(rows.starts):,} of its {header.points:,} points")
    return [rows.take(sum(header.count[: header.fields.index(axis)]), 1, "point") for axis in "xyz"]


def _binary_axes(header: MetaData, body: bytes) -> list[np.ndarray]:
    needed = header.points * header.build_dtype().itemsize
    limits.FILE_BYTES.check(needed)
    if header.data != Encoding.BINARY:
        packed, unpacked = struct.unpack_from("<II", body)
        limits.FILE_BYTES.check(unpacked)
        needed = 8 + packed
    if len(body) < needed:
        raise cut_short(f"it holds {len(body):,} of its {needed:,} bytes of points")
    records = PointCloud.from_fileobj(io.BytesIO(header.compose_header().encode() + body)).pc_data  # type: ignore[arg-type]
    return [records[axis] for axis in "xyz"]
