"""What a process keeps in memory to search everyone, and how that follows the gallery's changes."""

from __future__ import annotations

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from visavox.gallery.models import StoredModels
from visavox.gallery.people import find
from visavox.gallery.rosters import load_roster, read_details, stacked
from visavox.store import Database, Packed, Transaction
from visavox.store.people import Change

WHOLE_UP_TO = 10_000  # people; of more, only an index is kept
_EXACT_FOR_EACH = 6  # so many are read and compared exactly for each place on the shortlist,
_EXACT_SHARE = 1 / 32  # but no more of the gallery than this
_CHANGES_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class _Whole:
    """Everyone's name and vectors."""

    numbers: Mapping[str, int]
    roster: Roster

    @classmethod
    def load(cls, search: Search, people: Mapping[int, str]) -> _Whole:
        numbers = {name: person_id for person_id, name in people.items()}
        return cls(numbers, load_roster(search.transaction, people, search.modalities))

    def __len__(self) -> int:
        return len(self.numbers)

    def holds(self, ids: Collection[int]) -> list[int]:
        return list(set(ids).intersection(self.numbers.values())) if ids else []

    def after(self, search: Search, changed: Sequence[int]) -> _Whole:
        arriving, leaving = search.transaction.people.names(changed), set(changed)
        numbers = {name: each for name, each in self.numbers.items() if each not in leaving}
        roster = self.roster
        if len(numbers) < len(self):
            roster = roster.take(np.flatnonzero([name in numbers for name in roster.names]))
        roster = roster.followed_by(load_roster(search.transaction, arriving, search.modalities))
        return _Whole(numbers | {name: each for each, name in arriving.items()}, roster)

    def rosters(self, search: Search, asked: Sequence[Sequence[Extraction]], length: int) -> Iterator[Roster]:
        roster = replace(self.roster, details=partial(read_details, search.transaction, self.numbers))
        return (roster for _ in asked)


@dataclass(frozen=True, eq=False)
class _Indexed:
    """No names, and only compact vectors. The few who are worth comparing are read from the store."""

    present: np.ndarray  # by person's number
    shelves: Mapping[Family, Shelf]

    @classmethod
    def load(cls, search: Search) -> _Indexed:
        transaction, shelves = search.transaction, dict[Family, Shelf]()
        for family in transaction.samples.families(search.modalities):
            for rows in transaction.samples.all_pooled(family):
                _shelve(shelves, search.recogniser, family, rows)
        return cls(np.bincount(np.fromiter(transaction.people.all_ids(), int)).astype(bool), shelves)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.present))

    def holds(self, ids: Collection[int]) -> list[int]:
        return [each for each in ids if each < len(self.present) and self.present[each]]

    def after(self, search: Search, changed: Sequence[int]) -> _Indexed:
        arriving, leaving = list(search.transaction.people.names(changed)), np.array(self.holds(changed), int)
        present = np.pad(self.present, (0, max(0, max(changed) + 1 - len(self.present))))
        present[leaving], present[arriving] = False, True
        shelves = {family: rest for family, own in self.shelves.items() if (rest := own.without(leaving)).blocks}
        for family, rows in search.transaction.samples.pooled_of(arriving, search.modalities).items():
            _shelve(shelves, search.recogniser, family, rows)
        return _Indexed(present, shelves)

    def rosters(self, search: Search, asked: Sequence[Sequence[Extraction]], length: int) -> Iterator[Roster]:
        probes, size = [search.recogniser.pool(extractions) for extractions in asked], len(self)
        count = min(_EXACT_FOR_EACH * length, int(_EXACT_SHARE * size))
        for ids in likeliest(self.shelves, probes, count, length):
            # Even if nobody can be compared, the roster must show that there are people.
            people = search.transaction.people.names(ids.tolist() or np.flatnonzero(self.present)[:1].tolist())
            yield replace(load_roster(search.transaction, people, search.asked_about), unlisted=size - len(people))


def _shelve(shelves: dict[Family, Shelf], recogniser: Recogniser, family: Family, rows: Mapping[int, Packed]) -> None:
    shelf = shelves.get(family) or Shelf(recogniser.model(family).matcher())
    shelves[family] = shelf.adding(np.array(list(rows)), stacked(rows.values()))


class Search(NamedTuple):
    """The gallery at one moment."""

    transaction: Transaction
    recogniser: Recogniser
    settings: Settings
    asked_about: Collection[Modality]
    modalities: frozenset[Modality]  # these, and those asked about earlier
    held: _Whole | _Indexed
    latest: Change

    def rosters(self, asked: Sequence[Sequence[Extraction]], length: int) -> Iterator[Roster]:
        """For each visitor's captures, a roster that holds at least the `length` people who are most alike."""
        return self.held.rosters(self, asked, length)


_NOBODY = _Whole({}, Roster.of({}))


class Searcher:
    """It rereads only the people who changed, and only in the modalities asked about so far."""

    def __init__(self, database: Database, models: StoredModels, whole_up_to: int | None = None) -> None:
        self._database, self._models = database, models
        self._whole_up_to = WHOLE_UP_TO if whole_up_to is None else whole_up_to
        self._lock = threading.Lock()
        self._last: Search | None = None

    @contextmanager
    def reading(
        self, modalities: Collection[Modality], *, enrolling: bool = False, claim: str | None = None
    ) -> Iterator[Search]:
        """Among everyone, or for the one claimed person, who is read afresh."""
        with self._database.reading() as transaction:
            if claim is None:
                with self._lock:  # a transaction's moment is that of its first query, so each is later than the last
                    search, last = self._start(transaction, modalities, enrolling), self._last
                    search = search._replace(latest=transaction.people.latest_change())
                    search = search._replace(modalities=search.modalities.union(last.modalities if last else ()))
                    self._last = search = search._replace(held=self._current(search, last))
                yield search
            else:
                search = self._start(transaction, modalities, enrolling)
                yield search._replace(held=_Whole.load(search, dict([find(transaction, claim)])))

    def _start(self, transaction: Transaction, modalities: Collection[Modality], enrolling: bool) -> Search:
        recogniser, settings = self._models.configuration(transaction, enrolling)
        return Search(transaction, recogniser, settings, modalities, frozenset(modalities), _NOBODY, Change())

    def _current(self, search: Search, last: Search | None) -> _Whole | _Indexed:
        people = search.transaction.people
        changed: list[int]
        if last is None or last.modalities != search.modalities:
            held, changed = self._load(search), []
        elif search.latest == last.latest:
            held, changed = last.held, []
        elif people.has_seen(last.latest):
            held, changed = last.held, people.changed_since(last.latest.revision)
        else:  # the gallery has been put back to an earlier state
            held, changed = self._load(search), []
        changed += held.holds(people.expired())
        if isinstance(held, _Whole) and changed and people.count() > self._whole_up_to:
            return self._current(search, None)
        for start in range(0, len(changed), _CHANGES_AT_ONCE):
            held = held.after(search, changed[start : start + _CHANGES_AT_ONCE])
        return held

    def _load(self, search: Search) -> _Whole | _Indexed:
        if search.transaction.people.count() > self._whole_up_to:
            return _Indexed.load(search)
        return _Whole.load(search, search.transaction.people.names())
