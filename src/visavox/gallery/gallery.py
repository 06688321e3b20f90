"""People, and the questions that can be asked about them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from visavox.core import (
    Decision,
    Enrolment,
    GalleryError,
    InputError,
    Modality,
    Model,
    Outcome,
    Template,
    UnknownPersonError,
)
from visavox.engine.deciding import decide, resembled, shortfall
from visavox.engine.recogniser import Extraction, Recogniser, Source
from visavox.engine.settings import Settings
from visavox.gallery.names import clean_name, enrolled_id
from visavox.gallery.stored import MAX_SAMPLES, RosterCache, add_samples, load_roster, unpack
from visavox.scoring.calibration import Calibration
from visavox.store import AuditEntry, Database, Transaction

Sources = Source | Iterable[Source]


class Gallery:
    """Enrolled people in one file, with the models and calibration that it was made with.

    Threads may share a `Gallery`, and processes may share its file.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        models: Iterable[Model | str | os.PathLike[str]] = (),
        create: bool = True,
    ) -> None:
        """`models` replace the shipped ones in a new gallery. An existing one must have been made with them."""
        chosen = [model if isinstance(model, Model) else Model.load(model) for model in models]
        self.database = Database(path, (lambda new: _pin_models(new, chosen)) if create else None)
        self._rosters = RosterCache()
        self._as_made: Recogniser | None = None
        self.check_models({model.modality: model.id for model in chosen})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def enroll(self, name: str, sources: Sources) -> Enrolment:
        """Add captures to a person, new or not. All are stored, or none."""
        return self.enroll_extracted(clean_name(name), self.extract(sources))

    def identify(self, sources: Sources, top: int = 5) -> Decision:
        """Who, of everyone enrolled, is this?"""
        return self.decide(self.extract(sources), top=top)

    def verify(self, name: str, sources: Sources) -> Decision:
        """Is this that person?"""
        return self.decide(self.extract(sources), claim=name)

    def people(self) -> list[str]:
        with self.database.reading() as transaction:
            return sorted(transaction.people().values())

    def sample_counts(self) -> dict[str, dict[Modality, int]]:
        with self.database.reading() as transaction:
            return transaction.sample_counts()

    def remove(self, name: str) -> None:
        """Erase a person: their templates, and their name, from the audit log too."""
        with self.database.writing() as transaction:
            person_id = enrolled_id(transaction, name)
            transaction.remove_person(person_id)
            transaction.record("remove", person_id)

    def extract(self, sources: Sources) -> list[Extraction]:
        """The first half of an enrolment or a query: it reads the captures, and changes nothing."""
        several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes | np.ndarray)
        listed: list[Any] = list(sources) if several else [sources]  # type: ignore[arg-type]
        if not 0 < len(listed) <= MAX_SAMPLES:
            raise InputError("files", f"give 1 to {MAX_SAMPLES} captures")
        recogniser = self._as_made or self.recogniser
        return [recogniser.extract(source) for source in listed]

    def decide(self, extractions: Sequence[Extraction], claim: str | None = None, top: int = 5) -> Decision:
        """The second half of `identify`, or with a claimed name, of `verify`."""
        if top < 1:
            raise InputError("top", "ask for at least one candidate")
        with self.database.reading() as transaction:
            recogniser, settings = self._configuration(transaction)
            if claim is None:
                roster, rate = self._rosters.current(transaction, _usable(extractions)), settings.identify_rate
            else:
                claimed = transaction.people([enrolled_id(transaction, claim)])
                roster, rate = load_roster(transaction, claimed, _usable(extractions)), settings.verify_rate
            return decide(recogniser, extractions, roster, rate, settings.required, top)

    def enroll_extracted(self, name: str, extractions: Sequence[Extraction]) -> Enrolment:
        """The second half of `enroll`."""
        name = clean_name(name)
        set_aside = [each for extraction in extractions for each in extraction.set_aside]
        warnings = self._doubts(name, extractions)
        with self.database.writing() as transaction:
            recogniser, settings = self._configuration(transaction)
            person_id = transaction.person_id(name) or 0
            lost = {each.modality for each in set_aside}
            needed = [m for m in settings.required if m in lost or not any(transaction.pooled(m, [person_id]))]
            if reason := shortfall(_usable(extractions), set_aside, needed):
                raise InputError(", ".join(dict.fromkeys(each.source for each in set_aside)) or name, reason)
            added = add_samples(transaction, recogniser, name, extractions)
        return Enrolment(name, added, set_aside, warnings)

    def samples(self, name: str, modality: Modality) -> list[Template]:
        with self.database.reading() as transaction:
            return [unpack(sample) for sample in transaction.samples(enrolled_id(transaction, name), modality)]

    def audit(self, latest: int = 1000) -> list[AuditEntry]:
        """Who was enrolled, removed, or matched by the service, and when; oldest first."""
        with self.database.reading() as transaction:
            return transaction.audit(latest)

    def record_matches(self, matches: Iterable[tuple[str, float]]) -> None:
        """Add (person, seconds since 1970) to the audit log. Queries themselves never write."""
        with self.database.writing() as transaction:
            for name, when in matches:
                transaction.record("match", transaction.person_id(name), when)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """A consistent copy, even while others use the gallery."""
        self.database.copy_to(path)

    @property
    def recogniser(self) -> Recogniser:
        with self.database.reading() as transaction:
            return self._configuration(transaction)[0]

    @property
    def settings(self) -> Settings:
        with self.database.reading() as transaction:
            return Settings(**transaction.settings()["decisions"])

    def describe(self) -> dict[str, Any]:
        """The settings, and each modality's model and calibration, as JSON."""
        with self.database.reading() as transaction:
            (recogniser, settings), model_ids = self._configuration(transaction), transaction.model_ids()
        modalities = {}
        for modality in Modality:
            calibration = recogniser.calibrations.get(modality)
            modalities[modality.value] = {
                "model": model_ids[modality],
                "calibration": calibration.name if calibration else None,
                "conditions": list(calibration.curves) if calibration else [],
            }
        return {**asdict(settings), "modalities": modalities}

    def configure(self, **changes: Any) -> None:
        """Change any of the `Settings`, for every user of this file."""
        with self.database.writing() as transaction:
            settings = Settings(**{**transaction.settings()["decisions"], **changes})
            transaction.set_setting("decisions", asdict(settings))

    def set_calibrations(self, calibrations: Mapping[Modality, Calibration]) -> None:
        self.check_models({modality: calibration.model_id for modality, calibration in calibrations.items()})
        with self.database.writing() as transaction:
            stored = transaction.settings().get("calibrations", {})
            transaction.set_setting("calibrations", stored | {m: each.to_json() for m, each in calibrations.items()})

    def check_models(self, model_ids: Mapping[Modality, str]) -> None:
        """Refuse anything made with other models: its numbers would mean nothing here."""
        with self.database.reading() as transaction:
            own = transaction.model_ids()
        for modality, model_id in model_ids.items():
            if model_id != own[modality]:
                cause = f"this gallery's {modality} model is {own[modality]}, not {model_id}"
                remedy = "use the gallery's own model, or create a new gallery and enrol from the original files"
                raise GalleryError(self.database.path, f"{cause}; {remedy}")

    def _doubts(self, name: str, extractions: Sequence[Extraction]) -> list[str]:
        """Signs of one person under two names, or of two people under one."""
        with self.database.reading() as transaction:
            recogniser, settings = self._configuration(transaction)
            roster = self._rosters.current(transaction, _usable(extractions))
            others = resembled(recogniser, extractions, roster, settings.identify_rate)
        doubts = [f"These captures also match {other}." for other in others if other != name]
        with suppress(UnknownPersonError):
            own = self.decide(extractions, claim=name)
            if own.outcome == Outcome.NO_MATCH and own.candidates[0].score < 0:
                doubts.append(f"These captures do not resemble those that {name} already had.")
        return doubts

    def _configuration(self, transaction: Transaction) -> tuple[Recogniser, Settings]:
        """Read afresh each time, as another process may have calibrated or configured the gallery."""
        if self._as_made is None:
            files = {modality: transaction.model_file(modality) for modality in transaction.model_ids()}
            self._as_made = Recogniser({m: Model.from_bytes(file, self.database.path) for m, file in files.items()})
        stored = transaction.settings()
        fitted = {Modality(m): Calibration.from_json(each) for m, each in stored.get("calibrations", {}).items()}
        return self._as_made.recalibrated(fitted), Settings(**stored["decisions"])


def _usable(extractions: Iterable[Extraction]) -> set[Modality]:
    return {modality for extraction in extractions for modality in extraction.templates}


def _pin_models(transaction: Transaction, chosen: Iterable[Model]) -> None:
    for modality, model in Recogniser.shipped(chosen).models.items():
        transaction.add_model(modality, model.id, model.to_bytes())
    transaction.set_setting("decisions", asdict(Settings()))
