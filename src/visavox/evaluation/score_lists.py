"""PyEER's plain lists: one file of genuine scores, and one of impostor scores or their histogram."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from visavox.core import InputError
from visavox.evaluation.score_layouts import Layout
from visavox.evaluation.scores import Scores

LIST_WORD = re.compile(
    r"(?<![a-z])(?:(genuines?|gen|true|targets?|mated|clients?|positives?|pos|gscores)"
    r"|impost[oe]rs?|imp|false|non[-_ ]?(?:targets?|mated)|negatives?|neg|iscores)(?![a-z])",
    re.IGNORECASE,
)
_MOST_COUNTED = 50_000_000


def paired_lists(lists: Sequence[Layout], histogram: bool | None) -> Iterator[tuple[Layout, Scores]]:
    """exp1_true.txt and exp1_false.txt are the matcher exp1."""
    groups: dict[tuple[Path, str], list[tuple[bool, Layout]]] = defaultdict(list)
    for layout in lists:
        path = layout.table.path
        if not (words := list(LIST_WORD.finditer(path.stem))):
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
