"""Rosters on their way out of the store."""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from visavox.core import Family, Modality
from visavox.engine.roster import Column, Roster
from visavox.store import Transaction


def load_roster(
    transaction: Transaction, people: Mapping[int, str], modalities: Collection[Modality], whole: bool = False
) -> Roster:
    """Vectors only; details are read through this transaction when asked for."""
    position, ids = {person_id: index for index, person_id in enumerate(people)}, None if whole else list(people)
    columns = {}
    for family in transaction.samples.families(modalities, ids):
        indices, vectors, qualities, conditions = [], bytearray(), [], []
        for person_id, pooled in transaction.samples.pooled(family, ids):
            if person_id in position:  # or else expired
                indices.append(position[person_id])
                vectors += pooled.vector
                qualities.append(pooled.quality)
                conditions.append(pooled.condition)
        if indices:
            matrix = np.frombuffer(vectors, "<f4").reshape(len(indices), -1)
            columns[family] = Column.of(indices, matrix, qualities, conditions)
    numbers = {name: person_id for person_id, name in people.items()}
    return Roster(list(numbers), columns, partial(_details, transaction, numbers))


def _details(
    transaction: Transaction, numbers: Mapping[str, int], family: Family, names: Sequence[str]
) -> list[list[bytes]]:
    return transaction.samples.details(family, [numbers[name] for name in names])


class RosterCache:
    """The gallery's vectors, for the modalities asked about so far. It rereads only the people who changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._roster = Roster.of({})
        self._people: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        self._modalities: set[Modality] | None = None
        self._revision = 0

    def current(self, transaction: Transaction, modalities: set[Modality]) -> Roster:
        # While this transaction reads, no writer can commit, so every thread in here sees one revision.
        revision = transaction.people.revision()
        with self._lock:
            expired = [each for each in transaction.people.expired() if each in self._people]
            if self._modalities is None or not modalities <= self._modalities:
                self._load(transaction, modalities.union(self._modalities or ()))
            elif changed := transaction.people.changed_since(self._revision) + expired:
                self._catch_up(transaction, changed, self._modalities)
            self._revision = revision
            return replace(self._roster, details=partial(_details, transaction, self._numbers))

    def _load(self, transaction: Transaction, modalities: set[Modality]) -> None:
        people = transaction.people.names()
        self._roster = load_roster(transaction, people, modalities, whole=True)
        self._people, self._modalities = people, modalities
        self._numbers = {name: person_id for person_id, name in people.items()}

    def _catch_up(self, transaction: Transaction, changed: list[int], modalities: set[Modality]) -> None:
        arriving = transaction.people.names(changed)
        fresh = load_roster(transaction, arriving, modalities)
        if leaving := {self._people.pop(each) for each in changed if each in self._people}:
            self._roster = self._roster.take(np.flatnonzero([name not in leaving for name in self._roster.names]))
            self._numbers = {name: each for name, each in self._numbers.items() if name not in leaving}
        self._roster = self._roster.followed_by(fresh)
        self._people.update(arriving)
        self._numbers.update({name: person_id for person_id, name in arriving.items()})
