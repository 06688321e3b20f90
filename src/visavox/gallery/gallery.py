"""People, and the questions that can be asked about them."""

from __future__ import annotations

import os
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date
from typing import Any, Self

import numpy as np

from visavox.core import (
    Decision,
    Enrolment,
    Family,
    GalleryError,
    InputError,
    Modality,
    Model,
    ModelUnavailableError,
    Template,
)
from visavox.core.names import clean_name
from visavox.core.person import Person
from visavox.engine.challenge import challenged
from visavox.engine.extraction import Extraction, modalities_in
from visavox.engine.models import CalibratedModel, default_model
from visavox.engine.recogniser import Recogniser, Source
from visavox.engine.settings import Settings
from visavox.gallery import enrolment, log, models, people, renaming
from visavox.gallery.models import StoredModels, settings_of
from visavox.gallery.samples import MAX_SAMPLES, remove_sample, summaries
from visavox.gallery.search import Searcher
from visavox.media import without_companions
from visavox.scoring.calibration import Calibration
from visavox.store import AuditEntry, Database, Transaction
from visavox.store.copying import copy_to_new

Sources = Source | Iterable[Source]


class Gallery:
    """Enrolled people in a file or at a `postgresql://` address, with the models and calibrations that read them.

    Threads may share a `Gallery`, and processes may share its store.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        models: Iterable[Model | str | os.PathLike[str]] = (),
        create: bool = True,
        builtin: bool = False,
    ) -> None:
        """`models` take the place of the defaults. A gallery that already has a modality's model must have that one.

        A new gallery that is `builtin` never downloads, and takes only the models that ship.
        """
        chosen = [CalibratedModel.of(each if isinstance(each, Model) else Model.load(each)) for each in models]
        self.database = Database(path, (lambda new: _start(new, builtin, chosen)) if create else None)
        self.models = StoredModels(self.database)
        self._searcher = Searcher(self.database, self.models)
        try:
            self._adopt(chosen)
            if builtin and not self.settings.builtin:
                raise GalleryError(
                    path, "this gallery exists, and may download; to change that: visavox upgrade --builtin"
                )
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    # Recognition

    def enroll(self, name: str, sources: Sources, *, force: bool = False, **details: str | date | None) -> Enrolment:
        """Add captures to a person, new or not. All are stored, or none. `details` are those of `update`.

        `force` stores captures that seem to be of someone else, and allows a name like an enrolled one.
        """
        name, extractions = clean_name(name), self.extract(sources, enrolling=True)
        with self._searcher.reading(modalities_in(extractions), enrolling=True) as search:
            (others,) = enrolment.resembled(search, [extractions])
        if not force:
            enrolment.refuse_several_people(search.recogniser, extractions)
        with self.writing() as transaction:
            configuration = self.configuration(transaction, enrolling=True)
            stored = enrolment.store(transaction, *configuration, name, extractions, force, details)
        return enrolment.warned(stored, others)

    def identify(self, sources: Sources, top: int = 5, *, phrase: str | None = None) -> Decision:
        """Who, of everyone enrolled, is this? With a `phrase`, nobody matches unless they are saying it."""
        return self._ask(sources, None, top, phrase)

    def verify(self, name: str, sources: Sources, *, phrase: str | None = None) -> Decision:
        """Is this that person? With a `phrase`, they do not match unless they are saying it."""
        return self._ask(sources, name, 1, phrase)

    def extract(
        self, sources: Sources, *, phrase: str | None = None, enrolling: bool = False, keep_samples: bool = False
    ) -> list[Extraction]:
        """The slow half of an enrolment or a query, which changes nothing. Both take its result as their captures."""
        with self.database.reading() as transaction:
            recogniser = self.configuration(transaction, enrolling)[0]
        return _extracted(recogniser, _listed(sources), phrase, not (enrolling or keep_samples), keep_samples)

    def _ask(self, sources: Sources, claim: str | None, top: int, phrase: str | None) -> Decision:
        listed = _listed(sources)
        while True:
            reader = self.recogniser
            extractions = _extracted(reader, listed, phrase)
            modalities = modalities_in(extractions) | (set() if phrase is None else challenged())
            with self._searcher.reading(modalities, claim=claim) as search:
                transaction, recogniser, settings = search[:3]
                if [each.id for each in recogniser.held] != [each.id for each in reader.held]:
                    continue  # people may have moved to a model that did not read these captures
                roster = search.roster(extractions, top)
                question = settings.question(claim is not None, top, phrase)
                decision, _ = recogniser.recognise(extractions, roster, question)
                return replace(decision, identifier=_identifier(transaction, decision.person))

    # People

    def people(self) -> list[str]:
        with self.database.reading() as transaction:
            return sorted(transaction.people.names().values())

    def sample_counts(self) -> dict[str, dict[Modality, int]]:
        with self.database.reading() as transaction:
            return transaction.sample_counts()

    def person(self, name: str) -> Person:
        """A person's details and samples."""
        with self.database.reading() as transaction:
            person_id, name = people.find(transaction, name)
            samples = summaries(transaction, self.configuration(transaction)[0], person_id)
            return Person(name, **transaction.people.details([person_id])[person_id], samples=samples)

    def templates(self, name: str, of: Family | Modality | None = None) -> list[Template]:
        with self.database.reading() as transaction:
            samples = transaction.samples.of(people.find(transaction, name)[0])
        return [sample.packed.template() for sample in samples if of in (None, sample.family, sample.family.modality)]

    def update(self, name: str, **details: str | date | None) -> Person:
        """Change a person's `identifier`, `consent`, `consent_date` or `expires`. An empty text clears one."""
        with self.writing() as transaction:
            person_id, name = people.find(transaction, name)
            if people.change_details(transaction, settings_of(transaction), person_id, name, details):
                transaction.log.record("update", person_id)
            return self.person(name)

    def rename(self, old: str, new: str, *, merge: bool = False, force: bool = False) -> Person:
        """With `merge`, someone who already has the new name takes the samples and history, and any details they lack.

        `force` allows a name like another person's, and a merge of two who seem to be different people.
        """
        with self.writing() as transaction:
            return self.person(renaming.rename(transaction, *self.configuration(transaction), old, new, merge, force))

    def remove(self, name: str, sample: int | None = None) -> str:
        """Erase one sample, or else the person, from the audit log too. Returns their exact name."""
        with self.writing() as transaction:
            person_id, name = people.find(transaction, name)
            if sample is None:
                people.erase(transaction, person_id, "remove")
            else:
                remove_sample(transaction, self.configuration(transaction)[0], person_id, name, sample)
        return name

    # The audit log

    def audit(
        self,
        latest: int = 1000,
        *,
        after: int | None = None,
        person: str | None = None,
        key: str | None = None,
        outcome: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> list[AuditEntry]:
        """Changes, and the service's decisions, oldest first: the latest, or as many that come `after` an id."""
        with self.database.reading() as transaction:
            return log.entries(transaction, settings_of(transaction), latest, after, person, key, outcome, since, until)

    def record_decisions(self, decisions: Iterable[tuple[str, str | None, str | None]]) -> None:
        """Log each (outcome, the matched or claimed name, the key's name). Queries themselves never write."""
        with self.writing() as transaction:
            for outcome, name, key in decisions:
                transaction.log.record(outcome, people.number_of(transaction, name), key)

    # Upkeep

    def backup(self, path: str | os.PathLike[str]) -> None:
        """A consistent copy, even while others use the gallery: a new file, or in a database that has no gallery."""
        copy_to_new(self.database, path)

    def upgrade(self, modalities: Collection[Modality] = (), *, builtin: bool = False) -> models.Upgrade:
        """Take today's default models beside the old ones: new samples use them, and nobody's score changes."""
        defaults, unavailable = [], {}
        for modality in (each for each in Modality if each in (modalities or Modality)):
            try:
                if not builtin or modality.declaration.builtin:
                    defaults.append(default_model(modality, pretrained=not builtin, fall_back=False))
            except ModelUnavailableError as error:
                unavailable[modality] = error.cause
        with self.writing() as transaction:
            transaction.set_setting("decisions", asdict(replace(settings_of(transaction), builtin=builtin)))
            added = models.take_as_newest(transaction, defaults)
            return models.Upgrade(added, unavailable, models.left_behind(transaction))

    def preload(self) -> None:
        """Read everyone's vectors now, which the first search would otherwise do."""
        with self._searcher.reading({model.modality for model in self.recogniser.held}):
            pass

    def tidy(self) -> None:
        """Erase whoever has expired and the log's old entries, as every write does."""
        with self.database.reading() as transaction:
            due = transaction.people.expired() or transaction.log.reaches_before(
                log.kept_from(settings_of(transaction))
            )
        if due:
            with self.writing():
                pass

    @property
    def recogniser(self) -> Recogniser:
        with self.database.reading() as transaction:
            return self.configuration(transaction)[0]

    @property
    def settings(self) -> Settings:
        with self.database.reading() as transaction:
            return settings_of(transaction)

    def describe(self) -> dict[str, Any]:
        """The settings, and each modality's model and calibration, as JSON."""
        with self.database.reading() as transaction:
            recogniser, settings = self.configuration(transaction)
        return {**asdict(settings), "modalities": {m.value: models.described(recogniser, m) for m in Modality}}

    def configure(self, **changes: Any) -> None:
        """Change any of the `Settings`, for every user of this gallery."""
        with self.writing() as transaction:
            recogniser, old = self.configuration(transaction)
            new = replace(old, **changes)
            for modality in set(new.required) - set(old.required):
                models.refuse_uncountable(transaction, recogniser, modality)
            if new.require_consent and not old.require_consent:
                people.refuse_any_without_consent(transaction)
            transaction.set_setting("decisions", asdict(new))

    def set_calibrations(self, calibrations: Mapping[Modality, Calibration | None]) -> None:
        """Each goes with the model that it names. None restores a modality's own calibrations."""
        with self.writing() as transaction:
            recogniser = self.configuration(transaction, enrolling=True)[0]
            for modality, calibration in calibrations.items():
                models.calibrate(transaction, recogniser, modality, calibration)

    def configuration(self, transaction: Transaction, enrolling: bool = False) -> tuple[Recogniser, Settings]:
        return self.models.configuration(transaction, enrolling)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """A write, which also erases all that the gallery should no longer keep."""
        with self.database.writing() as transaction:
            for person_id in transaction.people.expired():
                people.erase(transaction, person_id, "expire")
            yield transaction
            transaction.models.drop_unneeded()
            transaction.log.forget_before(log.kept_from(settings_of(transaction)))

    def _adopt(self, chosen: Sequence[CalibratedModel]) -> None:
        held = self.recogniser.held if chosen else ()
        if lacking := [model for model in chosen if all(each.id != model.id for each in held)]:
            for model, own in ((new, old) for new in lacking for old in held[::-1] if old.modality == new.modality):
                cause = f"this gallery's {model.modality} model is {own.id}, not {model.id}"
                remedy = "use the gallery's own model, or create a new gallery and import its people"
                raise GalleryError(self.database.name, f"{cause}; {remedy}")
            with self.writing() as transaction:
                models.take_as_newest(transaction, lacking)


def recogniser_of(path: str | os.PathLike[str] | None) -> tuple[Recogniser, Settings]:
    """What would read a new enrolment in this gallery, or in a new one. It outlives the gallery's opening."""
    if path is None:
        return Recogniser(), Settings()
    with Gallery(path, create=False) as gallery, gallery.database.reading() as transaction:
        own, settings = gallery.configuration(transaction, enrolling=True)
        newest = [CalibratedModel.of(each.load(), each.calibration) for each in own.with_models(()).held]
    return replace(own, held=newest), settings


def _start(transaction: Transaction, builtin: bool, chosen: Iterable[CalibratedModel]) -> None:
    transaction.set_setting("decisions", asdict(Settings(builtin=builtin)))
    transaction.set_setting("lineage", str(uuid.uuid4()))  # its exports and backups share this
    models.take_as_newest(transaction, chosen)


def _identifier(transaction: Transaction, name: str | None) -> str | None:
    person_id = people.number_of(transaction, name)
    return transaction.people.details([person_id]).get(person_id, {}).get("identifier") if person_id else None


def _extracted(
    recogniser: Recogniser, sources: Sequence[Source], phrase: str | None, thrifty: bool = True, keep: bool = False
) -> list[Extraction]:
    if phrase is not None:
        from visavox.voice.phrase import check_phrase

        check_phrase(phrase)
    return [recogniser.extract(source, phrase=phrase, thrifty=thrifty, keep_samples=keep) for source in sources]


def _listed(sources: Sources) -> list[Source]:
    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes | np.ndarray)
    listed: list[Any] = list(sources) if several else [sources]  # type: ignore[arg-type]
    if not 0 < len(listed) <= MAX_SAMPLES:
        raise InputError("files", f"give 1 to {MAX_SAMPLES} captures")
    return without_companions(listed)
