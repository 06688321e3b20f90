"""The one reader of delimited text, as programs, spreadsheets and people save it."""

import csv
import math
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from visavox.core import InputError

HEAD_LINES = 60  # the layout is settled on these, so a title and the header must lie within them
_HEAD_LINE_CHARACTERS = 1 << 21
_BLOCK_CHARACTERS = 1 << 20
_NUMBER = re.compile(r"[+-]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}


class Line(NamedTuple):
    number: int  # from 1, as an editor counts
    cells: list[str]


class Labels(NamedTuple):
    """A column of text: row i holds `names[codes[i]]`. Names come in order of first appearance."""

    codes: np.ndarray  # (rows,) int32
    names: list[str]


class Columns(NamedTuple):
    lines: np.ndarray  # (rows,) line numbers
    numbers: np.ndarray  # (rows, numeric columns) float64; NaN where a cell is empty, "NA" or "nan"
    labels: list[Labels]


@dataclass(frozen=True)
class Table:
    """A file's layout and first rows. The rest is read on demand, in memory linear in what is asked for."""

    path: Path
    separator: str  # " " stands for any run of blanks
    titles: list[Line]  # the rows above the header or the data
    header: Line | None
    sample: list[Line]  # the first rows of data, at least one
    width: int
    decimal_comma: bool

    def find(self, *names: str) -> int | None:
        """The column headed by the first of these names that is there, whatever its case and punctuation."""
        keys = [column_key(cell) for cell in self.header.cells] if self.header else []
        for key in map(column_key, names):
            if self.header and keys.count(key) > 1:
                raise self.error(self.header.number, f"two columns are headed {self.header.cells[keys.index(key)]!r}")
            if key in keys:
                return keys.index(key)
        return None

    def error(self, line: int, cause: str) -> InputError:
        return InputError(self.path, f"line {line}: {cause}")

    def rows(self) -> Iterator[Line]:
        """Every row of data, padded to the table's width."""
        with self._body() as file:
            for line in _split(file, self.separator, self.sample[0].number):
                self._check_width(line, needed=0)
                yield Line(line.number, (line.cells + [""] * self.width)[: self.width])

    def numbers(self, columns: Sequence[int] | None = None) -> np.ndarray:
        """(rows, columns) float64, of every column by default."""
        return self.columns(range(self.width) if columns is None else columns).numbers

    def columns(self, numeric: Sequence[int], text: Sequence[int] = ()) -> Columns:
        """Whole columns, read a block at a time."""
        codebooks: list[dict[str, int]] = [defaultdict(count().__next__) for _ in text]
        lines, numbers, codes = [], [], []
        for first, block in self._blocks():
            parsed = self._parse_plain(first, block, numeric, text) or self._parse(first, block, numeric, text)
            lines.append(parsed[0])
            numbers.append(parsed[1])
            pairs = zip(codebooks, parsed[2], strict=True)
            codes.append([np.fromiter(map(book.__getitem__, cells), np.int32, len(cells)) for book, cells in pairs])
        labels = [_labels(np.concatenate([block[i] for block in codes]), book) for i, book in enumerate(codebooks)]
        return Columns(np.concatenate(lines), np.concatenate(numbers), labels)

    def number(self, line: int, cell: str) -> float:
        if is_missing(cell):
            return math.nan
        if not is_number(cell):
            raise self.error(line, f"{cell[:40]!r} is not a number")
        if ("." if self.decimal_comma else ",") in cell:
            raise self.error(line, f"{cell!r} is ambiguous: write decimals with a point, and no thousands separator")
        return to_number(cell)

    @contextmanager
    def _body(self) -> Iterator[TextIO]:
        with _opened(self.path) as file:
            for _ in range(self.sample[0].number - 1):
                file.readline()
            yield file

    def _blocks(self) -> Iterator[tuple[int, str]]:
        first = self.sample[0].number
        with self._body() as file:
            while block := file.read(_BLOCK_CHARACTERS) + file.readline():
                yield first, block
                first += block.count("\n")

    def _parse_plain(
        self, first: int, block: str, numeric: Sequence[int], text: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, list[list[str]]] | None:
        """NumPy's parser, ten times faster than ours; None for a block that needs a closer look."""
        if self.decimal_comma or "#" in block or not block.strip():
            return None
        lines, wanted = block.removesuffix("\n").split("\n"), set(numeric)
        fields = [(str(column), "f8" if column in wanted else "O") for column in range(self.width)]
        try:
            rows = np.loadtxt(lines, fields, None, self.separator.strip(" ") or None, quotechar='"', ndmin=1)
        except ValueError:
            return None
        if len(rows) != len(lines) or not numeric:
            return None
        numbers = np.stack([rows[str(column)] for column in numeric], axis=1)
        return np.arange(first, first + len(rows), dtype=np.int32), numbers, [rows[str(c)].tolist() for c in text]

    def _parse(
        self, first: int, block: str, numeric: Sequence[int], text: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, list[list[str]]]:
        lines = list(_split((line + "\n" for line in block.split("\n")), self.separator, first))
        needed = max([*numeric, *text]) + 1
        for line in lines:
            self._check_width(line, needed)
        numbers = [self.number(line.number, line.cells[column]) for line in lines for column in numeric]
        return (
            np.array([line.number for line in lines], np.int32),
            np.reshape(numbers, (len(lines), len(numeric))),
            [[line.cells[column] for line in lines] for column in text],
        )

    def _check_width(self, line: Line, needed: int) -> None:
        if any(line.cells[self.width :]) or len(line.cells) < needed:
            raise self.error(line.number, f"{_filled_width(line)} columns, where the table has {self.width}")


def read_table(path: str | os.PathLike[str], headed_by: Sequence[str] = ()) -> Table:
    """A UTF-8 table split by tabs, semicolons, commas, bars or blanks. Titles, comments and empty rows are skipped.

    The header is the first row that holds any name in `headed_by`, or else a full row of words above the numbers.
    """
    path = Path(path)
    with _opened(path) as file:
        head = list(islice(iter(lambda: file.readline(_HEAD_LINE_CHARACTERS), ""), HEAD_LINES))
        separator = _separator(head)
        lines = list(_split(head, separator, 1))
    if not lines:
        raise InputError(path, "the file holds no rows")
    header, sample = _named_header(lines, headed_by) or _header_above_numbers(lines)
    if not sample:
        raise InputError(path, "the file holds a header and no rows")
    width = _filled_width(header) if header else _usual_width(sample)
    if header and _usual_width(sample) == width + 1 and not headed_by:  # R leaves out the heading of its row names
        header, width = Line(header.number, ["", *header.cells]), width + 1
    titles = [line for line in lines if line.number < (header or sample[0]).number]
    return Table(path, separator, titles, header, sample, width, _has_decimal_commas(sample, separator))


def column_key(name: str) -> str:
    """A heading without its case, blanks and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_plain(cell)) is not None


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def to_number(cell: str) -> float:
    """Of a cell that `is_number`; a comma is a decimal mark."""
    return float(_plain(cell).replace(",", "."))


def _plain(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")


def _clean(cell: str) -> str:
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _labels(codes: np.ndarray, spellings: Iterable[str]) -> Labels:
    """Spellings that differ only by outer blanks or the encoding of accents become one name."""
    names: dict[str, int] = {}
    merged = np.array([names.setdefault(_clean(spelling), len(names)) for spelling in spellings], np.int32)
    return Labels(merged[codes], list(names))


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(path, 'not UTF-8 text: save it again as "CSV UTF-8"') from error
    except csv.Error as error:
        raise InputError(path, f"not a table of text: {error}") from error
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def _split(text: Iterable[str], separator: str, first: int) -> Iterator[Line]:
    """The rows that hold something."""
    if separator == " ":
        text = (" ".join(line.split()).rstrip(",;| ") for line in text)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    number = first
    for row in reader:
        cells = [_clean(cell) for cell in row]
        if any(cells) and cells[0] != "#" and not cells[0].startswith(("# ", "```")):
            yield Line(number, cells)
        number = first + reader.line_num


def _filled_width(line: Line) -> int:
    return max(column for column, cell in enumerate(line.cells) if cell) + 1


def _usual_width(lines: Sequence[Line]) -> int:
    widths = Counter(map(_filled_width, lines))
    return max(widths, key=lambda width: (widths[width], width))


def _separator(head: Sequence[str]) -> str:
    """The first candidate that splits most of the later lines, which are past any title."""
    filled = [line.strip() for line in head if line.strip()]
    later = filled[len(filled) // 2 :]
    if all(len(line.split()) > 2 for line in later):  # then a separator that only ends the lines is not one
        later = [line.rstrip(",;| ") for line in later]
    # In "1 0,25" the comma is a decimal mark.
    decimal_only = all(len(words := line.split()) > 1 and _commas_are_decimal(words) for line in later)
    for separator in "\t;|" if decimal_only else "\t;,|":
        splitting = sum(separator in re.sub(r'"[^"]*"', "", line) for line in later)
        if 2 * splitting > len(later):
            return separator
    return " "


def _commas_are_decimal(words: Sequence[str]) -> bool:
    return all(is_number(word) and word[0] != "," != word[-1] for word in words if "," in word)


def _named_header(lines: list[Line], names: Sequence[str]) -> tuple[Line, list[Line]] | None:
    keys = set(map(column_key, names))
    hits = [len(keys.intersection(map(column_key, line.cells))) if keys else 0 for line in lines]
    best = hits.index(max(hits))  # a title may hold one of the names too
    return (lines[best], lines[best + 1 :]) if hits[best] else None


def _header_above_numbers(lines: list[Line]) -> tuple[Line | None, list[Line]]:
    """Data starts at the first row with a number where the later rows have theirs; rows of words alone are all data."""
    later = lines[len(lines) // 2 :]
    tally = Counter(column for line in later for column, cell in enumerate(line.cells) if is_number(cell))
    numeric = [column for column, rows in tally.items() if 2 * rows > len(later)]
    for start, line in enumerate(lines):
        cells = [line.cells[column] for column in numeric if column < len(line.cells)]
        if any(is_number(cell) or (cell and is_missing(cell)) for cell in cells):
            above = lines[start - 1] if start else None
            full = above and sum(map(bool, above.cells)) >= sum(map(bool, line.cells)) - 1
            return (above if above and full and _fits(above, _usual_width(later)) else None), lines[start:]
    return None, lines


def _fits(header: Line, width: int) -> bool:
    return _filled_width(header) == width or _filled_width(header) == width - 1 > 1


def _has_decimal_commas(sample: Sequence[Line], separator: str) -> bool:
    """A spreadsheet splits by semicolons because its decimals have commas. Elsewhere, 1,234 alone settles nothing."""
    cells = (cell for line in sample for cell in line.cells if "," in cell and is_number(cell))
    return any(separator == ";" or not _THOUSANDS.fullmatch(cell) for cell in cells)
