"""Enrolled people as arrays, ready to be compared with a probe all at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from visavox.core import Family, Template
from visavox.scoring.trials import Trials, pair_condition

Probe = Mapping[Family, Template]
"""One person's pooled templates, on either side of a comparison."""

Details = Callable[[Family, Sequence[str]], Sequence[Sequence[bytes]]]
"""Fetches the bulky part of the named people's templates."""


@dataclass(frozen=True, eq=False)
class Column:
    """The people who have templates of one family."""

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

    def trials(self, probe: Template, scores: np.ndarray, people: int) -> Trials:
        """A probe's scores against these rows, spread over all the roster's people."""
        spread, qualities = np.full((2, people), np.nan)
        spread[self.people], qualities[self.people] = scores, probe.quality * self.qualities
        conditions = np.zeros(people, int)
        conditions[self.people] = self.conditions + 1
        pairs = ["", *(pair_condition(probe.condition, name) for name in self.condition_names)]
        return Trials(spread, qualities, np.array(pairs, object)[conditions])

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
    columns: Mapping[Family, Column]  # none is empty
    details: Details
    unlisted: int = 0  # further people who were searched, and found too unlike to be listed

    @classmethod
    def of(cls, people: Mapping[str, Probe]) -> Roster:
        """A roster held wholly in memory."""
        columns = {}
        for family in dict.fromkeys(family for own in people.values() for family in own):
            held = {index: own[family] for index, own in enumerate(people.values()) if family in own}
            vectors = np.stack([each.vector for each in held.values()])
            qualities, conditions = [t.quality for t in held.values()], [t.condition for t in held.values()]
            columns[family] = Column.of(list(held), vectors, qualities, conditions)
        return cls(list(people), columns, _HeldDetails(people))

    def details_of(self, family: Family) -> Sequence[Sequence[bytes]]:
        return self.details(family, [self.names[person] for person in self.columns[family].people])

    def take(self, people: np.ndarray) -> Roster:
        """The people at these indices."""
        new_index = np.full(len(self.names), -1)
        new_index[people] = np.arange(len(people))
        kept = {family: column.take(new_index[column.people] >= 0) for family, column in self.columns.items()}
        columns = {f: replace(each, people=new_index[each.people]) for f, each in kept.items() if len(each.people)}
        return Roster([self.names[person] for person in people.tolist()], columns, self.details)

    def followed_by(self, other: Roster) -> Roster:
        columns = dict(self.columns)
        for family, column in other.columns.items():
            moved = replace(column, people=column.people + len(self.names))
            columns[family] = columns[family].followed_by(moved) if family in columns else moved
        return Roster([*self.names, *other.names], columns, other.details)


@dataclass(frozen=True)
class _HeldDetails:
    """A class rather than a closure, so that a roster can travel to a cluster."""

    people: Mapping[str, Probe]

    def __call__(self, family: Family, names: Sequence[str]) -> list[tuple[bytes, ...]]:
        return [self.people[name][family].details for name in names]
