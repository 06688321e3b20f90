"""Commands that enrol and recognise."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import visavox
from visavox.cli.decisions import STATUS, print_decision, print_enrolment
from visavox.cli.options import (
    DEFAULT_GALLERY,
    ClusterOption,
    Consent,
    ConsentDate,
    Expires,
    GalleryOption,
    Identifier,
    JsonOption,
)
from visavox.cli.output import Exit, print_json, printable, progress_bar
from visavox.core import Decision, InputError

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Videos, photos, recordings, scans or lip tracks.")
]
Phrase = Annotated[str | None, typer.Option(metavar="WORDS", help="Match only someone who is saying these words.")]


def enroll(
    name: Annotated[str | None, typer.Argument(metavar="NAME")] = None,
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...")] = None,
    many: Annotated[Path | None, typer.Option("--from", metavar="MANIFEST_OR_FOLDER", help="Enrol everyone.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Allow what seems someone else, or a like name.")] = False,
    identifier: Identifier = None,
    consent: Consent = None,
    consent_date: ConsentDate = None,
    expires: Expires = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a person, or more captures of one."""
    details = {"identifier": identifier, "consent": consent, "consent_date": consent_date, "expires": expires}
    if many and name is None and identifier is None:
        return _enroll_many(many, gallery, force, details, cluster, as_json)
    if many or cluster or name is None or not files:
        raise InputError("enroll", "give NAME FILE..., or --from MANIFEST_OR_FOLDER [--cluster ADDRESS]")
    with visavox.Gallery(gallery) as opened:
        enrolment = opened.enroll(name, files, force=force, **details)
    return print_json(enrolment.to_json()) if as_json else print_enrolment(enrolment)


def identify(
    files: Files,
    top: Annotated[int, typer.Option(min=1, help="How many candidates to list.")] = 5,
    phrase: Phrase = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Say who, of everyone enrolled, this is."""
    with visavox.Gallery(gallery, create=False) as opened:
        _conclude(opened.identify(files, top, phrase=phrase), as_json)


def verify(
    name: str,
    files: Files,
    phrase: Phrase = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Say whether this is the named person."""
    with visavox.Gallery(gallery, create=False) as opened:
        _conclude(opened.verify(name, files, phrase=phrase), as_json)


def compare(
    first: Annotated[Path, typer.Argument(metavar="A")],
    second: Annotated[Path, typer.Argument(metavar="B")],
    picture: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw how two face scans differ.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether two captures are of one person. Needs no gallery."""
    _conclude(visavox.compare(first, second, picture), as_json)


def _conclude(decision: Decision, as_json: bool) -> NoReturn:
    print_json(decision.to_json()) if as_json else print_decision(decision)
    raise typer.Exit(STATUS[decision.outcome])


def _enroll_many(
    source: Path,
    gallery: str,
    force: bool,
    common: dict[str, str | None],
    cluster: str | None,
    as_json: bool,
) -> None:
    from visavox.datasets.manifest import rows_for
    from visavox.gallery.batch import details_in, enroll_many

    people: dict[str, list[Path]] = {}
    for row in (rows := rows_for(source, "enroll")):
        people.setdefault(row.person, []).append(row.path)
    details = details_in(source, rows, {field: value for field, value in common.items() if value is not None})
    with visavox.Gallery(gallery) as opened, progress_bar() as progress:
        report = enroll_many(opened, people, cluster, progress, force=force, details=details)
    if as_json:
        print_json(asdict(report))
    else:
        for line in (*report.warnings, *report.bad_files, *(f"{name}: not enrolled" for name in report.failed)):
            print(printable(line))
        counts = f"{len(report.unchanged)} unchanged, {len(report.failed)} failed, {len(report.bad_files)} bad files"
        print(f"Enrolled {len(report.enrolled)} of {len(people)} people; {counts}.")
    raise typer.Exit(Exit.BAD_INPUT if report.bad_files or report.failed else Exit.DONE)
