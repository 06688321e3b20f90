"""Moving chosen people between galleries. An export is itself a gallery, so it stays readable as long as any does."""

import os
from collections.abc import Iterable

from visavox.core import InputError, Modality
from visavox.engine.recogniser import Extraction
from visavox.gallery.gallery import Gallery
from visavox.gallery.names import clean_name, enrolled_id
from visavox.gallery.stored import add_samples, unpack
from visavox.store import Packed, Transaction
from visavox.store.database import new_private_file


def export_people(gallery: Gallery, names: Iterable[str], path: str | os.PathLike[str]) -> None:
    """Write a new gallery of these people, with the same models, calibration and settings."""
    recogniser = gallery.recogniser
    with (
        new_private_file(path) as draft,
        Gallery(draft, models=recogniser.models.values()) as export,
        export.database.writing() as target,
        gallery.database.reading() as source,
    ):
        for setting, value in source.settings().items():
            target.set_setting(setting, value)
        for name in map(clean_name, names):
            add_samples(target, recogniser, name, _extractions(_samples(source, enrolled_id(source, name))))


def import_people(gallery: Gallery, path: str | os.PathLike[str], names: Iterable[str] = ()) -> list[str]:
    """Copy the named people, or everyone, from another gallery: all of them or none. Returns their names."""
    recogniser = gallery.recogniser
    with Gallery(path, create=False) as other, other.database.reading() as source:
        if other.database.path.samefile(gallery.database.path):
            raise InputError(path, "a gallery cannot import itself")
        people = {clean_name(name): enrolled_id(source, name) for name in names}
        people = people or {name: person_id for person_id, name in source.people().items()}
        ids = list(people.values())
        gallery.check_models({m: model_id for m, model_id in source.model_ids().items() if any(source.pooled(m, ids))})
        with gallery.database.writing() as target:
            for name, person_id in people.items():
                samples = _samples(source, person_id)
                namesake = target.person_id(name)
                # Two people who only share a name must never be merged; a sample in common shows it is one person.
                if namesake and set(samples).isdisjoint(_samples(target, namesake)):
                    raise InputError(path, f"{name} is already enrolled from other captures; remove one of the two")
                add_samples(target, recogniser, name, _extractions(samples))
    return sorted(people)


def _samples(transaction: Transaction, person_id: int) -> list[tuple[Modality, Packed]]:
    return [(modality, sample) for modality in Modality for sample in transaction.samples(person_id, modality)]


def _extractions(samples: Iterable[tuple[Modality, Packed]]) -> list[Extraction]:
    return [Extraction({modality: unpack(sample)}) for modality, sample in samples]
