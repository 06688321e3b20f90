"""People leaving a gallery, and arriving from another. An export is itself a gallery, so it stays readable."""

import base64
import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import asdict
from typing import Any

from visavox.core import InputError
from visavox.engine.settings import Settings
from visavox.gallery import people
from visavox.gallery.gallery import Gallery
from visavox.gallery.log import EVERY_ENTRY
from visavox.gallery.models import StoredModels, settings_of
from visavox.gallery.samples import add_samples
from visavox.store import Database, ModelRow, Sample, Transaction
from visavox.store.copying import copy_all, copy_to_new, create

_log = logging.getLogger("visavox")


def export_people(gallery: Gallery, names: Iterable[str], path: str | os.PathLike[str]) -> None:
    """Write a new gallery of these people, with the same models, calibrations and settings."""
    _write_new(gallery.database, names, path)


def import_people(
    gallery: Gallery,
    path: str | os.PathLike[str],
    names: Iterable[str] = (),
    warn: Callable[[str], object] = _log.warning,
) -> list[str]:
    """Copy the named people, or everyone, from another gallery: all of them or none. Returns their names.

    A gallery that has never been used takes the whole of the other, with its keys and its log.
    """
    with closing(Database(path, untouched=True)) as other, gallery.writing() as target:
        if other.is_at(gallery.database.location):
            raise InputError(path, "a gallery cannot import itself")
        if not (names := list(names)) and target.is_unused():
            return _take_over(other, target)
        with other.reading() as source:
            chosen = dict(people.find(source, name) for name in names) or source.people.names()
            returning = _maybe_erased(source, target, chosen)
            _copy(source, gallery.models, target, chosen, path)
    for name in returning:
        warn(f"{name} may have been erased from this gallery after this copy was made. If so, remove them again.")
    return sorted(chosen.values())


def restore_people(
    source: str | os.PathLike[str], path: str | os.PathLike[str], names: Iterable[str] = ()
) -> list[str]:
    """Import into a new gallery: the whole of the other, or the named people with its models and settings."""
    with closing(Database(source, untouched=True)) as other:
        if names := list(names):
            return _write_new(other, names, path)
        copy_to_new(other, path)
    with closing(Database(path)) as copy, copy.reading() as transaction:
        return sorted(transaction.people.names().values())


def disclose(gallery: Gallery, name: str) -> dict[str, Any]:
    """All that a gallery holds about a person, as JSON: for a request from that person."""
    with gallery.database.reading():
        record, templates = gallery.person(name).to_json(), gallery.templates(name)
        history = gallery.audit(EVERY_ENTRY, person=name)
    for sample, template in zip(record["samples"], templates, strict=True):
        numbers = template.vector.astype("<f4").tobytes() + b"".join(template.details)
        sample["template"] = base64.b64encode(numbers).decode()
    about = (
        "This is all that the gallery holds about this person. It keeps no photo, recording or scan. Each sample's "
        "template is the list of numbers that the named model made from one, in Base64. Times are in UTC."
    )
    events = [{field: getattr(entry, field) for field in ("time", "action", "key")} for entry in history]
    return {"about": about, **record, "history": events}


def _write_new(other: Database, names: Iterable[str], path: str | os.PathLike[str]) -> list[str]:
    chosen: dict[int, str] = {}

    def fill(target: Transaction) -> None:
        with other.reading() as source:
            chosen.update(people.find(source, name) for name in names)
            _take_configuration(source, target)
            _copy(source, StoredModels(other), target, chosen, path)

    create(path, fill)
    return sorted(chosen.values())


def _take_over(other: Database, target: Transaction) -> list[str]:
    """What was chosen for the target stays: its models as the newest, its calibrations and changed settings."""
    own = [(row, target.models.file(row.id) or b"") for row in target.models.rows()]
    defaults = asdict(Settings())
    changed = {name: value for name, value in asdict(settings_of(target)).items() if value != defaults[name]}
    copy_all(other, target)
    for row, file in own:
        rows, (shipped, local) = target.models.rows(), _calibrations(row)
        if all(each.id != row.id for each in rows):
            target.models.add(row.id, row.modality, file, shipped)
        elif [each.id for each in rows if each.modality == row.modality][-1] != row.id:
            target.models.renew(row.id, shipped)
        if local:
            target.models.calibrate(row.id, local)
    if changed.get("require_consent"):
        people.refuse_any_without_consent(target)
    target.set_setting("decisions", asdict(settings_of(target)) | changed)
    return sorted(target.people.names().values())


def _calibrations(row: ModelRow) -> list[Any]:
    return [json.loads(text or "null") for text in (row.calibration, row.local_calibration)]


def _take_configuration(source: Transaction, target: Transaction) -> None:
    for setting, value in source.settings().items():
        target.set_setting(setting, value)
    _take_models(source, target, {row.id for row in source.models.rows()})


def _take_models(source: Transaction, target: Transaction, wanted: set[str]) -> None:
    """Behind the target's own, so that its new samples go on as they were."""
    lacking = wanted - {row.id for row in target.models.rows()}
    for row in (each for each in reversed(source.models.rows()) if each.id in lacking):
        shipped, local = _calibrations(row)
        target.models.add(row.id, row.modality, source.models.file(row.id) or b"", shipped, newest=False)
        target.models.calibrate(row.id, local)


def _copy(
    source: Transaction,
    models: StoredModels,
    target: Transaction,
    chosen: Mapping[int, str],
    path: str | os.PathLike[str],
) -> None:
    arriving = set(chosen.values())
    for source_id, name in chosen.items():
        samples = source.samples.of(source_id)
        _take_models(source, target, {sample.family.model_id for sample in samples})
        recogniser, settings = models.configuration(target)
        person_id = _counterpart(target, name, samples, arriving, path) or target.people.add(name)
        people.inherit_details(target, settings, person_id, name, source.people.details([source_id])[source_id])
        if any(add_samples(target, recogniser, person_id, samples).values()):
            target.log.record("import", person_id)


def _counterpart(
    target: Transaction, name: str, samples: Iterable[Sample], arriving: set[str], path: str | os.PathLike[str]
) -> int | None:
    """Two people who only share a name must never be merged; a sample in common shows that it is one person."""
    alike = {each: number for each, number in target.people.alike(name).items() if each == name or each not in arriving}
    candidates = {name: alike[name]} if name in alike else alike
    for person_id in candidates.values():
        if not {each[:2] for each in samples}.isdisjoint(each[:2] for each in target.samples.of(person_id)):
            return person_id
    if candidates:
        raise InputError(path, f"{min(candidates)} is already enrolled from other captures; rename or remove one")
    return None


def _maybe_erased(source: Transaction, target: Transaction, chosen: Mapping[int, str]) -> list[str]:
    """A removal leaves no name behind, so all that can be known is that someone was removed since."""
    lineages = {each.settings().get("lineage") for each in (source, target)} - {None}
    if len(lineages) > 1 or not (removal := target.log.last_removal()):
        return []
    absent = {number: name for number, name in chosen.items() if name not in target.people.alike(name)}
    return [name for number, name in absent.items() if all(s.time <= removal for s in source.samples.of(number))]
