"""PLY, as text or binary. It is on the query path, which cannot afford to import a mesh library."""

import re
from array import array
from dataclasses import dataclass, field
from struct import Struct

import numpy as np

from visavox.core import Scan
from visavox.media import limits
from visavox.media.numerals import as_indices, parse_numbers
from visavox.media.polygons import fan_triangles
from visavox.media.refusal import RefusalError, cut_short, excerpt

_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{f"{sign}int{bits}": f"{sign or 'i'}{bits // 8}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{"float": "f4", "double": "f8", "float16": "f2", "float32": "f4", "float64": "f8"},
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_LONGEST_HEADER = 1 << 16


@dataclass(frozen=True)
class _Property:
    name: str
    dtype: np.dtype
    length_dtype: np.dtype | None  # of the count that leads a list


@dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)


_Column = tuple[np.ndarray, np.ndarray]  # every row's values end to end, and how many each row has


def parse_ply(content: bytes) -> Scan:
    end = re.search(rb"^end_header[ \t]*(\r?\n|\Z)", content[:_LONGEST_HEADER], re.MULTILINE)
    if end is None:
        raise cut_short("its PLY header never ends")
    encoding, elements = _parse_header(content[: end.start()].decode(errors="replace"))
    # Text becomes float64 bytes, so that one reader walks both encodings.
    body = (
        parse_numbers(content[end.end() :]).data.cast("B") if encoding == "ascii" else memoryview(content)[end.end() :]
    )
    columns: dict[tuple[str, str], _Column] = {}
    for element in elements:
        found, size = _read_element(body, element)
        columns |= {(element.name, p.name): column for p, column in zip(element.properties, found, strict=False)}
        body = body[size:]
    return _assemble(columns)


def _parse_header(header: str) -> tuple[str, list[_Element]]:
    """The encoding, and the elements as far as the last that a scan needs."""
    encoding, elements = "", []
    for line in header.lower().splitlines():
        match line.split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                encoding = name
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                (limits.POINTS if name == "vertex" else limits.TRIANGLES).check(int(count))
                elements.append(_Element(name, int(count)))
            case ["property", kind, name] if elements and encoding and kind in _TYPES:
                elements[-1].properties.append(_Property(name, _dtype(kind, encoding), None))
            case ["property", "list", length, kind, name] if elements and encoding and {length, kind} <= _TYPES.keys():
                elements[-1].properties.append(_Property(name, _dtype(kind, encoding), _dtype(length, encoding)))
            case ["format" | "element" | "property", *_]:
                raise RefusalError(f"its PLY header has a faulty line: '{excerpt(line, 60)}'")
    while elements and elements[-1].name not in ("vertex", "face"):
        elements.pop()
    return encoding, elements


def _dtype(kind: str, encoding: str) -> np.dtype:
    return np.dtype(np.float64 if encoding == "ascii" else _BYTE_ORDERS[encoding] + _TYPES[kind])


def _read_element(body: memoryview, element: _Element) -> tuple[list[_Column], int]:
    """An element's columns and its size in bytes. Rows that are all shaped like the first are read in one step."""
    if element.count == 0 or not element.properties:
        return [], 0
    starts, lengths, row_size = _walk_rows(body, element, 1)
    if element.count * row_size <= len(body):
        rows = np.frombuffer(body, np.uint8, element.count * row_size).reshape(element.count, row_size)
        columns = _regular_columns(rows, element, starts[0], lengths[0])
        if columns is not None:
            return columns, rows.size
    if all(p.length_dtype is None for p in element.properties):
        raise _missing_rows(element, len(body) // row_size)
    starts, lengths, size = _walk_rows(body, element, element.count)
    return [_gather(body, p.dtype, starts[:, i], lengths[:, i]) for i, p in enumerate(element.properties)], size


def _regular_columns(
    rows: np.ndarray, element: _Element, starts: np.ndarray, lengths: np.ndarray
) -> list[_Column] | None:
    columns = []
    for p, start, length in zip(element.properties, starts, lengths, strict=True):
        if p.length_dtype and (rows[:, start - p.length_dtype.itemsize : start].view(p.length_dtype) != length).any():
            return None
        values = rows[:, start : start + length * p.dtype.itemsize].view(p.dtype)
        columns.append((values.reshape(-1), np.broadcast_to(length, len(rows))))
    return columns


def _walk_rows(body: memoryview, element: _Element, count: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Where each property starts (count, properties), how many values it has, and where the rows end."""
    spans = array("q")
    readers = [
        p.length_dtype and Struct(p.length_dtype.str[0].strip("|") + p.length_dtype.char) for p in element.properties
    ]
    offset = 0
    for row in range(count):
        for p, reader in zip(element.properties, readers, strict=True):
            length = 1
            if reader and (offset := offset + reader.size) <= len(body):
                (length,) = reader.unpack_from(body, offset - reader.size)
                if not 0 <= length < 2**31:
                    raise RefusalError(f"{element.name} {row + 1:,} has a list of length {length}")
            spans.extend((offset, int(length)))
            offset += int(length) * p.dtype.itemsize
        if offset > len(body):
            raise _missing_rows(element, row)
    table = np.frombuffer(spans, np.int64).reshape(count, -1, 2)
    return table[..., 0], table[..., 1], offset


def _gather(body: memoryview, dtype: np.dtype, starts: np.ndarray, lengths: np.ndarray) -> _Column:
    at_every_byte = np.ndarray(max(len(body) - dtype.itemsize + 1, 0), dtype, body, strides=1)
    within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return at_every_byte[np.repeat(starts, lengths) + within * dtype.itemsize], lengths


def _missing_rows(element: _Element, found: int) -> RefusalError:
    return cut_short(f"it holds {found:,} of its {element.count:,} {excerpt(element.name)} rows")


def _assemble(columns: dict[tuple[str, str], _Column]) -> Scan:
    if not any(element == "vertex" for element, _ in columns):
        raise RefusalError("it holds no points")
    axes = [columns.get(("vertex", axis)) for axis in "xyz"]
    coordinates = [axis[0] for axis in axes if axis and (axis[1] == 1).all()]
    if len(coordinates) < 3:
        raise RefusalError("its vertices have no x, y and z")
    polygons = columns.get(("face", "vertex_indices")) or columns.get(("face", "vertex_index"))
    with np.errstate(invalid="ignore"):
        points = np.stack(coordinates, axis=1, dtype=np.float64)
    return Scan(points, triangles=fan_triangles(as_indices(polygons[0]), polygons[1]) if polygons else None)
