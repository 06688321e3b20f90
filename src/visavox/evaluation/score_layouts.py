"""Which column of a score file or trial list holds what."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from visavox.media.tables import Labels, Line, Table, column_key, is_number, read_table, to_number

_TRUE_WORDS = {"target", "tgt", "genuine", "true", "mated", "match", "same", "client", "yes"}
_FALSE_WORDS = {"nontarget", "imp", "impostor", "imposter", "false", "nonmated", "nonmatch", "different", "no"}
_DISTANCE_HEADINGS = ("distance", "distances", "dist", "dissimilarity")
_HEADINGS = {
    "score": ("score", "scores", "similarity", "llr", *_DISTANCE_HEADINGS),
    "label": ("genuine", "label", "target", "is_target", "target_type", "mated", "truth", "class", "key"),
    "matcher": ("matcher", "system"),
    "probe": ("probe", "probe_template_id", "probe_key", "probe_id", "test_label", "test", "test_id", "query"),
    "probe_person": ("probe_person", "probe_subject_id", "probe_reference_id", "real_id"),
    "reference": (
        *("reference", "bio_ref_template_id", "model_label", "template", "model", "model_id", "gallery"),
        *("enrol", "enroll", "enrol_id", "enroll_id"),
    ),
    "reference_person": ("reference_person", "bio_ref_subject_id", "bio_ref_reference_id", "claimed_id"),
}
FURTHER = "+"  # before the heading of a column that has no part of its own
_IDENTIFIER = re.compile(r"(^|[\W_])(id|key|path|file|index|row|trial)$", re.IGNORECASE)
_FORMATS = "a labelled matrix, bob's columns or CSV, `label score`, Kaldi's `enrol test score target`, or PyEER's lists"


@dataclass(frozen=True)
class Layout:
    table: Table
    columns: dict[str, int]  # by the keys of _HEADINGS; empty for a matrix

    @property
    def holds_distances(self) -> bool | None:
        """None where the header does not say. Our own scores.csv holds similarities."""
        header, score = self.table.header, self.columns.get("score")
        heading = column_key(header.cells[score]) if header and score is not None else ""
        if heading in ("similarity", "llr") or (heading == "score" and "matcher" in self.columns):
            return False
        return heading in _DISTANCE_HEADINGS or None

    @property
    def further(self) -> dict[str, int]:
        """The other headed columns, such as sex, but for those that only name or number things."""
        headed = enumerate(self.table.header.cells if self.table.header else [])
        others = {name: column for column, name in headed if column not in self.columns.values()}
        return {name: column for name, column in others.items() if name and not _IDENTIFIER.search(name)}

    def read(self) -> tuple[np.ndarray, np.ndarray, dict[str, Labels]]:
        """Line numbers, scores (trials, 0 or 1), and the columns of text by what they hold or, further, by heading."""
        text = {role: column for role, column in self.columns.items() if role != "score"}
        text |= {FURTHER + heading: column for heading, column in self.further.items()}
        lines, numbers, labels = self.table.columns(
            [self.columns["score"]] if "score" in self.columns else [], list(text.values())
        )
        for role, column in zip(text, labels, strict=True):
            if "" in column.names and role in self.columns:
                line = lines[np.argmax(column.codes == column.names.index(""))]
                raise self.table.error(line, f"the {role.replace('_', ' ')} is empty")
        return lines, numbers, dict(zip(text, labels, strict=True))

    def truth(self, lines: np.ndarray, labels: Labels) -> np.ndarray:
        """(trials,) boolean, from a column of labels."""
        meanings = [meaning_of(name) for name in labels.names]
        if None in meanings:
            unknown = meanings.index(None)
            cause = f"the label is {labels.names[unknown][:40]!r}; write 1 or target, and 0, -1 or nontarget"
            raise self.table.error(lines[np.argmax(labels.codes == unknown)], cause)
        return np.array(meanings, bool)[labels.codes]


def meaning_of(label: str) -> bool | None:
    """Whether a label marks a genuine trial; None if it is no label."""
    if is_number(label):
        return {1.0: True, 0.0: False, -1.0: False}.get(to_number(label))
    return True if column_key(label) in _TRUE_WORDS else False if column_key(label) in _FALSE_WORDS else None


def read_layout(path: Path, plain_list: bool = False) -> Layout:
    """`plain_list` says that the file's name marks it as all genuine or all impostor scores."""
    table = read_table(path)
    if plain_list and _split_at_decimal_commas(table):
        return Layout(replace(table, separator=";", width=1, decimal_comma=True), {"score": 0})
    for named in (_with_named_header(table), table):
        columns = {role: column for role, names in _HEADINGS.items() if (column := named.find(*names)) is not None}
        if len(columns) >= 2 or (columns and named.width == 1):
            return Layout(named, columns)
    if matrix := _as_matrix(table):
        return Layout(matrix, {})
    table = _with_unscored_first_rows(table, plain_list)
    if table.header and table.width > 1:
        cause = f"{_quoted(table.header)} is neither a row of scores nor a header with a `score` column"
        raise table.error(table.header.number, cause)
    if not (columns := _by_position(table, plain_list)):
        first = table.sample[0]
        raise table.error(first.number, f"{_quoted(first)} fits no format of scores or trials: {_FORMATS}")
    table = table if "score" in columns else _without_titles(table, columns)
    for line in filter(None, [*table.titles, table.header]):  # it could be a damaged first row
        logging.getLogger("visavox").warning(
            "%r, line %d: %s is skipped as a title", path.name, line.number, _quoted(line)
        )
    return Layout(table, columns)


def _quoted(line: Line) -> str:
    return repr(" ".join(line.cells).strip()[:60])


def _split_at_decimal_commas(table: Table) -> bool:
    rows = [",".join(filter(None, line.cells)) for line in table.sample]
    return table.separator == "," and not table.header and all(map(is_number, rows)) and "," in "".join(rows)


def _with_named_header(table: Table) -> Table:
    """The table under a row of known headings, which a list without numbers or with a row of units needs."""
    named = read_table(table.path, [name for role in _HEADINGS.values() for name in role if meaning_of(name) is None])
    return named if named.header and not any(map(is_number, named.header.cells)) else table


def _as_matrix(table: Table) -> Table | None:
    """A matrix's header repeats the names that start its rows. They may be numbers, and a row may have no scores."""
    lines = [*table.titles, *filter(None, [table.header]), *table.sample]
    starts = {next(filter(None, line.cells)) for line in table.sample}
    for header in filter(None, [table.header, *table.titles[::-1], *table.sample[:5]]):
        corner, *names = header.cells
        names, below = list(filter(None, names)), [line for line in lines if line.number > header.number]
        if len(names) < 2 or not below or is_number(corner):
            continue
        repeated = len(starts.intersection(names)) >= max(2, min(len(table.sample), len(names)) / 2)
        last = list(filter(None, max(below[::-1], key=lambda line: any(line.cells[1:])).cells))[1:]
        above = header.number < table.sample[0].number and len(last) <= len(names) + 1
        if (repeated and any(map(is_number, last))) or (above and last and all(map(is_number, last[:2]))):
            return replace(table, header=header, sample=below, width=len(header.cells))
    return None


def _with_unscored_first_rows(table: Table, plain_list: bool) -> Table:
    """A first trial whose score is empty has no number, and so was taken for a title."""
    columns = _by_position(table, plain_list)
    above = [*table.titles, *filter(None, [table.header])]
    while above and "" in (cells := above[-1].cells)[1:] and sum(map(bool, cells)) == len(columns) - 1 > 0:
        if "label" in columns and all(meaning_of(cell) is None for cell in cells):
            break
        table = replace(table, sample=[above.pop(), *table.sample], titles=above, header=None)
    return table


def _without_titles(table: Table, columns: dict[str, int]) -> Table:
    """In a list of words alone, a title is known by having no label, or too few cells."""
    for start, line in enumerate(table.sample):
        cells = {role: "".join(line.cells[column : column + 1]) for role, column in columns.items()}
        if all(cells.values()) and meaning_of(cells.get("label", "1")) is not None:
            return replace(table, titles=[*table.titles, *table.sample[:start]], sample=table.sample[start:])
    return table


def _by_position(table: Table, plain_list: bool) -> dict[str, int]:
    used = [
        column for column in range(table.width) if any(any(line.cells[column : column + 1]) for line in table.sample)
    ]
    kinds = "".join(_kind(table, column) for column in used)
    if not plain_list and re.fullmatch(r"[ti]{2}b[if]?", kinds) and _third_is_truth(table, used[:3]):
        kinds = kinds.replace("b", "w")
    kinds = re.sub(r"(?<=.[wf])t+$", "", kinds)  # remarks after the last label or score
    roles = _roles(kinds, plain_list)
    return {role: column for role, column in zip(roles.split(), used, strict=False) if role != "_"} if roles else {}


def _third_is_truth(table: Table, columns: list[int]) -> bool:
    """Ones and zeros after two names could also be scores, or bob's probe names; only the whole column tells."""
    first, second, third = table.columns([], columns).labels
    meanings = [meaning_of(name) for name in third.names]
    names = [np.array(each.names, object)[each.codes] for each in (first, second)]
    return set(meanings) == {True, False} and bool(np.array(meanings)[third.codes][names[0] == names[1]].all())


def _roles(kinds: str, plain_list: bool) -> str | None:
    """Kinds are a letter a column: w for a word label, b for 1, 0 or -1, i for integers, f for decimals, t for text."""
    last_is_score = kinds[-1] in "bif"
    match len(kinds):
        case 1 if last_is_score:
            return "score"
        case 2 if kinds[0] in "wb" and last_is_score:
            return "label score"
        case 2 if kinds[0] in "if" and kinds[1] in "wb":
            return "score label"
        case 2 | 3 if plain_list and last_is_score:
            return "_ " * (len(kinds) - 1) + "score"
        case 2 if "f" not in kinds:
            return "probe reference"  # PyEER's true pairs
        case 3 if kinds[2] == "w":
            return "reference probe label"  # Kaldi's trials
        case 3 if kinds[0] in "wb" and not last_is_score:
            return "label reference probe"  # VoxCeleb's trials
        case 3 if (kinds[0] == "f" and "f" not in kinds[1:]) or kinds == "itt":
            return "score reference probe"  # VoxSRC
        case 3 if last_is_score and "f" not in kinds[:2]:
            return "probe reference score"
        case 4 if kinds[3] == "w" or kinds[2:] == "fb":
            return "reference probe score label"
        case 4 if kinds[2] == "w":
            return "reference probe label score"
        case 4 if kinds in ("bttf", "wttf"):
            return "label reference probe score"
        case 4 if last_is_score and "f" not in kinds[:3]:
            return "reference_person probe_person probe score"
        case 5 if last_is_score and "f" not in kinds[:4]:
            return "reference_person reference probe_person probe score"
    return None


def _kind(table: Table, column: int) -> str:
    """What most of a column's first cells are, so that one bad cell is reported as such."""
    cells = [line.cells[column] for line in table.sample if any(line.cells[column : column + 1])]
    numbers = [cell for cell in cells if is_number(cell)]
    if 2 * len(numbers) < len(cells):
        return "w" if 2 * sum(meaning_of(cell) is not None for cell in cells) > len(cells) else "t"
    if sum(meaning_of(cell) is not None for cell in numbers) >= 0.75 * len(numbers):
        return "b"
    return "i" if all(cell.isdecimal() for cell in numbers) else "f"
