"""A data set as rows of (path, person, session, role), from a CSV manifest or a folder of people."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from visavox import media
from visavox.core import Audio, InputError, Modality, Video
from visavox.core.outputs import holds_report
from visavox.datasets.corpora import expression_of, name_file, stem_of
from visavox.media.tables import Line, Table, column_key, read_table

COLUMNS = ("path", "person", "session", "role")
_REPORT_PARTS = ("cache", "runs", "tables", "figures")


class Role(StrEnum):
    ENROLL = "enroll"
    PROBE = "probe"
    TRAIN = "train"


@dataclass(frozen=True)
class Row:
    path: Path  # absolute
    person: str
    session: str
    role: Role
    extras: Mapping[str, str] = field(default_factory=dict, hash=False)  # further columns, by heading
    line: int = 0  # in the manifest; 0 for a folder
    take: str = ""  # set where each file of a session is a probe of its own
    role_stated: bool = True  # False where the folder protocol chose it


def read_rows(source: str | os.PathLike[str]) -> list[Row]:
    """Every row of a manifest, or every capture in a folder. No capture is opened."""
    path = Path(source)
    return assign_roles(_walk(path)) if path.is_dir() else _read_manifest(path)


def rows_for(source: str | os.PathLike[str], role: Role | str) -> list[Row]:
    """The rows to enrol or to train on: those of that role, or all where no role is stated, as in a folder."""
    rows = [row for row in read_rows(source) if row.role == role or not row.role_stated]
    if not rows:
        raise InputError(source, f"no row has the role {role}")
    return rows


def is_manifest(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a table with a column of paths. Only its first lines are read."""
    try:
        return Path(path).is_file() and read_table(path, headed_by=COLUMNS).find("path") is not None
    except InputError:
        return False


def locate(folder: Path, written: str) -> Path:
    """A listed path, also where Windows wrote its slashes or macOS its accents."""
    forward = written.replace("\\", "/")
    options = [folder / spelling for spelling in (written, forward, unicodedata.normalize("NFD", forward))]
    return next(filter(os.path.exists, options), options[0]).absolute()


def _read_manifest(path: Path) -> list[Row]:
    table = read_table(path, headed_by=COLUMNS)
    columns = {name: column for name in COLUMNS if (column := table.find(name)) is not None}
    headings = table.header.cells if table.header else []
    extras = {name: column for column, name in enumerate(headings) if name and column not in columns.values()}
    # Beside unknown headings, an absent column is more likely misspelt than left out.
    if missing := [name for name in (COLUMNS if extras else COLUMNS[:2]) if name not in columns]:
        line = (table.header or table.sample[0]).number
        raise table.error(line, f"no column is headed {missing[0]!r}; a manifest's header is {','.join(COLUMNS)}")
    rows = [_row(table, line, columns, extras) for line in table.rows()]
    _refuse_lookalikes(table, rows)
    captures = set(media.without_companions(row.path for row in rows))
    rows = [row for row in rows if row.path in captures]
    return rows if "role" in columns else assign_roles(rows)


def _row(table: Table, line: Line, columns: Mapping[str, int], extras: Mapping[str, int]) -> Row:
    cells = {name: line.cells[column] for name, column in columns.items()}
    for name, cell in cells.items():
        if not cell and name != "session":
            raise table.error(line.number, f"the {name} is empty")
        if re.search(r"[\x00-\x1f\x7f-\x9f]", cell):
            raise table.error(line.number, f"the {name} {cell!r} holds a control character")
    role = column_key(cells.get("role", Role.PROBE))
    if role not in (*Role, "enrol"):
        raise table.error(line.number, f"the role is {cells['role']!r}; it must be enroll, probe or train")
    path = locate(table.path.parent, cells["path"])
    further = {name: line.cells[column] for name, column in extras.items()}
    session = cells.get("session") or stem_of(path)
    return Row(path, cells["person"], session, Role.ENROLL if role == "enrol" else Role(role), further, line.number)


def _refuse_lookalikes(table: Table, rows: Sequence[Row]) -> None:
    """Taken as typed, Ada's probes would be a stranger's when ada is enrolled."""
    first: dict[tuple[str, ...], Row] = {}
    for row in rows:
        for column, scope in (("person", ()), ("session", (row.person,))):
            name = getattr(row, column)
            earlier = first.setdefault((*scope, unicodedata.normalize("NFKC", name).casefold().rstrip(".")), row)
            if (other := getattr(earlier, column)) != name:
                raise table.error(
                    row.line, f"the {column} {name!r} is {other!r} on line {earlier.line}; use one spelling"
                )


def _walk(folder: Path) -> list[Row]:
    rows = []
    for path in captures_in(folder.absolute()):
        if naming := name_file(path.relative_to(folder.absolute())):
            person = unicodedata.normalize("NFC", naming.person)
            extras = {"expression": found} if (found := expression_of(path)) else naming.extras
            rows.append(Row(path, person, naming.session, Role.PROBE, extras, take=naming.take))
    if not rows:
        raise InputError(folder, "no captures found; give each person a folder of files, as in ada/scan1.ply")
    return rows


def captures_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every capture at any depth, in natural order. A report is no part of the data."""
    try:
        entries = sorted(folder.iterdir(), key=lambda path: natural_order(path.name))
    except OSError as error:
        raise InputError(folder, error.strerror or str(error)) from error
    passed_over = _REPORT_PARTS if not above and holds_report(folder) else ()
    for path in entries:
        if path.name.startswith((".", "__MACOSX")) or path.name in passed_over:
            continue
        if media.is_media(path):
            yield path
        elif path.is_dir() and path.resolve() not in above and not holds_report(path):  # a link may lead back up
            yield from captures_in(path, above | {folder.resolve()})


def assign_roles(rows: Sequence[Row]) -> list[Row]:
    """Sessions named enrol... are enrolled; so is a person's first of each kind of file, neutral faces first."""
    first: dict[str, dict[str, str]] = defaultdict(dict)
    for row in sorted(rows, key=_enrolment_order):
        first[row.person].setdefault(likely_modality(row.path), row.session)
    enrolled = (row.session in first[row.person].values() or _named_enrolment(row) for row in rows)
    return [
        replace(row, role=Role.ENROLL if chosen else Role.PROBE, role_stated=False)
        for row, chosen in zip(rows, enrolled, strict=True)
    ]


def _enrolment_order(row: Row) -> tuple[bool, bool, list[str | int]]:
    return not _named_enrolment(row), row.extras.get("expression") != "neutral", natural_order(row.session)


def _named_enrolment(row: Row) -> bool:
    return row.session.casefold().startswith("enrol")


def likely_modality(path: Path) -> Modality:
    """A guess from the name, for a file that is not yet read or cannot be."""
    medium = Audio if (named := media.likely_medium(path)) is Video else named
    return next((each for each in Modality if medium in each.declaration.takes), Modality.FACE)


def natural_order(name: str) -> list[str | int]:
    """Sorts take2 before take10."""
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"([0-9]+)", name))]
