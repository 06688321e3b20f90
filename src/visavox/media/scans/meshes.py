"""OBJ, OFF and STL. Only the geometry is read: a material or texture that a file names is never opened."""

import re

import numpy as np

from visavox.core import Scan
from visavox.media import limits
from visavox.media.formats import stl_size
from visavox.media.numerals import as_indices, parse_numbers, parse_rows
from visavox.media.refusal import RefusalError, cut_short
from visavox.media.scans.polygons import fan_triangles

_COMMENT = re.compile(rb"#[^\r\n]*")
_OBJ_VERTEX = re.compile(rb"\n[ \t]*v[ \t]([^\n#]*)")
_OBJ_FACE = re.compile(rb"\n[ \t]*f[ \t]([^\n#]*)")
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def parse_obj(content: bytes) -> Scan:
    limits.POINTS.check(content.count(b"\nv "))
    limits.TRIANGLES.check(content.count(b"\nf "))
    text = b"\n" + re.sub(rb"\\\r?\n", b" ", content).replace(b"\r", b"\n")  # a backslash continues a line
    points = parse_rows(b"\n".join(_OBJ_VERTEX.findall(text))).take(0, 3, "vertex").reshape(-1, 3)
    faces = parse_rows(re.sub(rb"/\S*", b"", b"\n".join(_OBJ_FACE.findall(text))))  # vertex/texture/normal
    corners, sizes = as_indices(faces.values), faces.ends - faces.starts
    if (corners < 0).any():  # counted back from the last vertex before the face
        corners = np.where(corners < 0, corners + 1 + np.repeat(_vertices_before_faces(text), sizes), corners)
    return Scan(points, triangles=fan_triangles(corners - 1, sizes))


def _vertices_before_faces(text: bytes) -> np.ndarray:
    faces = [face.start() for face in _OBJ_FACE.finditer(text) if re.search(rb"(?<!\S)[^\s/]", face[1])]
    return np.searchsorted([vertex.start() for vertex in _OBJ_VERTEX.finditer(text)], faces)


def parse_off(content: bytes) -> Scan:
    text = _COMMENT.sub(b"", content)
    header = re.match(rb"\s*[A-Z]*OFF\s*(\d{1,18})[ \t]+(\d{1,18})[^\r\n]*", text)
    if header is None:
        raise RefusalError("its OFF header lacks the counts of vertices and faces; only text OFF is read")
    vertex_count, face_count = int(header[1]), int(header[2])
    limits.POINTS.check(vertex_count)
    limits.TRIANGLES.check(face_count)
    rows = parse_rows(text[header.end() :])
    if len(rows.starts) < vertex_count + face_count:
        raise cut_short(f"it holds {len(rows.starts):,} of its {vertex_count + face_count:,} vertices and faces")
    faces = rows.part(vertex_count, face_count)
    sizes = as_indices(faces.take(0, 1, "face"))
    points = rows.part(0, vertex_count).take(0, 3, "vertex").reshape(-1, 3)
    return Scan(points, triangles=fan_triangles(faces.take(1, sizes, "face"), sizes))


def parse_stl(content: bytes) -> Scan:
    """STL repeats a point for each of its triangles; the copies are merged."""
    is_binary = len(content) == stl_size(content) or b"\0" in content[:84]
    corners = _binary_stl_corners(content) if is_binary else _text_stl_corners(content)
    order = np.lexsort(corners.T)
    ordered = corners[order]
    is_new = np.ones(len(corners), bool)
    with np.errstate(invalid="ignore"):
        is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    indices = np.empty(len(corners), np.int32)
    indices[order] = np.cumsum(is_new) - 1
    return Scan(ordered[is_new], triangles=indices.reshape(-1, 3))


def _binary_stl_corners(content: bytes) -> np.ndarray:
    count, found = int.from_bytes(content[80:84], "little"), (len(content) - 84) // _STL_TRIANGLE.itemsize
    limits.TRIANGLES.check(count)
    if found < count:
        raise cut_short(f"it holds {max(found, 0):,} of its {count:,} triangles")
    return np.frombuffer(content, _STL_TRIANGLE, count, 84)["corners"].reshape(-1, 3)


def _text_stl_corners(content: bytes) -> np.ndarray:
    text = content.lower()
    if text.rfind(b"endsolid") < text.rfind(b"endfacet") or b"endsolid" not in text:
        raise cut_short("its last solid never ends")
    values = parse_numbers(b" ".join(re.findall(rb"[\r\n][ \t]*vertex[ \t]([^\r\n]*)", text)))
    if len(values) % 9:
        raise RefusalError("a facet does not have three corners of three numbers")
    return values.reshape(-1, 3)
