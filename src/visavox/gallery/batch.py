"""Enrolling many people at once. They are committed in blocks, and an interrupted run resumes where it stopped."""

import hashlib
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from visavox import media
from visavox.core import DoubtfulEnrolmentError, Enrolment, GalleryError, InputError, Modality, Progress, no_progress
from visavox.core.names import clean_name
from visavox.datasets.manifest import Row
from visavox.datasets.workers import Workers
from visavox.engine.extraction import Extraction, modalities_in
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.gallery import enrolment
from visavox.gallery.gallery import Gallery
from visavox.gallery.people import DETAILS, Details
from visavox.gallery.search import Searcher
from visavox.media.tables import column_key
from visavox.store import Transaction

_BLOCK_PEOPLE, _BLOCK_S = 256, 2.0  # a block ends at whichever comes first

Finished = Mapping[str, set[Modality]]
"""By a file's digest, the modalities in which it is stored under the newest model."""


@dataclass
class BatchReport:
    enrolled: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)  # they had all their usable files already
    failed: list[str] = field(default_factory=list)  # nothing could be stored for them
    bad_files: list[str] = field(default_factory=list)  # "path: cause"
    warnings: list[str] = field(default_factory=list)


def enroll_many(
    gallery: Gallery,
    people: Mapping[str, Sequence[str | os.PathLike[str]]],
    cluster: str | None = None,
    progress: Progress = no_progress,
    *,
    force: bool = False,
    details: Mapping[str, Details] | None = None,
) -> BatchReport:
    """Bad files are listed and passed over. Workers only read files; this process alone opens the gallery."""
    people = {name: [Path(path).absolute() for path in paths] for name, paths in people.items()}
    with gallery.database.reading() as transaction:
        recogniser = gallery.configuration(transaction, enrolling=True)[0]
        held = _held_files(transaction, recogniser, people)
    jobs = ((path, held.get(name, {})) for name, paths in people.items() for path in paths)
    report = BatchReport()
    with Workers(cluster) as workers, closing(_Blocks(gallery, force, report)) as blocks:
        results = workers.map(_extract_new, jobs, recogniser)
        for done, (name, paths) in enumerate(people.items(), 1):
            extractions = list(_usable(paths, islice(results, len(paths)), report))
            if extractions or name in held:
                blocks.add(_Arrival(name, extractions, (details or {}).get(name, {})))
            else:
                report.failed.append(name)
            progress("Enrolling", done, len(people))
        results.close()
    return report


def details_in(source: Path, rows: Iterable[Row], common: Mapping[str, str]) -> dict[str, Details]:
    """Each person's details from a manifest's further columns, and else the common ones. An empty cell says nothing."""
    fields, found = {column_key(field): field for field in DETAILS}, dict[str, dict[str, str]]()
    for row in rows:
        own = found.setdefault(row.person, {})
        for heading, value in row.extras.items():
            if value and (field := fields.get(column_key(heading))) and own.setdefault(field, value) != value:
                raise InputError(source, f"line {row.line} gives {row.person} another {heading} than an earlier line")
    return {name: {**common, **own} for name, own in found.items()}


def content_digest(path: str | os.PathLike[str]) -> str:
    """Names a capture by all that its content depends on."""
    digest = hashlib.sha256()
    try:
        for part in media.content_files(Path(path)):
            with part.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    return digest.hexdigest()


def _held_files(transaction: Transaction, recogniser: Recogniser, names: Collection[str]) -> dict[str, Finished]:
    newest, held = {model.id: model.modality for model in recogniser.with_models(()).held}, dict[str, Finished]()
    for name in names:
        with suppress(InputError, KeyError):  # a name that enrolling will refuse and list, or a new person
            digests = transaction.samples.file_digests(transaction.people.alike(exact := clean_name(name))[exact])
            held[name] = {digest: {newest[each] for each in ids if each in newest} for digest, ids in digests.items()}
    return held


def _extract_new(recogniser: Recogniser, job: tuple[Path, Finished]) -> Extraction | InputError | None:
    """What a file gives that is not stored yet. An extra or a model may have arrived since it was last read."""
    path, held = job
    try:
        finished = held.get(digest := content_digest(path), set())
        media_fed = [set(modality.declaration.takes) for modality in finished]
        wanted = [m for m in Modality if m not in finished and set(m.declaration.takes).intersection(*media_fed)]
        found = recogniser.extract(path, wanted) if wanted else None
        return replace(found, file_digest=digest) if found and (found.templates or not finished) else None
    except InputError as error:
        return error


def _usable(
    paths: Sequence[str | os.PathLike[str]], results: Iterator[Extraction | InputError | None], report: BatchReport
) -> Iterator[Extraction]:
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, InputError):
            report.bad_files.append(str(result))
        elif result:
            listed = report.warnings if result.templates else report.bad_files
            listed += [f"{path}: {each.modality} set aside: {each.reason}" for each in result.set_aside]
            if result.templates:
                yield replace(result, set_aside=())


class _Arrival(NamedTuple):
    name: str
    extractions: Sequence[Extraction]
    details: Details


class _Blocks:
    """Stores people some at a time, each wholly or not at all, and then looks for the doubles of all of them."""

    def __init__(self, gallery: Gallery, force: bool, report: BatchReport) -> None:
        self._gallery, self._force, self._report = gallery, force, report
        self._searcher = Searcher(gallery.database, gallery.models, whole_up_to=0)
        self._waiting: list[_Arrival] = []
        self._due = time.monotonic() + _BLOCK_S

    def add(self, arrival: _Arrival) -> None:
        self._waiting.append(arrival)
        if len(self._waiting) >= _BLOCK_PEOPLE or time.monotonic() > self._due:
            self.close()
            self._due = time.monotonic() + _BLOCK_S

    def close(self) -> None:
        block, self._waiting = self._waiting, []
        if block:
            with self._gallery.writing() as transaction:
                configuration = self._gallery.configuration(transaction, enrolling=True)
                stored = [(each, self._store(transaction, *configuration, each)) for each in block]
            self._tell([(arrival, result) for arrival, result in stored if result])

    def _store(
        self, transaction: Transaction, recogniser: Recogniser, settings: Settings, arrival: _Arrival
    ) -> Enrolment | None:
        name, extractions, details = arrival
        try:
            if not extractions:
                if details:
                    self._gallery.update(name, **details)
                return Enrolment(name, {})
            if not self._force:
                enrolment.refuse_several_people(recogniser, extractions)
            with transaction.savepoint():
                exact = clean_name(name)
                return enrolment.store(transaction, recogniser, settings, exact, extractions, self._force, details)
        except GalleryError:
            raise
        except InputError as error:
            self._report.failed.append(name)
            doubtful = isinstance(error, DoubtfulEnrolmentError)
            self._report.warnings.append(f"{name}: {error if doubtful else error.cause}")
            return None

    def _tell(self, stored: Sequence[tuple[_Arrival, Enrolment]]) -> None:
        """Of two who are alike, the later one is warned of the earlier."""
        asked = [arrival.extractions for arrival, _ in stored]
        later = {result.person for arrival, result in stored if arrival.extractions}
        with self._searcher.reading(modalities_in([*chain(*asked)]), enrolling=True) as search:
            for (arrival, result), others in zip(stored, enrolment.resembled(search, asked), strict=True):
                later.discard(result.person)
                warnings = enrolment.warned(result, [other for other in others if other not in later]).warnings
                (self._report.enrolled if any(result.added.values()) else self._report.unchanged).append(arrival.name)
                self._report.warnings += [f"{arrival.name}: {warning}" for warning in warnings]
