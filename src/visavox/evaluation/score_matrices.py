"""A labelled matrix of scores."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from visavox.evaluation.score_layouts import Layout
from visavox.evaluation.scores import Pairs, Scores, Trait, labelled
from visavox.media.tables import Labels, Table, is_missing, is_number

_SUMMARIES = {"total", "totals", "sum", "mean", "average", "min", "max"}


def read_matrix(layout: Layout) -> Scores:
    """Rows are probes and columns are references; equal names are one person."""
    table = layout.table
    assert table.header
    first, headed, further = _matrix_columns(table, table.header.cells)
    lines, numbers, (rows, *said) = table.columns(headed, [first, *further])
    columns = labelled(table.header.cells[column] for column in headed)
    for line, name in zip(lines, (rows.names[code] for code in rows.codes), strict=True):
        if not name or _is_summary(name, columns):
            raise table.error(line, f"the row {name!r} is a summary: delete it" if name else "the row has no name")
    if summaries := [name for name in columns.names if _is_summary(name, rows)]:
        raise table.error(table.header.number, f"the column {summaries[0]!r} is a summary: delete it")
    if not set(map(loosely, rows.names)) & set(map(loosely, columns.names)):
        raise table.error(table.header.number, "read as a matrix, but no row starts with the name of a column")
    # A repeated name is another capture of that person.
    captures = _numbered(rows), _numbered(columns)
    probes, probe_people = (Labels(np.repeat(each.codes, len(headed)), each.names) for each in (captures[0], rows))
    references, people = (Labels(np.tile(each.codes, len(lines)), each.names) for each in (captures[1], columns))
    pairs = Pairs.of(probes, probe_people, references, people)
    traits = {
        table.header.cells[column]: Trait.of(Labels(np.repeat(each.codes, len(headed)), each.names), None)
        for column, each in zip(further, said, strict=True)
    }
    return Scores(table.path.stem, numbers.ravel(), pairs.same_person(), pairs, traits=traits)


def _matrix_columns(table: Table, headings: Sequence[str]) -> tuple[int, list[int], list[int]]:
    """The column of the rows' names, the columns of scores, and those that say more about each row."""
    cells = [{"".join(line.cells[i : i + 1]) for line in table.sample} - {""} for i in range(len(headings))]
    filled = [column for column, found in enumerate(cells) if found]
    words = [column for column in filled if not any(is_number(cell) or is_missing(cell) for cell in cells[column])]
    first = max([filled[0], *words], key=lambda column: len(cells[column].intersection(headings)))
    named = [column for column, name in enumerate(headings) if name and column != first and column >= filled[0]]
    further = [c for c in named if (c in words or headings[c].casefold() == "age") and headings[c] not in cells[first]]
    return first, [column for column in named if column not in further], further


def _is_summary(name: str, other_side: Labels) -> bool:
    return name.casefold().rstrip(":") in _SUMMARIES and name not in other_side.names


def _numbered(labels: Labels) -> Labels:
    turns: dict[int, int] = defaultdict(int)
    names = []
    for code in labels.codes.tolist():
        turns[code] += 1
        names.append(labels.names[code] + (f" ({turns[code]})" if turns[code] > 1 else ""))
    return labelled(names)


def loosely(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".").lstrip("0")
