"""The formats of the 3D face corpora: FRGC's .abs, Bosphorus's .bnt, and the VRML of BU-3DFE and GavabDB."""

import re

import numpy as np

from visavox.core import Scan
from visavox.media import limits
from visavox.media.formats import bnt_layout
from visavox.media.numerals import count_words, parse_numbers
from visavox.media.refusal import RefusalError, cut_short
from visavox.media.scans.polygons import fan_triangles, joined

_ABS_HEADER = re.compile(rb"\s*(\d{1,9})\s+rows\s+(\d{1,9})\s+columns\s+[^\r\n]*")
_DECIMAL_COMMAS = re.compile(rb"(?<![\d,])(?:-?\d++,\d++[ \t]++){2}-?\d++,\d")
_VRML_REMARK = re.compile(rb'#[^\r\n]*|"[^"\r\n]*"')
_VRML_PART = re.compile(
    rb"\b(?:(?P<shape>IndexedFaceSet|IndexedLineSet|PointSet)\s*\{"
    rb"|(?:(?P<points>Coordinate3?\s*\{\s*point)|coordIndex)\s*\[(?P<numbers>[^\]]*+)(?P<closed>\]?))"
)


def parse_abs(content: bytes) -> Scan:
    header = _ABS_HEADER.match(content)
    if header is None:
        raise RefusalError("its .abs header lacks the counts of rows and columns")
    pixels = int(header[1]) * int(header[2])
    limits.DEPTH_PIXELS.check(pixels)
    values = parse_numbers(content[header.end() :])
    if len(values) < 4 * pixels:
        raise cut_short(f"it holds {len(values):,} of its {4 * pixels:,} numbers")
    if len(values) > 4 * pixels:
        raise RefusalError(f"it holds {len(values):,} numbers, where its rows and columns call for {4 * pixels:,}")
    planes = values.reshape(4, pixels)
    return Scan(planes[1:].T[planes[0] != 0])


def parse_bnt(content: bytes) -> Scan:
    layout = bnt_layout(content)
    if layout is None:
        raise RefusalError("its .bnt header is damaged")
    pixels, background, offset = layout
    limits.DEPTH_PIXELS.check(pixels)
    if len(content) < offset + 5 * 8 * pixels:
        raise cut_short(f"it holds {len(content):,} of its {offset + 5 * 8 * pixels:,} bytes")
    points = np.frombuffer(content, "<f8", 3 * pixels, offset).reshape(3, pixels).T
    with np.errstate(invalid="ignore"):
        return Scan(points[points[:, 2] != background])


def parse_vrml(content: bytes) -> Scan:
    """Every shape's own coordinates. Transform nodes, which these corpora do not use, are not applied."""
    shapes = _vrml_shapes(_VRML_REMARK.sub(b"", content), points_lead=content.startswith(b"#VRML V1"))
    parts = [_vrml_mesh(shape["points"], shape.get("faces", np.empty(0))) for shape in shapes if "points" in shape]
    if not parts:
        raise RefusalError("it holds no points")
    points, triangles = joined(parts)
    return Scan(points, triangles=triangles)


def _vrml_shapes(text: bytes, points_lead: bool) -> list[dict[str, np.ndarray]]:
    """In VRML 1 the points come before the node that joins them; in VRML 2 they lie inside it."""
    shapes: list[dict[str, np.ndarray]] = [{}]
    has_faces = True
    for part in _VRML_PART.finditer(text):
        if part["points" if points_lead else "shape"]:
            shapes.append({})
        if part["shape"]:
            has_faces = part["shape"] == b"IndexedFaceSet"
        elif not part["closed"]:
            raise cut_short("a list of numbers never ends")
        elif part["points"] or has_faces:
            numbers = _vrml_points(part["numbers"]) if part["points"] else part["numbers"].replace(b",", b" ")
            limits.POINTS.check(count_words(numbers) / 3 if part["points"] else 0)
            shapes[-1]["points" if part["points"] else "faces"] = parse_numbers(numbers)
    return shapes


def _vrml_points(text: bytes) -> bytes:
    """Commas count as blanks, unless an exporter that follows the computer's language made them decimal marks."""
    if b"." not in text and _DECIMAL_COMMAS.search(text):
        text = re.sub(rb"(?<![\d,])(\d++),(?=\d)", rb"\1.", text)
    return text.replace(b",", b" ")


def _vrml_mesh(coordinates: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(coordinates) % 3:
        raise RefusalError("its points do not come in threes")
    ends = np.append(np.flatnonzero(faces == -1), len(faces))  # the last face may lack its -1
    return coordinates.reshape(-1, 3), fan_triangles(faces[faces != -1], np.diff(ends, prepend=-1) - 1)
