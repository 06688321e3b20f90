"""A verdict as a `Decision`, with all the numbers that led to it."""

from collections.abc import Iterator, Sequence

import numpy as np

from visavox.core import Candidate, Decision, Modality, Outcome
from visavox.engine.extraction import Extraction, modalities_in, set_aside_in
from visavox.scoring.policy import Compared, Verdict, caution, counted, fuse, ranking, threshold
from visavox.scoring.trials import Trials


def explain(
    verdict: Verdict | None,
    compared: Compared,
    names: Sequence[str],
    needed: float,
    top: int,
    extractions: Sequence[Extraction],
) -> Decision:
    """There is no verdict if nobody could be compared."""
    outcome, reason = verdict or _without_evidence(extractions, names)
    if not compared:
        return Decision(outcome, None, reason, set_aside=set_aside_in(extractions))
    order, scores = ranking(compared)[:top].tolist(), fuse(compared)
    best = {modality: each[order[0]] for modality, each in compared.items() if not np.isnan(each.scores[order[0]])}
    counts = counted(compared, order[0])
    return Decision(
        outcome,
        names[order[0]] if outcome == Outcome.MATCH else None,
        reason,
        [_candidate(names[person], float(scores[person]), compared, person) for person in order],
        needed + float(caution(best)) if counts else None,
        {m: f"{each.calibrations} ({each.conditions})" if m in counts else None for m, each in best.items()},
        set_aside_in(extractions),
        list(_notes(best, counts, needed, extractions)),
        {modality: float(best[modality].floors) for modality in counts},
    )


def _without_evidence(extractions: Sequence[Extraction], names: Sequence[str]) -> Verdict:
    if not names:
        return Verdict(Outcome.NO_MATCH, "Nobody is enrolled.")
    offered = " or ".join(modality for modality in Modality if modality in modalities_in(extractions))
    return Verdict(Outcome.INCONCLUSIVE, f"There is no enrolled {offered} capture to compare with.")


def _candidate(name: str, score: float, compared: Compared, person: int) -> Candidate:
    raw = {m: float(each.scores[person]) for m, each in compared.items() if not np.isnan(each.scores[person])}
    evidence = {modality: float(compared[modality].ratios[person]) for modality in counted(compared, person)}
    return Candidate(name, score, raw | evidence, [modality for modality in raw if modality not in evidence])


def _notes(
    best: dict[Modality, Trials], counts: Sequence[Modality], needed: float, extractions: Sequence[Extraction]
) -> Iterator[str]:
    uncounted = {f"{m} evidence ({each.conditions})": None for m, each in best.items() if m not in counts}
    for what in uncounted | {f"{m} evidence (from video)": None for each in extractions for m in each.skipped}:
        yield f"The {what} does not count until it is calibrated: visavox calibrate."
    for modality in counts if len(counts) > 1 else ():
        if best[modality].weights < 1:
            yield f"Beside other evidence, the {modality} evidence counts at a weight of {best[modality].weights:.2f}."
    if counts and needed > threshold(reached := min(best[modality].supported_rates for modality in counts)):
        yield (
            f"The calibration data is too small to support a false-match rate below {reached:.1g} a pair, "
            "so the threshold is extrapolated."
        )
