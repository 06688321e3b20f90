"""A large gallery's vectors in compact form, which tell quickly who is worth comparing exactly.

An index never changes. Taking in a change makes a new one, which shares every block that the change leaves alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from visavox.core import Family, Matcher, Template
from visavox.core.modality import Embedding
from visavox.engine import codes
from visavox.engine.blas import one_blas_thread
from visavox.engine.roster import Probe

_BLOCK_BYTES = 2**20
KERNEL_FROM = 30_000  # people; NumPy scans fewer in a few milliseconds, and spares a command the loading of Numba
_SCORES_AT_ONCE = 2**24
_GROUP = 32


class Block(NamedTuple):
    people: np.ndarray  # (rows,) their numbers
    rows: np.ndarray  # (rows, length): embeddings' codes, or whole vectors if the matcher has no embeddings
    scales: np.ndarray  # (rows,) what gives an embedding unit length

    def take(self, kept: np.ndarray) -> Block:
        return Block(*(part[kept] for part in self))

    def laid_out(self) -> Block:
        """Codes are scanned an axis at a time."""
        return self._replace(rows=np.asfortranarray(self.rows)) if self.rows.dtype == np.uint8 else self


@dataclass(frozen=True, eq=False)
class Shelf:
    """One family's templates. A person's number tells which block is theirs."""

    matcher: Matcher
    blocks: Mapping[int, Block] = field(default_factory=dict)  # none is empty
    span: int = 1

    def adding(self, people: np.ndarray, vectors: np.ndarray) -> Shelf:
        if isinstance(self.matcher, Embedding):
            new = Block(people, *codes.encode(self.matcher.embeddings(vectors)))
        else:
            new = Block(people, vectors, np.ones(len(people), np.float32))
        blocks, span = dict(self.blocks), max(256, _BLOCK_BYTES // new.rows[0].nbytes)
        for place in np.unique(people // span).tolist():
            parts = [*filter(None, [blocks.get(place)]), new.take(people // span == place)]
            blocks[place] = Block(*map(np.concatenate, zip(*parts, strict=True))).laid_out()
        return Shelf(self.matcher, blocks, span)

    def without(self, people: np.ndarray) -> Shelf:
        blocks = dict(self.blocks)
        for place in blocks.keys() & set((people // self.span).tolist()):
            if not (kept := ~np.isin(blocks[place].people, people)).any():
                del blocks[place]
            elif not kept.all():
                blocks[place] = blocks[place].take(kept).laid_out()
        return replace(self, blocks=blocks)

    def __len__(self) -> int:
        return sum(len(block.people) for block in self.blocks.values())

    @cached_property
    def people(self) -> np.ndarray:
        return np.concatenate([block.people for block in self.blocks.values()])

    def likeness(self, probes: Sequence[Template]) -> np.ndarray:
        """(probes, people), higher for more alike."""
        blocks = self.blocks.values()
        if not isinstance(self.matcher, Embedding):
            return np.array([np.concatenate([self.matcher.score(p, block.rows) for block in blocks]) for p in probes])
        own = codes.scaled(self.matcher.embeddings(np.stack([probe.vector for probe in probes])))
        found, start = np.empty((len(probes), len(self)), np.float32), 0
        products = codes.products_of_one if len(probes) == 1 and found.size >= KERNEL_FROM else codes.products
        for block in blocks:
            out = found[:, start : (start := start + len(block.people))]
            np.multiply(products(own, block.rows), block.scales, out=out)
        return found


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
        step = max(1, _SCORES_AT_ONCE // max([1, *(len(shelf) for _, shelf in pairs)]))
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
        (len(probes), max(shelf.blocks[max(shelf.blocks)].people.max() + 1 for _, shelf in pairs) if pairs[1:] else 0),
        np.float32,
    )
    for family, shelf in pairs:
        people = shelf.people
        likeness = shelf.likeness([probe[family] for probe in probes]).astype(np.float32, copy=False)
        yield people[highest(likeness, length)]
        if together.size:  # in spreads of the gallery's likeness, as nearly everyone in it is a stranger
            sample = likeness[:, :: max(1, len(people) // 2048)].copy()
            likeness -= sample.mean(axis=1, keepdims=True)
            likeness /= sample.std(axis=1, keepdims=True) + np.float32(1e-9)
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
