"""Enrolling many people at once. Each is one transaction, so an interrupted run resumes where it stopped."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from visavox import media
from visavox.core import GalleryError, InputError, Progress, no_progress
from visavox.datasets.workers import Workers
from visavox.engine.recogniser import Extraction, Recogniser
from visavox.gallery.gallery import Gallery
from visavox.gallery.names import enrolled_id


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
) -> BatchReport:
    """Bad files are listed and passed over. Workers only read files; this process alone opens the gallery."""
    people = {name: [Path(path).absolute() for path in paths] for name, paths in people.items()}
    held = _held_files(gallery, people)
    jobs = ((path, held.get(name, ())) for name, paths in people.items() for path in paths)
    report = BatchReport()
    with Workers(cluster) as workers:
        results = workers.map(_extract_new, jobs, gallery.recogniser)
        for done, (name, paths) in enumerate(people.items(), 1):
            extractions = list(_usable(paths, islice(results, len(paths)), report))
            if extractions:
                _enroll(gallery, name, extractions, report)
            else:
                (report.unchanged if name in held else report.failed).append(name)
            progress("Enrolling", done, len(people))
        results.close()
    return report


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


def _held_files(gallery: Gallery, names: Collection[str]) -> dict[str, set[str]]:
    held = {}
    with gallery.database.reading() as transaction:
        for name in names:
            with suppress(InputError):  # a new person, or a name that enrolling will refuse and list
                held[name] = transaction.file_digests(enrolled_id(transaction, name))
    return held


def _extract_new(recogniser: Recogniser, job: tuple[Path, Collection[str]]) -> Extraction | InputError | None:
    path, held = job
    try:
        digest = content_digest(path)
        return None if digest in held else replace(recogniser.extract(path), file_digest=digest)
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


def _enroll(gallery: Gallery, name: str, extractions: Sequence[Extraction], report: BatchReport) -> None:
    try:
        enrolment = gallery.enroll_extracted(name, extractions)
    except GalleryError:
        raise
    except InputError as error:
        report.failed.append(name)
        report.warnings.append(f"{name}: {error.cause}")
    else:
        (report.enrolled if any(enrolment.added.values()) else report.unchanged).append(name)
        report.warnings += [f"{name}: {warning}" for warning in enrolment.warnings]
