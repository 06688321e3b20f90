"""A development set and a test set, where a column or the files' names mark them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from visavox.core import InputError
from visavox.evaluation.joining import join
from visavox.evaluation.scores import Scores, Trait

_WORD = re.compile(
    r"(?<![a-z])(?:(?P<dev>dev|devel|development|val|valid|validation)|(?P<test>test|testing|eval|evaluation))(?![a-z])",
    re.IGNORECASE,
)
_UNMARKED, _DEV, _TEST = range(3)


@dataclass(frozen=True)
class Sets:
    test: Sequence[Scores]  # joined; all the data, where nothing is marked
    development: dict[str, Scores] = field(default_factory=dict)  # by the matcher's name in the test set
    cautions: Sequence[str] = ()


def split(matchers: Sequence[Scores], by_name: bool = True) -> Sets:
    if not (by_name and (sets := _by_name(matchers))):
        sets = _by_column(join(matchers))
    shared = (
        _probed(each) & _probed(sets.development[each.name]) for each in sets.test if each.name in sets.development
    )
    if people := max(shared, key=len, default=None):
        caution = (
            f"{len(people):,} people are probed in both the development and the test set, which flatters the test."
        )
        return replace(sets, cautions=[*sets.cautions, caution])
    return sets


def _by_name(matchers: Sequence[Scores]) -> Sets | None:
    """face-dev.csv goes with face-test.csv, and dev/face.csv with eval/face.csv."""
    named: dict[str | None, dict[str, Scores]] = {"dev": {}, "test": {}}
    for each in matchers:
        if word := [*_WORD.finditer(each.name)][-1:]:
            named[word[0].lastgroup][each.name[: word[0].start()] + each.name[word[0].end() :]] = each
    found = {test.name: named["dev"][rest] for rest, test in named["test"].items() if rest in named["dev"]}
    if not found:
        return None
    tests = [_marked(each, "test") if each.name in found else each for each in matchers if each not in found.values()]
    return Sets(join(tests), dict(zip(found, join([_marked(each, "dev") for each in found.values()]), strict=True)))


def _marked(scores: Scores, value: str) -> Scores:
    """So that scores.csv keeps the mark."""
    return replace(
        scores, traits={**scores.traits, "set": Trait(np.ones((len(scores.values), 2), np.int32), ["", value])}
    )


def _by_column(matchers: Sequence[Scores]) -> Sets:
    tests, development, cautions, unmarked = [], dict[str, Scores](), [], 0
    for each in matchers:
        marks = next((found for trait in each.traits.values() if (found := _marks(trait, each)) is not None), None)
        if marks is None:
            tests.append(each)
            continue
        parts = each[marks == _DEV], each[marks == _TEST]
        tests += [parts[1]] if parts[1].has_both_kinds else []
        development |= {each.name: parts[0]} if all(part.has_both_kinds for part in parts) else {}
        for name, part in zip(("development", "test"), parts, strict=True):
            if not part.has_both_kinds:
                cautions.append(f"{each.name} is left out of the {name} set: it lacks genuine or impostor trials.")
        unmarked = max(unmarked, int(np.sum(each.genuine & (marks == _UNMARKED))))
    if not tests:
        raise InputError(matchers[0].name, "the test set needs both genuine and impostor trials")
    if unmarked:
        cautions.append(f"{unmarked:,} genuine trials are in neither set, development or test, and are left out.")
    return Sets(tests, development, cautions)


def _marks(trait: Trait, scores: Scores) -> np.ndarray | None:
    """(trials,) each one's set; None for a column about something else. Without `dev`, `train` stands for it."""
    words = [(found.lastgroup if (found := _WORD.fullmatch(value)) else value.casefold()) for value in trait.values]
    meanings = {"dev" if "dev" in words else "train": _DEV, "test": _TEST}
    if not set(meanings) <= set(words):
        return None
    probes, references = np.array([meanings.get(str(word), _UNMARKED) for word in words])[trait.codes].T
    if not probes.any():
        return references
    apart = (references != _UNMARKED) & (references != probes)
    # Probes meet only their own set's gallery, unless both sets use one.
    return probes if apart[scores.genuine & (probes != _UNMARKED)].any() else np.where(apart, _UNMARKED, probes)


def _probed(scores: Scores) -> set[str]:
    return {scores.pairs.people[code] for code in np.unique(scores.pairs.probes.people)} if scores.pairs else set()
