"""Tables of text and quantities, and their CSV, in which users' text stays text."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from visavox.core.spreadsheets import guard
from visavox.scoring.intervals import Difference
from visavox.scoring.metrics import Rate

_NO_VALUE = "\N{EN DASH}"


@dataclass(frozen=True)
class Quantity:
    """A number as people read it, and at full precision for CSV."""

    value: float | None
    text: str
    detail: str = ""  # in small print
    parts: Mapping[str, float] = field(default_factory=dict)  # further CSV columns
    strong: bool = False


Cell = str | int | Quantity


def percent(
    value: Rate | float | None, interval: Sequence[float] | None = None, *, detail: str = "", strong: bool = False
) -> Quantity:
    """A fraction as a percentage. A `Rate` shows its counts."""
    fraction = value.value if isinstance(value, Rate) else value
    if fraction is None or math.isnan(fraction):
        return Quantity(None, _NO_VALUE)
    details, parts = [detail] if detail else [], dict[str, float]()
    if isinstance(value, Rate):
        details.append(f"{value.count:,}/{value.total:,}")
        parts |= {"count": value.count, "total": value.total}
    if interval:
        details.append(interval_text(interval))
        parts |= {"low": interval[0], "high": interval[1]}
    return Quantity(fraction, percent_text(fraction), " ".join(details), parts, strong)


def points(gap: Difference | None) -> Quantity:
    """A difference of rates, in percentage points; strong where its interval excludes zero."""
    if gap is None:
        return Quantity(None, _NO_VALUE)
    parts = {"low": gap.interval[0], "high": gap.interval[1], "first": gap.first, "second": gap.second}
    return Quantity(gap.difference, f"{100 * gap.difference:+.2f}", interval_text(gap.interval), parts, bool(gap.sign))


def interval_text(interval: Sequence[float]) -> str:
    digits = 2 if min(abs(end) or 1 for end in interval) < 0.01 else 1
    return f"[{100 * interval[0]:.{digits}f}, {100 * interval[1]:.{digits}f}]"


def percent_text(fraction: float) -> str:
    """Never rounds a rare event to none."""
    return f"{100 * fraction:.1g}%" if 0 < fraction < 5e-5 else f"{fraction:.2%}"


def number(value: float | None, form: str = ".3f") -> Quantity:
    return Quantity(None, _NO_VALUE) if value is None or math.isnan(value) else Quantity(value, format(value, form))


@dataclass(frozen=True)
class Table:
    name: str  # the stem of its files: the program's choice, never the user's
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    most_shown: int = 60  # rows on the page; the CSV has them all

    @property
    def numeric(self) -> list[bool]:
        return [any(not isinstance(row[column], str) for row in self.rows) for column in range(len(self.headings))]

    @property
    def shown(self) -> list[list[Quantity]]:
        return [[_as_quantity(cell) for cell in row] for row in self.rows]

    def to_csv(self) -> str:
        """Percentages are fractions here; counts and intervals get columns of their own."""
        columns: list[list[object]] = []
        for index, heading in enumerate(self.headings):
            cells = [row[index] for row in self.rows]
            columns.append([guard(heading), *map(_csv_value, cells)])
            parts = [_as_quantity(cell).parts for cell in cells]
            for part in dict.fromkeys(name for each in parts for name in each):
                columns.append([guard(f"{heading}: {part}"), *(each.get(part) for each in parts)])
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
        return text.getvalue()


def _as_quantity(cell: Cell) -> Quantity:
    if isinstance(cell, Quantity):
        return cell
    return Quantity(None, cell) if isinstance(cell, str) else Quantity(cell, f"{cell:,}")


def _csv_value(cell: Cell) -> object:
    return guard(cell) if isinstance(cell, str) else _as_quantity(cell).value
