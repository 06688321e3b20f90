"""Other systems' score files, and our own, as `Scores`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.core import InputError
from visavox.core.spreadsheets import unguard
from visavox.evaluation.score_layouts import FURTHER, Layout, read_layout
from visavox.evaluation.score_lists import LIST_WORD, paired_lists
from visavox.evaluation.score_matrices import loosely, read_matrix
from visavox.evaluation.scores import FUSED, GALLERY, UNNAMED, Pairs, Scores, Trait, pair_keys
from visavox.media.tables import Labels, is_number

_FURTHER_HEADING = re.compile(
    rf"{re.escape(FURTHER)}(?:(?:(?P<probe>probe)|(?P<reference>bio[_ ]ref|reference|enroll?))[_ ])?(?P<trait>.+)",
    re.IGNORECASE,
)


def read_scores(paths: Sequence[Path], histogram: bool | None = None) -> list[tuple[Scores, bool | None]]:
    """Each matcher's scores as written, named by its file's stem, and whether its header says they are distances."""
    layouts = [read_layout(path, plain_list=bool(LIST_WORD.search(path.stem))) for path in dict.fromkeys(paths)]
    keys = [layout for layout in layouts if layout.columns and "score" not in layout.columns]
    lists = [layout for layout in layouts if set(layout.columns) == {"score"}]
    found = list(paired_lists(lists, histogram))
    for layout in layouts:
        if layout not in keys + lists:
            matchers = _columns(layout, keys) if layout.columns else [read_matrix(layout)]
            found += [(layout, scores) for scores in matchers]
    if not found:
        raise keys[0].table.error(keys[0].table.sample[0].number, "no column holds scores")
    names = _distinct_names(found)
    return [
        (_checked(layout, replace(scores, name=name)), layout.holds_distances)
        for (layout, scores), name in zip(found, names, strict=True)
    ]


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
        other = first.setdefault(loosely(name), person)
        if other != person and not (person in on_both_sides and other in on_both_sides):
            raise InputError(layout.table.path, f"{name!r} is also spelt {pairs.people[other]!r}; use one spelling")
