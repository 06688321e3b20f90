"""What a query with a phrase must show beyond a match: that this person is here, saying it now."""

from dataclasses import replace
from typing import Any

import numpy as np

from visavox.core import InputError, Modality, Outcome, SetAside
from visavox.core.modality import load
from visavox.engine.extraction import Extraction
from visavox.engine.roster import Roster
from visavox.scoring.policy import LOWEST_THRESHOLD, Compared, Verdict, counted, ranking


def challenged() -> set[Modality]:
    return {modality for modality in Modality if modality.declaration.challenge}


def live_part(modality: Modality, sample: Any, phrase: str | None) -> Any:
    """As much of a sample as answers the challenge, or `UnusableCaptureError`."""
    check = modality.declaration.challenge
    return load(check)(sample, phrase) if check and phrase is not None else sample


def vouched_for(extraction: Extraction, phrase: str | None) -> Extraction:
    """A face counts only from a capture in which the phrase was heard."""
    if phrase is None:
        return extraction
    if extraction.phrase != phrase:
        raise InputError(extraction.source, "this capture was extracted without the phrase that it must answer")
    found = {family.modality for family in extraction.templates}
    unproven = set() if Modality.VOICE in found else found & challenged()
    reasons = (SetAside(extraction.name, each, "the phrase was not heard in this capture") for each in sorted(unproven))
    templates = {family: each for family, each in extraction.templates.items() if family.modality not in unproven}
    return replace(extraction, templates=templates, set_aside=(*extraction.set_aside, *reasons))


def unanswered(compared: Compared, roster: Roster) -> Verdict | None:
    """Why the best candidate, who matches, has not answered the challenge."""
    best = ranking(compared)[0]
    if compared[Modality.VOICE].trusted[best] < LOWEST_THRESHOLD:
        return Verdict(Outcome.INCONCLUSIVE, "The voice that said the phrase did not match clearly enough.")
    enrolled = {family.modality for family, column in roster.columns.items() if np.any(column.people == best)}
    if (enrolled & challenged()).difference(counted(compared, best)):
        return Verdict(Outcome.INCONCLUSIVE, "The face must be seen saying the phrase.")
    return None
