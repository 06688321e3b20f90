"""Telling quickly who, in a large gallery, is worth comparing exactly."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from visavox.core import Family
from visavox.engine.blas import one_blas_thread
from visavox.engine.roster import Probe
from visavox.engine.shelf import Shelf

_SCORES_AT_ONCE = 2**24
_GROUP = 32


@one_blas_thread()
def likeliest(shelves: Mapping[Family, Shelf], probes: Sequence[Probe], count: int, least: int) -> list[np.ndarray]:
    """For each probe, the numbers of about `count` people: the most alike in each family, and in all together.

    Each of those lists has at least `least` people, if there are so many.
    """
    found, alike = [np.zeros(0, int)] * len(probes), dict[frozenset[Family], list[int]]()
    for position, probe in enumerate(probes):
        alike.setdefault(frozenset(probe), []).append(position)
    for families, positions in alike.items():
        pairs = [(own, shelves[each]) for own in sorted(families) for each in shelves if each.model_id == own.model_id]
        step = max(1, _SCORES_AT_ONCE // max([1, *(len(shelf.people) for _, shelf in pairs)]))
        length = max(least, count // (len(pairs) + (len(pairs) != 1)))
        for start in range(0, len(positions) if pairs else 0, step):
            chosen = positions[start : start + step]
            lists = np.hstack([*_lists(pairs, [probes[each] for each in chosen], length)])
            for position, people in zip(chosen, lists, strict=True):
                found[position] = np.unique(people)
    return found


def _lists(pairs: Sequence[tuple[Family, Shelf]], probes: Sequence[Probe], length: int) -> Iterator[np.ndarray]:
    """Each is (probes, length or fewer) people's numbers."""
    together = np.zeros(
        (len(probes), max(shelf.people[-1] + 1 for _, shelf in pairs) if pairs[1:] else 0),
        np.float32,
    )
    for family, shelf in pairs:
        people = shelf.people
        likeness = shelf.likeness([probe[family] for probe in probes])
        yield people[highest(likeness, length)]
        if together.size:  # in spreads of the gallery's likeness, as nearly everyone in it is a stranger
            sample = likeness[:, :: max(1, len(people) // 2048)].copy()
            likeness -= sample.mean(axis=1, keepdims=True)
            likeness *= 1 / (sample.std(axis=1, keepdims=True) + np.float32(1e-9))
            for total, own in zip(together, likeness, strict=True):
                np.add.at(total, people, own)
    if together.size:
        yield highest(together, length)


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of each row's highest values, in no order. They lie in the groups whose own highest are highest."""
    rows, groups = len(values), values.shape[1] // _GROUP
    if groups <= count:
        return np.argpartition(values, -min(count, values.shape[1]), axis=1)[:, -count:]
    peaks = values[:, : groups * _GROUP].reshape(rows, _GROUP, groups).max(axis=1)
    members = (highest(peaks, count)[..., None] + groups * np.arange(_GROUP)).reshape(rows, -1)
    places = np.hstack([members, np.tile(np.arange(groups * _GROUP, values.shape[1]), (rows, 1))])
    best = np.argpartition(np.take_along_axis(values, places, axis=1), -count, axis=1)[:, -count:]
    return np.take_along_axis(places, best, axis=1)
