"""Templates on their way into the store, and rosters on their way out."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from visavox.core import InputError, Modality, Template
from visavox.gallery.recogniser import Extraction, Recogniser
from visavox.gallery.roster import Column, Roster
from visavox.store import Packed, Transaction

MAX_SAMPLES = 1000  # for one person and modality


def pack(template: Template) -> Packed:
    vector = template.vector.astype("<f4").tobytes()
    return Packed(float(template.quality), template.condition, vector, b"".join(template.details))


def unpack(packed: Packed) -> Template:
    details = (packed.detail,) if packed.detail else ()
    return Template(np.frombuffer(packed.vector, "<f4").copy(), packed.quality, packed.condition, details)


def add_samples(
    transaction: Transaction, recogniser: Recogniser, name: str, extractions: Iterable[Extraction]
) -> dict[Modality, int]:
    """Store what is new to this person, and pool it with what they had. Returns how many were new."""
    person_id = transaction.person_id(name) or transaction.add_person(name)
    offered: dict[Modality, dict[Packed, str | None]] = {}
    for extraction in extractions:
        for modality, template in extraction.templates.items():
            offered.setdefault(modality, {})[pack(template)] = extraction.file_digest
    added = {}
    for modality, samples in offered.items():
        held = transaction.samples(person_id, modality)
        new = [sample for sample in samples if sample not in held]
        if len(held) + len(new) > MAX_SAMPLES:
            raise InputError(name, f"a person can have at most {MAX_SAMPLES} {modality} samples")
        for sample in new:
            transaction.add_sample(person_id, modality, sample, samples[sample])
        if new:
            pooled = recogniser.matcher(modality).pool([unpack(sample) for sample in held + new])
            transaction.set_pooled(person_id, modality, pack(pooled))
        added[modality] = len(new)
    if any(added.values()):
        transaction.record("enroll", person_id)
    return added


def load_roster(transaction: Transaction, people: Mapping[int, str], whole: bool = False) -> Roster:
    """Vectors only; details are read through this transaction when asked for."""
    position = {person_id: index for index, person_id in enumerate(people)}
    columns = {}
    for modality in Modality:
        indices, vectors, qualities, conditions = [], bytearray(), [], []
        for person_id, pooled in transaction.pooled(modality, None if whole else list(people)):
            indices.append(position[person_id])
            vectors += pooled.vector
            qualities.append(pooled.quality)
            conditions.append(pooled.condition)
        if indices:
            matrix = np.frombuffer(vectors, "<f4").reshape(len(indices), -1)
            columns[modality] = Column.of(indices, matrix, qualities, conditions)
    return Roster(list(people.values()), columns, partial(_details, transaction))


def _details(transaction: Transaction, modality: Modality, names: Sequence[str]) -> list[list[bytes]]:
    ids = (transaction.person_id(name) or 0 for name in names)
    return [[sample.detail for sample in transaction.samples(person_id, modality)] for person_id in ids]


class RosterCache:
    """The whole gallery's vectors, kept in step with the file by rereading only the people who changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._roster = Roster.of({})
        self._people: dict[int, str] = {}
        self._revision = 0

    def current(self, transaction: Transaction) -> Roster:
        # While this transaction reads, no writer can commit, so every thread in here sees one revision.
        revision = transaction.revision()
        with self._lock:
            if revision != self._revision:
                self._catch_up(transaction)
                self._revision = revision
            return replace(self._roster, details=partial(_details, transaction))

    def _catch_up(self, transaction: Transaction) -> None:
        changed = transaction.changed_since(self._revision) if self._revision else None
        if changed == []:
            return
        arriving = transaction.people(changed)
        fresh = load_roster(transaction, arriving, whole=changed is None)
        if leaving := {self._people.pop(each) for each in changed or () if each in self._people}:
            self._roster = self._roster.without(leaving)
        self._roster = self._roster.followed_by(fresh)
        self._people.update(arriving)
