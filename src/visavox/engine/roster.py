"""Enrolled people as arrays, ready to be compared with a probe all at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from visavox.core import Modality, Template

Details = Callable[[Modality, Sequence[str]], Sequence[Sequence[bytes]]]
"""Fetches the bulky part of the named people's templates."""


@dataclass(frozen=True, eq=False)
class Column:
    """The people who have one modality."""

    people: np.ndarray  # (rows,) indices into the roster's names
    vectors: np.ndarray  # (rows, length)
    qualities: np.ndarray  # (rows,)
    conditions: np.ndarray  # (rows,) indices into condition_names
    condition_names: tuple[str, ...]

    @classmethod
    def of(
        cls, people: Sequence[int], vectors: np.ndarray, qualities: Sequence[float], conditions: Sequence[str]
    ) -> Column:
        codes = {name: code for code, name in enumerate(dict.fromkeys(conditions))}
        coded = np.array([codes[name] for name in conditions])
        return cls(np.array(people), vectors, np.array(qualities), coded, tuple(codes))

    def take(self, rows: np.ndarray) -> Column:
        parts = self.people[rows], self.vectors[rows], self.qualities[rows], self.conditions[rows]
        return Column(*parts, self.condition_names)

    def followed_by(self, other: Column) -> Column:
        names = tuple(dict.fromkeys(self.condition_names + other.condition_names))
        recoded = np.array([names.index(name) for name in other.condition_names])[other.conditions]
        return Column(
            np.concatenate([self.people, other.people]),
            np.concatenate([self.vectors, other.vectors]),
            np.concatenate([self.qualities, other.qualities]),
            np.concatenate([self.conditions, recoded]),
            names,
        )


@dataclass(frozen=True, eq=False)
class Roster:
    names: Sequence[str]
    columns: Mapping[Modality, Column]
    details: Details

    @classmethod
    def of(cls, people: Mapping[str, Mapping[Modality, Template]]) -> Roster:
        """A roster held wholly in memory, from each person's pooled templates."""
        columns = {}
        for modality in Modality:
            held = {index: own[modality] for index, own in enumerate(people.values()) if modality in own}
            if held:
                vectors = np.stack([each.vector for each in held.values()])
                qualities, conditions = [t.quality for t in held.values()], [t.condition for t in held.values()]
                columns[modality] = Column.of(list(held), vectors, qualities, conditions)
        return cls(list(people), columns, _HeldDetails(people))

    def without(self, leaving: Collection[str]) -> Roster:
        stays = np.array([name not in leaving for name in self.names], bool)
        new_index = np.cumsum(stays) - 1
        kept = {modality: column.take(stays[column.people]) for modality, column in self.columns.items()}
        columns = {
            m: replace(column, people=new_index[column.people]) for m, column in kept.items() if len(column.people)
        }
        return Roster([name for name in self.names if name not in leaving], columns, self.details)

    def followed_by(self, other: Roster) -> Roster:
        columns = dict(self.columns)
        for modality, column in other.columns.items():
            moved = replace(column, people=column.people + len(self.names))
            columns[modality] = columns[modality].followed_by(moved) if modality in columns else moved
        return Roster([*self.names, *other.names], columns, other.details)


@dataclass(frozen=True)
class _HeldDetails:
    """A class rather than a closure, so that a roster can travel to a cluster."""

    people: Mapping[str, Mapping[Modality, Template]]

    def __call__(self, modality: Modality, names: Sequence[str]) -> list[tuple[bytes, ...]]:
        return [self.people[name][modality].details for name in names]
