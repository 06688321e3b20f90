"""A large gallery's vectors in compact form, which tell quickly who is worth comparing exactly.

An index never changes. Taking in a change makes a new one, which shares every block that the change leaves alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from visavox.core import Family, Matcher, Template
from visavox.core.modality import Embedding
from visavox.engine.blas import one_blas_thread
from visavox.engine.roster import Probe

_BLOCK_BYTES = 2**21
_KERNEL_FROM = 2**24  # numbers; NumPy scans fewer in less time than Numba takes to load
_SCORES_AT_ONCE = 2**24
_GROUP = 32


class Block(NamedTuple):
    people: np.ndarray  # (rows,) their numbers
    rows: np.ndarray  # (rows, length): embeddings as int8, or whole vectors if the matcher has no embeddings
    scales: np.ndarray  # (rows,) what gives an embedding unit length

    def take(self, kept: np.ndarray) -> Block:
        return Block(*(part[kept] for part in self))


@dataclass(frozen=True, eq=False)
class Shelf:
    """One family's templates. A person's number tells which block is theirs."""

    matcher: Matcher
    blocks: Mapping[int, Block] = field(default_factory=dict)  # none is empty
    span: int = 1

    def adding(self, people: np.ndarray, vectors: np.ndarray) -> Shelf:
        new, blocks = self._packed(people, vectors), dict(self.blocks)
        span = max(256, _BLOCK_BYTES // new.rows[0].nbytes)
        for place in np.unique(people // span).tolist():
            parts = [*filter(None, [blocks.get(place)]), new.take(people // span == place)]
            blocks[place] = Block(*map(np.concatenate, zip(*parts, strict=True)))
        return Shelf(self.matcher, blocks, span)

    def without(self, people: np.ndarray) -> Shelf:
        blocks = dict(self.blocks)
        for place in blocks.keys() & set((people // self.span).tolist()):
            if not (kept := ~np.isin(blocks[place].people, people)).any():
                del blocks[place]
            elif not kept.all():
                blocks[place] = blocks[place].take(kept)
        return replace(self, blocks=blocks)

    def __len__(self) -> int:
        return sum(len(block.people) for block in self.blocks.values())

    def people(self) -> np.ndarray:
        return np.concatenate([block.people for block in self.blocks.values()])

    def likeness(self, probes: Sequence[Template]) -> np.ndarray:
        """(probes, people), higher for more alike."""
        blocks = self.blocks.values()
        if not isinstance(self.matcher, Embedding):
            return np.array([np.concatenate([self.matcher.score(p, block.rows) for block in blocks]) for p in probes])
        own = self._packed(np.zeros(len(probes), int), np.stack([probe.vector for probe in probes])).rows
        found, start = np.empty((len(probes), len(self)), np.float32), 0
        multiply = _by_kernel if len(probes) == 1 and found.size * own.size >= _KERNEL_FROM else _by_blas
        for block in blocks:
            multiply(own, block, found[:, start : (start := start + len(block.people))])
        return found

    def _packed(self, people: np.ndarray, vectors: np.ndarray) -> Block:
        if not isinstance(self.matcher, Embedding):
            return Block(people, vectors, np.ones(len(people), np.float32))
        embeddings = np.asarray(self.matcher.embeddings(vectors), np.float32)
        codes = np.rint(embeddings * (127 / (np.abs(embeddings).max(axis=1, keepdims=True) + np.float32(1e-30))))
        lengths = np.sqrt(np.einsum("ij,ij->i", codes, codes))
        return Block(people, codes.astype(np.int8, order="C"), 1 / np.maximum(lengths, 1))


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
    numbers = [shelf.people() for _, shelf in pairs]
    together = np.zeros((len(probes), max(each.max() for each in numbers) + 1 if pairs[1:] else 0), np.float32)
    for (family, shelf), people in zip(pairs, numbers, strict=True):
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


def _by_blas(probes: np.ndarray, block: Block, out: np.ndarray) -> None:
    np.matmul(probes.astype(np.float32), block.rows.astype(np.float32).T, out=out)
    out *= block.scales


def _by_kernel(probes: np.ndarray, block: Block, out: np.ndarray) -> None:
    from visavox.engine.scanning import scaled_products

    scaled_products(probes[0], block.rows, block.scales, out[0])
