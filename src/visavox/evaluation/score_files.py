"""Other systems' score files, and our own, as `Scores`."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.core import InputError
from visavox.core.spreadsheets import unguard
from visavox.evaluation.score_layouts import FURTHER, Layout, read_layout
from visavox.evaluation.scores import FUSED, GALLERY, UNNAMED, Pairs, Scores, Trait, labelled, pair_keys
from visavox.media.tables import Labels, Table, is_missing, is_number

_LIST_WORD = re.compile(
    r"(?<![a-z])(?:(genuines?|gen|true|targets?|mated|clients?|positives?|pos|gscores)"
    r"|impost[oe]rs?|imp|false|non[-_ ]?(?:targets?|mated)|negatives?|neg|iscores)(?![a-z])",
    re.IGNORECASE,
)
_FURTHER_HEADING = re.compile(
    rf"{re.escape(FURTHER)}(?:(?:(?P<probe>probe)|(?P<reference>bio[_ ]ref|reference|enroll?))[_ ])?(?P<trait>.+)",
    re.IGNORECASE,
)
_MOST_COUNTED = 50_000_000
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "min", "max"}


def read_scores(paths: Sequence[Path], histogram: bool | None = None) -> list[tuple[Scores, bool | None]]:
    """Each matcher's scores as written, named by its file's stem, and whether its header says they are distances."""
    layouts = [read_layout(path, plain_list=bool(_LIST_WORD.search(path.stem))) for path in dict.fromkeys(paths)]
    keys = [layout for layout in layouts if layout.columns and "score" not in layout.columns]
    lists = [layout for layout in layouts if set(layout.columns) == {"score"}]
    found = list(_paired_lists(lists, histogram))
    for layout in layouts:
        if layout not in keys + lists:
            found += [(layout, scores) for scores in (_columns(layout, keys) if layout.columns else [_matrix(layout)])]
    if not found:
        raise keys[0].table.error(keys[0].table.sample[0].number, "no column holds scores")
    names = _distinct_names(found)
    return [
        (_checked(layout, replace(scores, name=name)), layout.holds_distances)
        for (layout, scores), name in zip(found, names, strict=True)
    ]


def _matrix(layout: Layout) -> Scores:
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
    if not set(map(_loosely, rows.names)) & set(map(_loosely, columns.names)):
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


def _columns(layout: Layout, keys: Sequence[Layout]) -> Iterator[Scores]:
    lines, numbers, written = layout.read()
    text = {role: Labels(column.codes, [unguard(name) for name in column.names]) for role, column in written.items()}
    genuine = layout.truth(lines, text["label"]) if "label" in text else None
    if genuine is None and not {"probe_person", "reference_person"} <= set(text):
        genuine = None if keys else _same_voxceleb_speaker(text)
        genuine = _look_up(layout, lines, text, keys) if genuine is None else genuine
    if "matcher" not in text:
        yield _trials(layout.table.path.stem, numbers[:, 0], genuine, text)
        return
    for code, name in enumerate(text["matcher"].names):
        own = text["matcher"].codes == code
        columns = {role: Labels(column.codes[own], column.names) for role, column in text.items()}
        scores = _trials(name, numbers[own, 0], None if genuine is None else genuine[own], columns)
        yield replace(scores, is_fusion=name in (FUSED, GALLERY))


def _trials(name: str, values: np.ndarray, genuine: np.ndarray | None, text: dict[str, Labels]) -> Scores:
    text = {role: column for role, column in text.items() if column.names[column.codes[0]] != UNNAMED}
    if {"probe_person", "reference_person"} <= set(text):
        probes, references = (text.get(side, text[f"{side}_person"]) for side in ("probe", "reference"))
        pairs = Pairs.of(probes, text["probe_person"], references, text["reference_person"])
        genuine = pairs.same_person() if genuine is None else genuine
        return Scores(name, values, genuine, pairs, traits=_traits(text, pairs))
    assert genuine is not None
    linked = Pairs.linked(text["probe"], text["reference"], genuine) if {"probe", "reference"} <= set(text) else None
    return Scores(name, values, genuine, linked, traits=_traits(text, linked))


def _traits(text: dict[str, Labels], pairs: Pairs | None) -> dict[str, Trait]:
    """probe_sex and bio_ref_sex are the two sides of sex. A bare heading is of the side that it follows, or of both."""
    sides: dict[str, dict[int, Labels]] = defaultdict(dict)
    for heading, column in text.items():
        if found := _FURTHER_HEADING.fullmatch(heading):
            stated = [0] if found["probe"] else [1] if found["reference"] else _sides_followed(column, pairs)
            sides[found["trait"]] |= dict.fromkeys(stated, column)
    return {heading: Trait.of(each.get(0), each.get(1)) for heading, each in sides.items() if each}


def _sides_followed(column: Labels, pairs: Pairs | None) -> list[int]:
    for index, side in enumerate((pairs.probes, pairs.references) if pairs else ()):
        of_item = np.zeros(len(side.names), np.int32)
        of_item[side.codes] = column.codes
        if np.array_equal(of_item[side.codes], column.codes):
            return [index]
    return [] if pairs and all(map(is_number, column.names[:99])) else [0, 1]  # such a number is another score


def _same_voxceleb_speaker(text: dict[str, Labels]) -> np.ndarray | None:
    """VoxCeleb's paths name their speaker, so they need no trial list."""
    speakers = []
    for side in ("probe", "reference"):
        found = [re.search(r"(?:^|/)id(\d{5})/", name) for name in text[side].names] if side in text else [None]
        if not all(found):
            return None
        speakers.append(np.array([int(each[1]) for each in found if each])[text[side].codes])
    return np.equal(*speakers)


def _look_up(layout: Layout, lines: np.ndarray, text: dict[str, Labels], keys: Sequence[Layout]) -> np.ndarray:
    """Truth from a file of true pairs, or from a trial list. Kaldi's puts the reference first, so `text` is swapped."""
    key = _key_of(layout, text, keys)
    key_lines, _, listed = key.read()
    if "label" in listed and not layout.table.header and layout.columns["probe"] < layout.columns["reference"]:
        text["probe"], text["reference"] = text["reference"], text["probe"]
    sides = []
    for side in ("probe", "reference"):
        codes = {name: code for code, name in enumerate(text[side].names)}
        sides.append(np.array([codes.get(name, len(codes)) for name in listed[side].names])[listed[side].codes])
    scored, known = pair_keys(text["probe"].codes, text["reference"].codes), pair_keys(*sides)
    if not (found := np.isin(known, scored)).all():
        raise key.table.error(key_lines[found.argmin()], f"{layout.table.path.name} has no score for this pair")
    if "label" not in listed:
        return np.isin(scored, known)
    if not (found := np.isin(scored, known)).all():
        raise layout.table.error(lines[found.argmin()], f"{key.table.path.name} has no label for this pair")
    return np.isin(scored, known[key.truth(key_lines, listed["label"])])


def _key_of(layout: Layout, text: dict[str, Labels], keys: Sequence[Layout]) -> Layout:
    path = layout.table.path
    keys = [key for key in keys if {"probe", "reference"} <= set(key.columns) & set(text)]
    if not keys:
        cause = "nothing says which trials are genuine: add a label column, or give the file of true pairs too"
        raise layout.table.error(layout.table.sample[0].number, cause)
    shared = [len(os.path.commonprefix([str(path), str(key.table.path)])) for key in keys]  # noqa: RUF071
    if shared.count(max(shared)) > 1:
        raise InputError(path, "several files of true pairs could be this one's: start its name and theirs alike")
    return keys[shared.index(max(shared))]


def _paired_lists(lists: Sequence[Layout], histogram: bool | None) -> Iterator[tuple[Layout, Scores]]:
    """exp1_true.txt and exp1_false.txt are the matcher exp1."""
    groups: dict[tuple[Path, str], list[tuple[bool, Layout]]] = defaultdict(list)
    for layout in lists:
        path = layout.table.path
        if not (words := list(_LIST_WORD.finditer(path.stem))):
            raise InputError(path, "a plain list of scores needs `genuine` or `impostor` in its file name")
        name = (path.stem[: words[-1].start()] + path.stem[words[-1].end() :].lstrip("-_. ")).strip("-_. ")
        groups[path.parent, name or "scores"].append((bool(words[-1][1]), layout))
    for (_, name), members in groups.items():
        if sorted(kind for kind, _ in members) != [False, True]:
            cause = "give one list of genuine scores with one of impostor scores, named alike: a_genuine, a_impostor"
            raise InputError(members[0][1].table.path, cause)
        files = dict(members)
        genuine, impostor = (files[kind].read()[1][:, 0] for kind in (True, False))
        impostor = _counted_out(files[False].table.path, impostor, genuine, histogram)
        truth = np.repeat([True, False], [len(genuine), len(impostor)])
        yield members[0][1], Scores(name, np.concatenate([genuine, impostor]), truth)


def _counted_out(path: Path, values: np.ndarray, genuine: np.ndarray, histogram: bool | None) -> np.ndarray:
    """In PyEER's histogram format, line n of the impostors' file counts the scores equal to n, from 0."""
    counts = bool(((values >= 0) & (values == values.round())).all())
    if histogram is None and counts and _shaped_as_histogram(values, genuine):
        cause = "this looks like PyEER's histogram, a count on each line: pass --histogram, or else --no-histogram"
        raise InputError(path, cause)
    if histogram and not (counts and values.sum() <= _MOST_COUNTED):
        raise InputError(path, f"a histogram holds whole counts from 0, of at most {_MOST_COUNTED:,} scores in all")
    return np.repeat(np.arange(len(values), dtype=float), values.astype(int)) if histogram else values


def _shaped_as_histogram(values: np.ndarray, genuine: np.ndarray) -> bool:
    """Neighbouring counts are alike, as neighbouring scores are only in a sorted list."""
    highest, steps = np.fmax.reduce(genuine), np.diff(np.log1p(values))
    is_sorted = (steps >= 0).all() or ((steps <= 0).all() and values[0] <= highest)
    if is_sorted or len(values) < 5 or len(np.trim_zeros(values, "b")) > 10 * highest or np.nansum(genuine % 1):
        return False
    return bool(np.mean(steps**2) < np.log1p(values).var())  # twice the variance if they were independent


def _distinct_names(found: Sequence[tuple[Layout, Scores]]) -> list[str]:
    """Where stems clash, the folder tells them apart, and then the whole path."""
    names = [scores.name for _, scores in found]
    for prefix in (lambda path: path.absolute().parent.name, str):
        names = [
            f"{prefix(layout.table.path)}/{scores.name}" if names.count(name) > 1 else name
            for name, (layout, scores) in zip(names, found, strict=True)
        ]
    return names


def _checked(layout: Layout, scores: Scores) -> Scores:
    if scores.pairs and ("probe_person" in layout.columns or not layout.columns):
        _refuse_lookalikes(layout, scores.pairs)
    if not scores.has_both_kinds:
        absent = "impostor trial" if scores.genuine.any() else "genuine trial: no label or name marks one"
        raise InputError(layout.table.path, f"{scores.name} has no {absent}")
    finite = scores.values[np.isfinite(scores.values)]
    if not finite.size:
        raise InputError(layout.table.path, f"{scores.name} has no finite score")
    # An infinity keeps its place in the order, just past the other scores.
    ends = np.nextafter([finite.min(), finite.max()], [-np.inf, np.inf])
    return replace(scores, values=np.clip(scores.values, *ends, out=scores.values))


def _refuse_lookalikes(layout: Layout, pairs: Pairs) -> None:
    """Taken as typed, Ada's probes would be a stranger's when ada is enrolled."""
    on_both_sides = np.intersect1d(pairs.references.owners, pairs.probes.owners)
    first: dict[str, int] = {}
    for person, name in enumerate(pairs.people):
        other = first.setdefault(_loosely(name), person)
        if other != person and not (person in on_both_sides and other in on_both_sides):
            raise InputError(layout.table.path, f"{name!r} is also spelt {pairs.people[other]!r}; use one spelling")


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").rstrip(".").lstrip("0")
