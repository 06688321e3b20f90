"""Points as delimited text: XYZ and CSV."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.media import limits
from visavox.media.refusal import RefusalError
from visavox.media.tables import Table, is_number, read_table

_LONGEST_LINE = 1 << 15  # bytes; OpenFace writes about 8,000
_AXIS_HEADING = re.compile(r"\W*(?:(?:points?|pos|position|vertex|coord)[\W_]*)?([xyz])(?:[\W_]+(?:m|cm|mm))?\W*")


def read_coordinate_table(path: Path) -> tuple[Table, int]:
    """The table and its number of line breaks, which are counted first as that is quick."""
    lines = 0
    with path.open("rb") as file:
        while block := file.read(_LONGEST_LINE):
            breaks = block.count(b"\n") or block.count(b"\r")
            if not breaks and len(block) == _LONGEST_LINE:
                raise RefusalError(f"a line is over {_LONGEST_LINE:,} bytes long; write one point a line")
            limits.POINTS.check((lines := lines + breaks) - 1)
    table = read_table(path)
    if _splits_its_decimals(table):
        raise RefusalError("commas both split its cells and mark its decimals; save it again with decimal points")
    if len(table.sample) > 1 and len(table.sample[0].cells) == 1:  # some exporters lead with the number of points
        table = replace(table, sample=table.sample[1:])
    return table, lines


def points_in(table: Table) -> np.ndarray:
    return table.numbers(axis_columns(table))


def _splits_its_decimals(table: Table) -> bool:
    """Rows of whole numbers that outrun their header, or in which one begins with a zero, as only decimals do."""
    cells = [cell for line in table.sample for cell in line.cells if cell]
    if table.separator != "," or table.header or not all(re.fullmatch(r"-?\d+(?:[eE][-+]?\d+)?", c) for c in cells):
        return False
    outrun = bool(table.titles) and table.width > sum(map(bool, table.titles[-1].cells)) >= max(3, table.width / 2)
    return outrun or (table.width > 3 and any(re.match(r"0\d", c) for line in table.sample for c in line.cells[1:]))


def axis_columns(table: Table) -> list[int]:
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
