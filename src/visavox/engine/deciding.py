"""A probe and a roster to a `Decision`, with all that explains it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from visavox.core import Candidate, Decision, Modality, Outcome, SetAside, Template
from visavox.engine.recogniser import EXHAUSTIVE_UP_TO, SHORTLIST, Extraction, Recogniser
from visavox.engine.roster import Roster
from visavox.scoring.policy import Evidence, fuse, judge, ranking, resembles
from visavox.scoring.trials import pair_condition

_SHORTLIST_FOR_WARNINGS = 16  # every enrolment pays for this search
_MOST_WARNINGS = 5


def decide(
    recogniser: Recogniser,
    extractions: Sequence[Extraction],
    roster: Roster,
    rate: float,
    required: Collection[Modality] = (),
    top: int = 5,
    evidence: Mapping[Modality, Evidence] | None = None,
) -> Decision:
    """`rate` is the share of strangers that may match anyone on the roster. Pass `evidence` if it is at hand."""
    probe = recogniser.pool(extractions)
    set_aside = [each for extraction in extractions for each in extraction.set_aside]
    if evidence is None:
        shortlist = max(SHORTLIST, top) if len(roster.names) > EXHAUSTIVE_UP_TO else None
        evidence = recogniser.compare(probe, roster, shortlist)
    lacking = shortfall(probe, set_aside, required)
    if not evidence:
        outcome, reason = (Outcome.INCONCLUSIVE, lacking) if lacking else _without_evidence(probe, roster)
        return Decision(outcome, None, reason, set_aside=set_aside)

    rate_per_pair = rate / len(roster.names)
    verdict, fused = judge(evidence, rate_per_pair, required), fuse(evidence)
    order = ranking(fused)[:top]
    outcome = Outcome.INCONCLUSIVE if lacking else verdict.outcome
    calibrations, notes = _provenance(recogniser, probe, roster, int(order[0]), rate_per_pair)
    return Decision(
        outcome,
        roster.names[order[0]] if outcome == Outcome.MATCH else None,
        lacking or verdict.reason,
        [Candidate(roster.names[person], float(fused[person]), _shown(evidence, person)) for person in order],
        verdict.threshold,
        calibrations,
        set_aside,
        notes,
    )


def resembled(recogniser: Recogniser, extractions: Sequence[Extraction], roster: Roster, rate: float) -> list[str]:
    """Those of the best few candidates who might be the same person."""
    evidence = recogniser.compare(recogniser.pool(extractions), roster, _SHORTLIST_FOR_WARNINGS)
    if not evidence:
        return []
    fused, rate_per_pair = fuse(evidence), rate / len(roster.names)
    best = ranking(fused)[:_MOST_WARNINGS]
    return [roster.names[person] for person in best if resembles(evidence, person, fused[person], rate_per_pair)]


def shortfall(
    usable: Collection[Modality], set_aside: Sequence[SetAside], required: Collection[Modality]
) -> str | None:
    """Why these captures are not enough to go on, if they are not."""
    if missing := [modality for modality in required if modality not in usable]:
        reasons = [each.reason for each in set_aside if each.modality == missing[0]]
        return f"A usable {missing[0]} capture is required: {reasons[0] if reasons else 'none was given'}."
    if not usable:
        return f"Nothing usable was captured: {'; '.join(dict.fromkeys(each.reason for each in set_aside))}."
    return None


def _without_evidence(probe: Collection[Modality], roster: Roster) -> tuple[Outcome, str]:
    if not roster.names:
        return Outcome.NO_MATCH, "Nobody is enrolled."
    return Outcome.INCONCLUSIVE, f"There is no enrolled {' or '.join(probe)} capture to compare with."


def _shown(evidence: Mapping[Modality, Evidence], person: int) -> dict[Modality, float]:
    compared = {modality: each for modality, each in evidence.items() if not np.isnan(each.raw[person])}
    return {m: float((each.raw if np.isnan(each.llr[person]) else each.llr)[person]) for m, each in compared.items()}


def _provenance(
    recogniser: Recogniser, probe: Mapping[Modality, Template], roster: Roster, best: int, rate_per_pair: float
) -> tuple[dict[Modality, str | None], list[str]]:
    """Which calibration read each modality of the best candidate, and what the user should know of it."""
    used: dict[Modality, str | None] = {}
    notes, supported = [], []
    for modality, template in probe.items():
        column = roster.columns.get(modality)
        if column is None or not (codes := column.conditions[column.people == best]).size:
            continue
        condition = pair_condition(template.condition, column.condition_names[codes[0]])
        if curve := recogniser.curve(modality, condition):
            used[modality] = f"{recogniser.calibrations[modality].name} ({condition})"
            supported.append(curve.lowest_supported_rate)
        else:
            used[modality] = None
            notes.append(
                f"The {modality} evidence ({condition}) does not count until it is calibrated: visavox calibrate."
            )
    if supported and rate_per_pair < min(supported):
        notes.append(
            f"The calibration data is too small to support a false-match rate of {rate_per_pair:.1g} a pair "
            f"(it reaches {min(supported):.1g}), so the threshold is extrapolated."
        )
    return used, notes
