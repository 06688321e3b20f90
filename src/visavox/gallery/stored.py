"""Templates on their way into the store, and rosters on their way out."""

import threading
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from visavox.core import InputError, Modality, Template
from visavox.engine.blas import one_blas_thread
from visavox.engine.recogniser import Extraction, Recogniser
from visavox.engine.roster import Column, Roster
from visavox.store import Packed, Transaction

MAX_SAMPLES = 1000  # for one person and modality


def pack(template: Template) -> Packed:
    vector = template.vector.astype("<f4").tobytes()
    return Packed(float(template.quality), template.condition, vector, b"".join(template.details))


def unpack(packed: Packed) -> Template:
    details = (packed.detail,) if packed.detail else ()
    return Template(np.frombuffer(packed.vector, "<f4").copy(), packed.quality, packed.condition, details)


@one_blas_thread()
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
            if pooled.details:
                transaction.choose_details(person_id, modality, pooled.details)
        added[modality] = len(new)
    if any(added.values()):
        transaction.record("enroll", person_id)
    return added


def load_roster(
    transaction: Transaction, people: Mapping[int, str], modalities: Collection[Modality], whole: bool = False
) -> Roster:
    """Vectors only; details are read through this transaction when asked for."""
    position = {person_id: index for index, person_id in enumerate(people)}
    columns = {}
    for modality in modalities:
        indices, vectors, qualities, conditions = [], bytearray(), [], []
        for person_id, pooled in transaction.pooled(modality, None if whole else list(people)):
            indices.append(position[person_id])
            vectors += pooled.vector
            qualities.append(pooled.quality)
            conditions.append(pooled.condition)
        if indices:
            matrix = np.frombuffer(vectors, "<f4").reshape(len(indices), -1)
            columns[modality] = Column.of(indices, matrix, qualities, conditions)
    return Roster(list(people.values()), columns, transaction.details)


class RosterCache:
    """The gallery's vectors, for the modalities asked about so far. It rereads only the people who changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._roster = Roster.of({})
        self._people: dict[int, str] = {}
        self._modalities: set[Modality] | None = None
        self._revision = 0

    def current(self, transaction: Transaction, modalities: set[Modality]) -> Roster:
        # While this transaction reads, no writer can commit, so every thread in here sees one revision.
        revision = transaction.revision()
        with self._lock:
            if self._modalities is None or not modalities <= self._modalities:
                self._load(transaction, modalities.union(self._modalities or ()))
            elif changed := transaction.changed_since(self._revision):
                self._catch_up(transaction, changed, self._modalities)
            self._revision = revision
            return replace(self._roster, details=transaction.details)

    def _load(self, transaction: Transaction, modalities: set[Modality]) -> None:
        people = transaction.people()
        self._roster = load_roster(transaction, people, modalities, whole=True)
        self._people, self._modalities = people, modalities

    def _catch_up(self, transaction: Transaction, changed: list[int], modalities: set[Modality]) -> None:
        arriving = transaction.people(changed)
        fresh = load_roster(transaction, arriving, modalities)
        if leaving := {self._people.pop(each) for each in changed if each in self._people}:
            self._roster = self._roster.without(leaving)
        self._roster = self._roster.followed_by(fresh)
        self._people.update(arriving)
