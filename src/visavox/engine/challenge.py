"""What a query with a phrase must show beyond a match: that this person is here, saying it now."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from visavox.core import InputError, Medium, Modality, Outcome, UnusableCaptureError
from visavox.core.modality import load
from visavox.engine.extraction import Extraction, modalities_in
from visavox.engine.roster import Roster
from visavox.scoring.policy import LOWEST_THRESHOLD, Compared, Verdict, counted, ranking


def challenged() -> set[Modality]:
    return {modality for modality in Modality if modality.declaration.challenge or modality.declaration.presence}


def live_part(modality: Modality, sample: Any, phrase: str | None) -> Any:
    """As much of a sample as answers the challenge, or `UnusableCaptureError`."""
    check = modality.declaration.challenge
    return load(check)(sample, phrase) if check and phrase is not None else sample


def absences(medium: Medium, modalities: Iterable[Modality]) -> dict[Modality, str]:
    """Why each of these fails to show that its person is the one speaking, for those that fail."""
    found = {}
    for modality in modalities:
        try:
            if check := modality.declaration.presence:
                load(check)(medium)
        except UnusableCaptureError as error:
            found[modality] = str(error)
    return found


def vouched_for(extraction: Extraction, phrase: str | None) -> Extraction:
    """A face counts only from a capture in which the phrase was heard."""
    if phrase is None:
        return extraction
    if extraction.phrase != phrase:
        raise InputError(extraction.source, "this capture was extracted without the phrase that it must answer")
    unproven = [] if Modality.VOICE in modalities_in([extraction]) else sorted(challenged())
    return extraction.without(dict.fromkeys(unproven, "the phrase was not heard in this capture"))


def unanswered(compared: Compared, roster: Roster) -> Verdict | None:
    """Why the best candidate, who matches, has not answered the challenge."""
    best = ranking(compared)[0]
    if compared[Modality.VOICE].trusted[best] < LOWEST_THRESHOLD:
        return Verdict(Outcome.INCONCLUSIVE, "The voice that said the phrase did not match clearly enough.")
    enrolled = {family.modality for family, column in roster.columns.items() if np.any(column.people == best)}
    if (enrolled & challenged()).difference(counted(compared, best)):
        return Verdict(Outcome.INCONCLUSIVE, "The face must be seen saying the phrase.")
    return None
