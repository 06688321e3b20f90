"""The two forms in which a process holds a gallery in memory. Neither changes: a change makes a new one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from visavox.core import Family, Modality
from visavox.engine.extraction import Extraction
from visavox.engine.index import Shelf, likeliest
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings
from visavox.gallery.rosters import load_roster, read_details, stacked
from visavox.store import Packed, Transaction

_EXACT_FOR_EACH = 6  # so many are read and compared exactly for each place on the shortlist,
_EXACT_SHARE = 1 / 32  # but no more of the gallery than this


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

    def rosters(self, search: Search, asked: Sequence[Sequence[Extraction]], length: int) -> Iterator[Roster]:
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
        for family, rows in search.transaction.samples.pooled_of(arriving, search.modalities).items():
            shelve(shelves, search.recogniser, family, rows)
        return Indexed(present, shelves)

    def rosters(self, search: Search, asked: Sequence[Sequence[Extraction]], length: int) -> Iterator[Roster]:
        probes, size = [search.recogniser.pool(extractions) for extractions in asked], len(self)
        count = min(_EXACT_FOR_EACH * length, int(_EXACT_SHARE * size))
        for ids in likeliest(self.shelves, probes, count, length):
            # Even if nobody can be compared, the roster must show that there are people.
            people = search.transaction.people.names(ids.tolist() or np.flatnonzero(self.present)[:1].tolist())
            yield replace(load_roster(search.transaction, people, search.modalities), unlisted=size - len(people))


def shelve(shelves: dict[Family, Shelf], recogniser: Recogniser, family: Family, rows: Mapping[int, Packed]) -> None:
    shelf = shelves.get(family) or Shelf(recogniser.model(family).matcher())
    shelves[family] = shelf.adding(np.array(list(rows)), stacked(rows.values()))


class Search(NamedTuple):
    """The gallery at one moment."""

    transaction: Transaction
    recogniser: Recogniser
    settings: Settings
    modalities: frozenset[Modality]
    held: Whole | Indexed = Whole({}, Roster.of({}))

    def rosters(self, asked: Sequence[Sequence[Extraction]], length: int) -> Iterator[Roster]:
        """For each visitor's captures, a roster that holds at least the `length` people who are most alike."""
        return self.held.rosters(self, asked, length)
