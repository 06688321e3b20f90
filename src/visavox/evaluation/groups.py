"""Figures for each group that a further column names: breakdowns, and fairness as NIST reports it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from visavox.datasets.manifest import natural_order
from visavox.evaluation.analysis import Analysis
from visavox.evaluation.scores import Scores, Trait
from visavox.media.tables import is_missing, is_number, to_number
from visavox.scoring.intervals import estimate_rate
from visavox.scoring.metrics import Rate

_MOST_GROUPS = 30  # a column with more values than this holds notes, not groups
_UNBINNED, _MOST_BINS = 4, 6
_OF_PEOPLE = 0.75  # a column describes people if this share of genuine trials has one value on both sides


@dataclass(frozen=True)
class GroupErrors:
    """One group's errors at a threshold that all groups share."""

    people: int | None
    fmr: Rate  # both sides are in the group
    fnmr: Rate
    fmr_interval: tuple[float, float] | None
    fnmr_interval: tuple[float, float] | None


def groupings(scores: Scores) -> dict[str, Trait]:
    """The traits that part the trials into a few groups, with values in order and numbers in bins."""
    found = {heading: _completed(_binned(trait), scores) for heading, trait in scores.traits.items()}
    counts = {heading: np.count_nonzero(np.bincount(trait.codes[:, 0])[1:]) for heading, trait in found.items()}
    return {heading: trait for heading, trait in found.items() if 1 < counts[heading] <= _MOST_GROUPS}


def breakdown(scores: Scores, trait: Trait) -> dict[str, tuple[Rate | None, float]]:
    """Each group's rank-1 and EER. Its probes still meet the whole gallery."""
    analyses = ((value, Analysis(part)) for value, part in _parts(scores, trait, False) if part.has_both_kinds)
    return {value: (each.found(), each.eer) for value, each in analyses}


def fairness(scores: Scores, trait: Trait, threshold: float) -> dict[str, GroupErrors]:
    """Empty for a column that tells of captures, not of people: an expression has no impostors of its own."""
    probes, references = trait.codes[scores.genuine & (trait.codes[:, 0] > 0)].T
    if np.sum(probes == references) < _OF_PEOPLE * len(probes):
        return {}
    return {value: _errors(part, threshold) for value, part in _parts(scores, trait, True)}


def _parts(scores: Scores, trait: Trait, within: bool) -> Iterator[tuple[str, Scores]]:
    probes, references = trait.codes.T
    groups, plain = probes * (scores.genuine | (probes == references)) if within else probes, replace(scores, traits={})
    for code in (np.flatnonzero(np.bincount(groups)[1:]) + 1).tolist():
        yield trait.values[code], plain[groups == code]


def _errors(scores: Scores, threshold: float) -> GroupErrors:
    wrong, rates, intervals = (scores.values >= threshold) != scores.genuine, [], []
    for kind in (~scores.genuine, scores.genuine):
        rates.append(Rate.of(wrong[kind]))
        intervals.append(estimate_rate(wrong[kind], *scores[kind].people).interval if kind.any() else None)
    people = len(np.unique(scores.pairs.probes.people)) if scores.pairs else None
    return GroupErrors(people, rates[0], rates[1], intervals[0], intervals[1])


def _binned(trait: Trait) -> Trait:
    said = [value for value in trait.values if value]
    numbers = {value: to_number(value) for value in said if is_number(value)}
    numbers = {value: number for value, number in numbers.items() if math.isfinite(number)}
    if numbers and all(value in numbers or is_missing(value) or is_number(value) for value in said):
        order = sorted(numbers, key=numbers.__getitem__)
        names = dict(zip(order, _bins([numbers[value] for value in order]), strict=True))
    else:
        names = {value: value for value in sorted(said, key=natural_order)}
    codes = {name: code for code, name in enumerate(dict.fromkeys(["", *names.values()]))}
    return Trait(np.array([codes[names.get(value, "")] for value in trait.values], np.int32)[trait.codes], list(codes))


def _bins(rising: Sequence[float]) -> list[str]:
    """Each number's bin, of a round width: 20 to 29 for whole numbers, 0.2 to <0.4 for others."""
    if len(set(rising)) <= _UNBINNED:
        return [f"{number:.12g}" for number in rising]
    powers = count(math.floor(math.log10((rising[-1] - rising[0]) / _MOST_BINS)))
    widths = (step * 10.0**power for power in powers for step in (1, 2, 5))
    width = next(each for each in widths if rising[-1] // each - rising[0] // each < _MOST_BINS)
    lows = [math.floor(number / width + 1e-9) * width for number in rising]  # 0.6 / 0.2 is a hair under 3
    if not all(number.is_integer() for number in rising):
        return [f"{low:.12g} to <{low + width:.12g}" for low in lows]
    return [f"{low:.12g}" + (f" to {low + width - 1:.12g}" if width > 1 else "") for low in lows]


def _completed(trait: Trait, scores: Scores) -> Trait:
    """Where a column tells of one side only, each person keeps their value on the other, if they have just one."""
    unsaid = ~trait.codes.any(axis=0)
    if not scores.pairs or unsaid.sum() != 1:
        return trait
    people, blank = (scores.pairs.probes.people, scores.pairs.references.people), int(unsaid.argmax())
    said, known = trait.codes[:, 1 - blank], trait.codes[:, 1 - blank] > 0
    of_person = np.zeros(len(scores.pairs.people), np.int32)
    of_person[people[1 - blank][known]] = said[known]
    of_person[people[1 - blank][known & (of_person[people[1 - blank]] != said)]] = 0
    codes = trait.codes.copy()
    codes[:, blank] = of_person[people[blank]]
    return Trait(codes, trait.values)
