"""PLY, as text or binary. It is on the query path, which cannot afford to import a mesh library."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from struct import Struct

import numpy as np

from visavox.core import Scan
from visavox.media import limits
from visavox.media.numerals import Rows, as_indices, parse_rows, ranges
from visavox.media.refusal import RefusalError, cut_short, excerpt
from visavox.media.scans.polygons import fan_triangles

_TYPES = {  # codes that NumPy and `struct` share
    **{"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"},
    **{"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "int64": "q"},
    **{"uint64": "Q", "float16": "e", "float32": "f", "float64": "d"},
}
_WANTED = {("vertex", "x"), ("vertex", "y"), ("vertex", "z"), ("face", "vertex_indices"), ("face", "vertex_index")}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_LONGEST_HEADER = 1 << 16


@dataclass(frozen=True)
class _Property:
    name: str
    dtype: np.dtype
    counter: Struct | None  # reads the count that leads a list


@dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)


_Column = tuple[np.ndarray, np.ndarray]  # every row's values end to end, and how many each row has


def parse_ply(content: bytes) -> Scan:
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n|\Z)", content[:_LONGEST_HEADER])
    if end is None:
        raise cut_short("its PLY header never ends")
    encoding, elements = _parse_header(content[: end.start()].decode(errors="replace"))
    if encoding == "ascii":
        found = _text_columns(parse_rows(content[end.end() :]), elements)
    else:
        found = _binary_columns(memoryview(content)[end.end() :], elements)
    names = [(element.name, p.name) for element in elements for p in element.properties]
    return _assemble({name: column for name, column in zip(names, found, strict=True) if name in _WANTED})


def _parse_header(header: str) -> tuple[str, list[_Element]]:
    """The encoding, and the elements that have rows, as far as the last that a scan needs."""
    encoding, elements = "", []
    for line in header.lower().splitlines():
        match line.split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                encoding, order = name, _BYTE_ORDERS[name]
            case ["element", name, count] if encoding and re.fullmatch("[0-9]{1,18}", count):
                (limits.POINTS if name == "vertex" else limits.TRIANGLES).check(int(count))
                elements.append(_Element(name, int(count)))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_Property(name, np.dtype(order + _TYPES[kind]), None))
            case ["property", "list", length, kind, name] if elements and {length, kind} <= _TYPES.keys():
                counter = Struct(order + _TYPES[length])
                elements[-1].properties.append(_Property(name, np.dtype(order + _TYPES[kind]), counter))
            case ["format" | "element" | "property", *_]:
                raise RefusalError(f"its PLY header has a faulty line: '{excerpt(line, 60)}'")
    if len({element.name for element in elements}) < len(elements):
        raise RefusalError("its PLY header names one element twice")
    while elements and elements[-1].name not in ("vertex", "face"):
        elements.pop()
    return encoding, [element for element in elements if element.count and element.properties]


def _text_columns(lines: Rows, elements: list[_Element]) -> Iterator[_Column]:
    for element in elements:
        rows, lines = lines.part(0, element.count), lines.part(element.count, len(lines.starts))
        if len(rows.starts) < element.count:
            raise _missing_rows(element, len(rows.starts))
        offsets, what = np.zeros(element.count, np.int64), excerpt(element.name)
        for p in element.properties:
            lengths = as_indices(rows.take(offsets, 1, what)) if p.counter else np.broadcast_to(1, element.count)
            offsets += p.counter is not None
            yield rows.take(offsets, lengths, what), lengths
            offsets += lengths


def _binary_columns(body: memoryview, elements: list[_Element]) -> Iterator[_Column]:
    for element in elements:
        columns, size = _regular_rows(body, element) or _ragged_rows(body, element)
        body = body[size:]
        yield from columns


def _regular_rows(body: memoryview, element: _Element) -> tuple[list[_Column], int] | None:
    """An element's columns and its size in bytes, in one step; None unless every row is shaped like the first."""
    (starts,), (lengths,), row_size = _walk_rows(body, element, 1)
    if element.count * row_size > len(body):
        if not any(p.counter for p in element.properties):
            raise _missing_rows(element, len(body) // row_size)
        return None
    rows = np.frombuffer(body, np.uint8, element.count * row_size).reshape(element.count, row_size)
    columns = []
    for p, start, length in zip(element.properties, starts, lengths, strict=True):
        if p.counter and ((counts := rows[:, start - p.counter.size : start]) != counts[0]).any():
            return None
        values = rows[:, start : start + length * p.dtype.itemsize].view(p.dtype)
        columns.append((values.reshape(-1), np.broadcast_to(length, element.count)))
    return columns, rows.size


def _ragged_rows(body: memoryview, element: _Element) -> tuple[list[_Column], int]:
    limits.NUMBERS.check(element.count * len(element.properties))
    starts, lengths, size = _walk_rows(body, element, element.count)
    columns = []
    for p, start, length in zip(element.properties, starts.T, lengths.T, strict=True):
        at_every_byte = np.ndarray(max(size - p.dtype.itemsize + 1, 0), p.dtype, body, strides=1)
        columns.append((at_every_byte[ranges(start, length, p.dtype.itemsize)], length))
    return columns, size


def _walk_rows(body: memoryview, element: _Element, count: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The offsets of the values (count, properties), how many lie at each, and the offset past the last row."""
    spans, offset = array("q"), 0
    for row in range(count):
        for p in element.properties:
            length = 1
            if p.counter and (offset := offset + p.counter.size) <= len(body):
                (length,) = p.counter.unpack_from(body, offset - p.counter.size)
                if not 0 <= length < 2**31:
                    raise RefusalError(f"{excerpt(element.name)} {row + 1:,} has a list of length {length}")
            spans.extend((offset, int(length)))
            offset += int(length) * p.dtype.itemsize
        if offset > len(body):
            raise _missing_rows(element, row)
    table = np.frombuffer(spans, np.int64).reshape(count, -1, 2)
    return table[..., 0], table[..., 1], offset


def _missing_rows(element: _Element, found: int) -> RefusalError:
    return cut_short(f"it holds {found:,} of its {element.count:,} {excerpt(element.name)} rows")


def _assemble(columns: dict[tuple[str, str], _Column]) -> Scan:
    axes = [columns.get(("vertex", axis)) for axis in "xyz"]
    coordinates = [axis[0] for axis in axes if axis and (axis[1] == 1).all()]
    if len(coordinates) < 3:
        raise RefusalError("it holds no points with x, y and z")
    polygons = columns.get(("face", "vertex_indices")) or columns.get(("face", "vertex_index"))
    with np.errstate(invalid="ignore"):
        points = np.stack(coordinates, axis=1, dtype=np.float64)
    return Scan(points, triangles=fan_triangles(*polygons) if polygons else None)
