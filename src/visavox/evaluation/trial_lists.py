"""VoxCeleb's (`1 enrol test`) and Kaldi's (`enrol test target`) lists of pairs to compare."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from visavox.core import InputError
from visavox.datasets.corpora import name_file, stem_of
from visavox.datasets.manifest import Role, Row, captures_in, read_rows
from visavox.evaluation.protocol import Attempt, Protocol, TrialList
from visavox.evaluation.score_layouts import read_layout


def read_trial_list(path: Path, source: Path) -> Protocol:
    """A name in the list is a file of the source, with or without its folders and suffix, or an enrolled person."""
    layout = read_layout(path)
    if not {"reference", "probe", "label"} <= set(layout.columns):
        cause = "a trial is `1 enrol test` or `enrol test target`, with 0 or nontarget for different people"
        raise layout.table.error(layout.table.sample[0].number, cause)
    lines, _, text = layout.read()
    genuine = layout.truth(lines, text["label"])
    if genuine.all() or not genuine.any():
        raise InputError(path, "the list needs both target and nontarget trials")
    rows = _rows(source)
    index, sides = _index(rows, source), []
    for column in (text["reference"], text["probe"]):
        keys = map(_key, column.names)  # a corpus may have been converted to another format since its list was made
        found = [index.get(key) or index.get(re.sub(r"\.[A-Za-z]\w{1,3}$", "", key), []) for key in keys]
        for code in (code for code, meanings in enumerate(found) if len(meanings) != 1):
            cause = f"{column.names[code]!r} names {'several files' if found[code] else 'nothing'} in {source}"
            raise layout.table.error(lines[(column.codes == code).argmax()], cause)
        sides.append([Attempt(name, own[0].person, own) for name, (own,) in zip(column.names, found, strict=True)])
    listed = TrialList(text["probe"].codes, text["reference"].codes, genuine)
    return Protocol(source, sides[0], sides[1], [row for row in rows if row.role == Role.TRAIN], listed)


def _rows(source: Path) -> list[Row]:
    """The list holds the truth, so a folder's files need no folder of their person."""
    root = source.absolute()
    paths = list(captures_in(root)) if root.is_dir() else []
    loose = [Row(path, stem_of(path), "", Role.PROBE) for path in paths if not name_file(path.relative_to(root))]
    return loose if loose and len(loose) == len(paths) else read_rows(source) + loose


def _index(rows: Sequence[Row], source: Path) -> dict[str, list[list[Row]]]:
    """Each name's possible meanings. A whole path outranks a person, and a person a shortened path."""
    root = (source if source.is_dir() else source.parent).absolute()
    shortened: dict[str, list[list[Row]]] = defaultdict(list)
    enrolled: dict[str, list[Row]] = defaultdict(list)
    whole: dict[str, list[list[Row]]] = {}
    for row in {row.path: row for row in rows}.values():
        parts = row.path.relative_to(root).parts if row.path.is_relative_to(root) else (row.path.name,)
        whole |= {"/".join(parts): [[row]], row.path.as_posix(): [[row]]}
        shortened[row.path.with_suffix("").as_posix()].append([row])
        tails = [(*parts[start:-1], name) for start in range(len(parts)) for name in (parts[-1], stem_of(row.path))]
        for name in {joint.join(tail) for tail in tails for joint in "/-"}:  # Kaldi joins with hyphens
            shortened[name].append([row])
        if row.role == Role.ENROLL:
            enrolled[row.person].append(row)
    return {**shortened, **{person: [own] for person, own in enrolled.items()}, **whole}


def _key(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).as_posix()
