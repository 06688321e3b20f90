"""Keeping what a process holds in memory in step with the gallery."""

from __future__ import annotations

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from visavox.core import Modality
from visavox.gallery.held import Indexed, Search, Whole
from visavox.gallery.models import StoredModels
from visavox.gallery.people import find
from visavox.store import Database, Transaction
from visavox.store.people import Change

WHOLE_UP_TO = 10_000  # people; of more, only an index is kept
_PEOPLE_AT_ONCE = 4096


class _Known(NamedTuple):
    held: Whole | Indexed
    modalities: frozenset[Modality]
    latest: Change  # people who changed after this are to be read again


class Searcher:
    """It rereads only the people who changed, and only in the modalities asked about so far."""

    def __init__(self, database: Database, models: StoredModels, whole_up_to: int | None = None) -> None:
        self._database, self._models = database, models
        self._whole_up_to = WHOLE_UP_TO if whole_up_to is None else whole_up_to
        self._lock = threading.Lock()
        self._known: _Known | None = None

    @contextmanager
    def reading(
        self, modalities: Collection[Modality], *, enrolling: bool = False, claim: str | None = None
    ) -> Iterator[Search]:
        """Among everyone, or for the one claimed person, who is read afresh."""
        while True:
            with self._database.reading() as transaction:
                if search := self._search(transaction, frozenset(modalities), enrolling, claim):
                    yield search
                    return
            with self._lock:
                self._load(frozenset(modalities))

    def _search(
        self, transaction: Transaction, modalities: frozenset[Modality], enrolling: bool, claim: str | None
    ) -> Search | None:
        if claim is not None:
            search = Search(transaction, *self._models.configuration(transaction, enrolling), modalities)
            return search._replace(held=Whole.load(search, dict([find(transaction, claim)])))
        with self._lock:  # a transaction's moment is that of its first query, so each is later than the last
            search = Search(transaction, *self._models.configuration(transaction, enrolling), modalities)
            self._known = known = self._known and self._caught_up(search, self._known)
        return search._replace(held=known.held) if known and modalities <= known.modalities else None

    def _caught_up(self, search: Search, known: _Known) -> _Known | None:
        """None if the gallery has been put back to an earlier state, or has become too large to be held whole."""
        people, held = search.transaction.people, known.held
        changed = held.holds(people.expired())
        if (latest := people.latest_change()) != known.latest:
            if not people.has_seen(known.latest) or (isinstance(held, Whole) and people.count() > self._whole_up_to):
                return None
            changed += people.changed_since(known.latest.revision)
        for start in range(0, len(changed), _PEOPLE_AT_ONCE):
            held = held.after(search._replace(modalities=known.modalities), changed[start : start + _PEOPLE_AT_ONCE])
        return _Known(held, known.modalities, latest)

    def _load(self, wanted: frozenset[Modality]) -> None:
        """An index is read in many short transactions, so as to hold up no writer. Catching up then mends it."""
        known, had = self._known, self._known.modalities if self._known else frozenset()
        if known and wanted <= had:  # another thread was quicker
            return
        with self._database.reading() as transaction:
            search = Search(transaction, *self._models.configuration(transaction), wanted | had)
            if not known or isinstance(known.held, Whole):
                people, latest = transaction.people, transaction.people.latest_change()
                if people.count() <= self._whole_up_to:
                    self._known = _Known(Whole.load(search, people.names()), wanted | had, latest)
                    return
                present = np.bincount(np.fromiter(people.all_ids(), int)).astype(bool)
                known = _Known(Indexed(present, {}), frozenset(), latest)
        held, search = known.held, search._replace(modalities=wanted - known.modalities)
        assert isinstance(held, Indexed)
        ids = np.flatnonzero(held.present)
        for start in range(0, len(ids), _PEOPLE_AT_ONCE):
            with self._database.reading() as transaction:
                held = held.adding(search._replace(transaction=transaction), ids[start:][:_PEOPLE_AT_ONCE].tolist())
        self._known = _Known(held, wanted | known.modalities, known.latest)
