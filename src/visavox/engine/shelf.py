"""One family's templates in compact form, for a large gallery.

A shelf never changes. Taking in a change makes a new one, which shares every block that the change leaves alone.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from visavox.core import Matcher, Template
from visavox.core.modality import Embedding
from visavox.engine import codes
from visavox.engine.roster import Column

KERNEL_FROM = 30_000  # people; NumPy scans fewer in a few milliseconds, and spares a command the loading of Numba
_BLOCK_BYTES = 2**21


class Block(NamedTuple):
    """Each array has a row for each person."""

    people: np.ndarray  # their numbers, rising
    packed: np.ndarray  # the embedding's codes, stored an axis at a time
    scales: np.ndarray  # what gives the codes unit length
    plain: np.ndarray  # the rest of the vector, as it is
    marks: np.ndarray  # the quality, the condition's index, and the embedding's length

    def take(self, rows: np.ndarray) -> Block:
        return Block(*(part[rows] for part in self))

    @classmethod
    def joined(cls, parts: Sequence[Block]) -> Block:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def laid_out(self) -> Block:
        ordered = self if (np.diff(self.people) > 0).all() else self.take(np.argsort(self.people))
        return ordered._replace(packed=np.asfortranarray(ordered.packed))


@dataclass(frozen=True, eq=False)
class Shelf:
    """A matcher with no embeddings has its whole vectors kept plain."""

    matcher: Matcher
    plain: np.ndarray  # (length,) true where a vector's number is no part of the embedding
    restoring: np.ndarray  # (axes, length), from an embedding back to the other numbers
    span: int  # a block holds the people whose numbers, divided by this, are its key
    blocks: Mapping[int, Block]  # in order; none is empty
    conditions: tuple[str, ...] = ()

    @classmethod
    def empty(cls, matcher: Matcher, length: int) -> Shelf:
        mapping = matcher.embeddings(np.eye(length)) if isinstance(matcher, Embedding) else np.zeros((length, 0))
        plain, restoring = np.count_nonzero(mapping, axis=1) == 0, np.linalg.pinv(mapping).astype(np.float32)
        return cls(
            matcher, plain, restoring, max(256, _BLOCK_BYTES // (len(restoring) // 2 + 4 * int(plain.sum()))), {}
        )

    def adding(self, column: Column) -> Shelf:
        """The column's `people` are their numbers."""
        conditions = tuple(dict.fromkeys(self.conditions + column.condition_names))
        embeddings, blocks = self._embeddings(column.vectors), dict(self.blocks)
        recoded = np.array([conditions.index(name) for name in column.condition_names])[column.conditions]
        marks = np.column_stack([column.qualities, recoded, np.linalg.norm(embeddings, axis=1)]).astype(np.float32)
        new = Block(column.people, *codes.encode(embeddings), column.vectors[:, self.plain], marks)
        for place in np.unique(places := column.people // self.span).tolist():
            blocks[place] = Block.joined([*filter(None, [blocks.get(place)]), new.take(places == place)]).laid_out()
        return replace(self, blocks=dict(sorted(blocks.items())), conditions=conditions)

    def without(self, people: np.ndarray) -> Shelf:
        blocks = dict(self.blocks)
        for place in blocks.keys() & set((people // self.span).tolist()):
            if not (kept := ~np.isin(blocks[place].people, people)).any():
                del blocks[place]
            elif not kept.all():
                blocks[place] = blocks[place].take(kept).laid_out()
        return replace(self, blocks=blocks)

    @cached_property
    def people(self) -> np.ndarray:
        return np.concatenate([block.people for block in self.blocks.values()])

    def likeness(self, probes: Sequence[Template]) -> np.ndarray:
        """(probes, people), higher for more alike."""
        found, start = np.empty((len(probes), len(self.people)), np.float32), 0
        own = codes.scaled(self._embeddings(np.stack([probe.vector for probe in probes])))
        products = codes.products_of_one if len(probes) == 1 and found.size >= KERNEL_FROM else codes.products
        for block in self.blocks.values():
            out = found[:, start : (start := start + len(block.people))]
            if len(self.restoring):
                np.multiply(products(own, block.packed), block.scales, out=out)
            else:
                out[:] = [self.matcher.score(probe, block.plain) for probe in probes]
        return found

    def rough(self, people: np.ndarray) -> Column | None:
        """Nearly the templates of any of these people, whose numbers rise. Its `people` are indices among them."""
        rows = np.searchsorted(self.people, people).clip(max=len(self.people) - 1)
        if not (held := np.flatnonzero(self.people[rows] == people)).size:
            return None
        starts = np.cumsum([0, *(len(block.people) for block in self.blocks.values())])
        parts = zip(
            self.blocks.values(), starts, np.split(rows[held], np.searchsorted(rows[held], starts[1:])), strict=False
        )
        block = Block.joined([block.take(own - start) for block, start, own in parts if len(own)])
        qualities, conditions, lengths = block.marks.T
        embeddings = codes.levels(block.packed)[: len(self.restoring)] * (block.scales * lengths)
        vectors = embeddings.T @ self.restoring
        vectors[:, self.plain] = block.plain
        return Column(held, vectors, qualities, conditions.astype(int), self.conditions)

    def _embeddings(self, vectors: np.ndarray) -> np.ndarray:
        return self.matcher.embeddings(vectors) if isinstance(self.matcher, Embedding) else vectors[:, :0]
