"""Whether the captures of one call are enough to go on, and all of one person."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from visavox.core import Family, Modality, Outcome
from visavox.engine.extraction import Extraction, modalities_in, set_aside_in
from visavox.engine.roster import Probe, Roster
from visavox.scoring.policy import Compared, Verdict
from visavox.scoring.trials import Trials

Evidence = Callable[[Probe, Roster], Compared]

_SOMEONE_ELSE = -1.0  # a log-likelihood ratio; a poor capture's fades towards 0, so it accuses nobody
_WITNESSES = 9  # each capture meets this many of the others at most, so that time grows with their number


def objection(extractions: Sequence[Extraction], required: Collection[Modality], evidence: Evidence) -> Verdict | None:
    """What makes a query inconclusive, whoever is enrolled."""
    if reason := shortfall(extractions, required):
        return Verdict(Outcome.INCONCLUSIVE, reason)
    if outsiders(extractions, evidence):
        return Verdict(Outcome.INCONCLUSIVE, "The captures are not all of one person.")
    return None


def shortfall(extractions: Sequence[Extraction], required: Collection[Modality] = ()) -> str | None:
    """Why these captures are not enough to go on, if they are not."""
    usable, set_aside = modalities_in(extractions), set_aside_in(extractions)
    if missing := [modality for modality in required if modality not in usable]:
        reasons = [each.reason for each in set_aside if each.modality == missing[0]]
        return f"A usable {missing[0]} capture is required: {reasons[0] if reasons else 'none was given'}."
    if not usable:
        return f"Nothing usable was captured: {'; '.join(dict.fromkeys(each.reason for each in set_aside))}."
    return None


def outsiders(extractions: Sequence[Extraction], evidence: Evidence) -> dict[str, Modality]:
    """The captures that most of the others clearly differ from. If there are two people, the rarer one's are here."""
    found: dict[str, Modality] = {}
    for family in dict.fromkeys(family for extraction in extractions for family in extraction.templates):
        distinct = {e.templates[family].vector.tobytes(): e for e in extractions if family in e.templates}
        if len(distinct) > 1:
            captures = [distinct[key] for key in sorted(distinct)]
            found |= dict.fromkeys(_outvoted(captures, family, evidence), family.modality)
    return found


def unlike(extractions: Sequence[Extraction], person: Roster, evidence: Evidence) -> dict[str, Modality]:
    """The captures that are clearly not of the one person on this roster."""
    return {
        extraction.source: modality
        for extraction in extractions
        for modality, trials in evidence(extraction.templates, person).items()
        if _beyond_doubt(trials)[0] > 0
    }


def _outvoted(captures: Sequence[Extraction], family: Family, evidence: Evidence) -> list[str]:
    witnesses = np.unique(np.linspace(0, len(captures) - 1, _WITNESSES).round().astype(int))
    roster = Roster.of({str(index): {family: captures[index].templates[family]} for index in witnesses})
    differences = (_beyond_doubt(evidence({family: e.templates[family]}, roster)[family.modality]) for e in captures)
    return [captures[index].source for index, own in enumerate(differences) if np.median(own[witnesses != index]) > 0]


def _beyond_doubt(trials: Trials) -> np.ndarray:
    """How far each pair is past being two people for sure; 0 where no calibration can tell."""
    return np.nan_to_num(np.minimum(trials.floors, _SOMEONE_ELSE) - trials.ratios)
