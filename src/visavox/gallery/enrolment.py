"""Whether captures may be stored under a name, and what whoever enrols them should be told."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from visavox.core import DoubtfulEnrolmentError, Enrolment, InputError, Modality
from visavox.core.names import new_name
from visavox.engine import checks
from visavox.engine.extraction import Extraction, modalities_in, set_aside_in
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.gallery import people
from visavox.gallery.held import Search
from visavox.gallery.rosters import load_roster
from visavox.gallery.samples import add_samples, new_samples, summaries
from visavox.scoring.policy import ranking, support, threshold
from visavox.store import Transaction

_SHORTLIST = 16  # every enrolment pays for this search
_MOST_WARNINGS = 5
_UNCOVERED = "no calibration covers any of their samples"


def store(
    transaction: Transaction,
    recogniser: Recogniser,
    settings: Settings,
    name: str,
    extractions: Sequence[Extraction],
    force: bool,
    details: people.Details,
) -> Enrolment:
    person_id = transaction.people.alike(name).get(name)
    refuse_too_little(transaction, settings, person_id, name, extractions)
    if not force and person_id:
        refuse_someone_else(transaction, recogniser, person_id, name, extractions)
    elif not force:
        people.refuse_lookalike(transaction, name)
    person_id = person_id or transaction.people.add(new_name(name))
    changed = people.change_details(transaction, settings, person_id, name, details)
    added = add_samples(transaction, recogniser, person_id, new_samples(recogniser, extractions))
    if changed or any(added.values()):
        transaction.log.record("enroll" if any(added.values()) else "update", person_id)
    recognisable = any(each.counts for each in summaries(transaction, recogniser, person_id))
    warnings = [] if recognisable else [f"{name} cannot be recognised yet, as {_UNCOVERED}."]
    return Enrolment(name, added, set_aside_in(extractions), [*warnings, *remarks(extractions)], recognisable)


def refuse_too_little(
    transaction: Transaction, settings: Settings, person_id: int | None, name: str, extractions: Sequence[Extraction]
) -> None:
    set_aside = set_aside_in(extractions)
    held = {family.modality for family in transaction.samples.families(settings.required, [person_id or 0])}
    needed = [m for m in settings.required if m not in held or any(each.modality == m for each in set_aside)]
    if reason := checks.shortfall(extractions, needed):
        raise InputError(", ".join(dict.fromkeys(each.source for each in set_aside)) or name, reason)


def refuse_several_people(recogniser: Recogniser, extractions: Sequence[Extraction]) -> None:
    _refuse(checks.outsiders(extractions, recogniser.evidence), "the captures are not all of one person")


def refuse_someone_else(
    transaction: Transaction, recogniser: Recogniser, person_id: int, name: str, extractions: Sequence[Extraction]
) -> None:
    person = load_roster(transaction, {person_id: name}, modalities_in(extractions))
    _refuse(checks.unlike(extractions, person, recogniser.evidence), f"this is not the person enrolled as {name}")


def _refuse(files: Mapping[str, Modality], what: str) -> None:
    if files:
        judged_by = " and ".join(dict.fromkeys(files.values()))
        remedy = "nothing was stored; check the files, or force the enrolment"
        raise DoubtfulEnrolmentError(", ".join(files), f"going by the {judged_by}, {what}; {remedy}")


def resembled(search: Search, asked: Sequence[Sequence[Extraction]]) -> Iterator[list[str]]:
    """For each person's captures, those whom their support alone would match, best first."""
    recogniser = search.recogniser
    for extractions, roster in zip(asked, search.rosters(asked, _SHORTLIST), strict=True):
        probe = recogniser.pool(extractions)
        candidates = recogniser.shortlist(probe, roster, _SHORTLIST)
        if compared := recogniser.evidence(probe, candidates):
            needed = threshold(search.settings.identify_rate / (len(roster.names) + roster.unlisted))
            order = ranking(compared)
            yield [candidates.names[person] for person in order[support(compared)[order] >= needed]]
        else:
            yield []


def warned(stored: Enrolment, resembling: Sequence[str]) -> Enrolment:
    others = [f"These captures also match {other}." for other in resembling if other != stored.person]
    return replace(stored, warnings=[*others[:_MOST_WARNINGS], *stored.warnings])


def remarks(extractions: Sequence[Extraction]) -> Iterator[str]:
    for extraction in extractions:
        for remark in dict.fromkeys(each for template in extraction.templates.values() for each in template.remarks):
            yield f"{extraction.name}: {remark}."
