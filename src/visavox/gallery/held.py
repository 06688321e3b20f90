"""The two forms in which a process holds a gallery in memory. Neither changes: a change makes a new one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from visavox.core import Family, Modality
from visavox.engine.extraction import Extraction
from visavox.engine.index import likeliest
from visavox.engine.recogniser import SHORTLIST, Recogniser
from visavox.engine.roster import Probe, Roster
from visavox.engine.settings import Settings
from visavox.engine.shelf import Shelf
from visavox.gallery.rosters import column_of, load_roster, read_details
from visavox.store import Transaction

_ROUGHLY = 768  # people whose rough templates a query scores
_CLOSE = 32  # of those, so many are read if the probe has no details, since the estimates are then close


@dataclass(frozen=True, eq=False)
class Whole:
    """Everyone's name and vectors."""

    numbers: Mapping[str, int]
    roster: Roster

    @classmethod
    def load(cls, search: Search, people: Mapping[int, str]) -> Whole:
        numbers = {name: person_id for person_id, name in people.items()}
        return cls(numbers, load_roster(search.transaction, people, search.modalities))

    def __len__(self) -> int:
        return len(self.numbers)

    def holds(self, ids: Collection[int]) -> list[int]:
        return list(set(ids).intersection(self.numbers.values())) if ids else []

    def after(self, search: Search, changed: Sequence[int]) -> Whole:
        arriving, leaving = search.transaction.people.names(changed), set(changed)
        numbers = {name: each for name, each in self.numbers.items() if each not in leaving}
        roster = self.roster
        if len(numbers) < len(self):
            roster = roster.take(np.flatnonzero([name in numbers for name in roster.names]))
        roster = roster.followed_by(load_roster(search.transaction, arriving, search.modalities))
        return Whole(numbers | {name: each for each, name in arriving.items()}, roster)

    def rosters(
        self, search: Search, asked: Sequence[Sequence[Extraction]], length: int, most: int
    ) -> Iterator[Roster]:
        roster = replace(self.roster, details=partial(read_details, search.transaction, self.numbers))
        return (roster for _ in asked)


@dataclass(frozen=True, eq=False)
class Indexed:
    """No names, and only compact vectors. The few who are worth comparing are read from the store."""

    present: np.ndarray  # by person's number
    shelves: Mapping[Family, Shelf]

    def __len__(self) -> int:
        return int(np.count_nonzero(self.present))

    def holds(self, ids: Collection[int]) -> list[int]:
        return [each for each in ids if each < len(self.present) and self.present[each]]

    def after(self, search: Search, changed: Sequence[int]) -> Indexed:
        arriving, leaving = list(search.transaction.people.names(changed)), np.array(changed)
        present = np.pad(self.present, (0, max(0, max(changed) + 1 - len(self.present))))
        present[leaving], present[arriving] = False, True
        shelves = {family: rest for family, own in self.shelves.items() if (rest := own.without(leaving)).blocks}
        return Indexed(present, shelves).adding(search, arriving)

    def adding(self, search: Search, ids: Sequence[int]) -> Indexed:
        """With these people's templates, in the search's modalities."""
        shelves = dict(self.shelves)
        for family, rows in search.transaction.samples.pooled_of(ids, search.modalities).items():
            column = column_of(list(rows), rows.values())
            shelf = shelves.get(family) or Shelf.empty(
                search.recogniser.model(family).matcher(), column.vectors.shape[1]
            )
            shelves[family] = shelf.adding(column)
        return replace(self, shelves=shelves)

    def rosters(
        self, search: Search, asked: Sequence[Sequence[Extraction]], length: int, most: int
    ) -> Iterator[Roster]:
        probes, size = [search.recogniser.pool(extractions) for extractions in asked], len(self)
        for probe, ids in zip(probes, likeliest(self.shelves, probes, min(most, size // 16), length), strict=True):
            chosen = self._best(search.recogniser, probe, ids, length) if len(ids) > length else ids.tolist()
            # Even if nobody can be compared, the roster must show that there are people.
            people = search.transaction.people.names(chosen or np.flatnonzero(self.present)[:1].tolist())
            yield replace(load_roster(search.transaction, people, search.modalities), unlisted=size - len(people))

    def _best(self, recogniser: Recogniser, probe: Probe, ids: np.ndarray, length: int) -> list[int]:
        """By the calibrated scores of their rough templates."""
        asked = {family.model_id for family in probe}
        columns = {f: own for f, shelf in self.shelves.items() if f.model_id in asked and (own := shelf.rough(ids))}
        rough = replace(Roster.of({}), names=ids.tolist(), columns=columns)
        return ids[recogniser.likeliest(probe, rough, length)].tolist()


class Search(NamedTuple):
    """The gallery at one moment."""

    transaction: Transaction
    recogniser: Recogniser
    settings: Settings
    modalities: frozenset[Modality]
    held: Whole | Indexed = Whole({}, Roster.of({}))

    def roster(self, extractions: Sequence[Extraction], top: int) -> Roster:
        """Everyone, or all who are worth comparing exactly."""
        detailed = any(template.details for each in extractions for template in each.templates.values())
        return next(self.held.rosters(self, [extractions], max(top, SHORTLIST if detailed else _CLOSE), _ROUGHLY))

    def rosters(self, asked: Sequence[Sequence[Extraction]], length: int) -> Iterator[Roster]:
        """For each person's captures: everyone, or so many who seem most alike. It is quicker, and less thorough."""
        return self.held.rosters(self, asked, length, length)
