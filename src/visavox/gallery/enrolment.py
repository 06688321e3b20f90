"""Whether captures may be stored under a name, and what whoever enrols them should be told."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from visavox.core import DoubtfulEnrolmentError, InputError, Modality
from visavox.engine import checks
from visavox.engine.extraction import Extraction, modalities_in, set_aside_in
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings
from visavox.gallery.rosters import load_roster
from visavox.scoring.policy import ranking, support, threshold
from visavox.store import Transaction

_SHORTLIST = 16  # every enrolment pays for this search
_MOST_WARNINGS = 5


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


def resembled(recogniser: Recogniser, extractions: Sequence[Extraction], roster: Roster, rate: float) -> list[str]:
    """Those whom the captures' support alone would match."""
    probe = recogniser.pool(extractions)
    candidates = recogniser.shortlist(probe, roster, _SHORTLIST)
    if not (compared := recogniser.evidence(probe, candidates)):
        return []
    reached = np.flatnonzero(support(compared) >= threshold(rate / len(roster.names)))
    return [candidates.names[person] for person in ranking(compared) if person in reached][:_MOST_WARNINGS]


def remarks(extractions: Sequence[Extraction]) -> Iterator[str]:
    for extraction in extractions:
        for remark in dict.fromkeys(each for template in extraction.templates.values() for each in template.remarks):
            yield f"{extraction.name}: {remark}."
