"""Decisions and enrolments, as the terminal shows them."""

from collections.abc import Iterable

from visavox.cli.output import Exit, print_table, printable
from visavox.core import Candidate, Decision, Enrolment, Modality, Outcome, SetAside

STATUS = {Outcome.MATCH: Exit.DONE, Outcome.NO_MATCH: Exit.NO_MATCH, Outcome.INCONCLUSIVE: Exit.INCONCLUSIVE}


def print_decision(decision: Decision) -> None:
    headline = decision.outcome.replace("_", " ").upper()
    print(printable(f"{headline}{f': {decision.person}' if decision.person else ''}. {decision.reason}"))
    if decision.candidates:
        shown = [m for m in Modality if any(m in candidate.evidence for candidate in decision.candidates)]
        print_table(["person", "score", *shown], [_cells(each, shown) for each in decision.candidates])
    if decision.threshold is not None:
        floors = ", ".join(f"{modality} {floor:.1f}" for modality, floor in decision.floors.items())
        print(f"A match needs a score of {decision.threshold:.1f}, and no evidence below its floor ({floors}).")
    used = [f"Calibration for {modality}: {name}" for modality, name in decision.calibrations.items() if name]
    _print_remarks(decision.set_aside, [*used, *decision.notes])


def print_enrolment(enrolment: Enrolment) -> None:
    added = ", ".join(f"{count} {modality}" for modality, count in enrolment.added.items() if count)
    print(printable(f"Enrolled {enrolment.person}: {added or 'nothing new'}."))
    _print_remarks(enrolment.set_aside, [f"Warning: {warning}" for warning in enrolment.warnings])


def _cells(candidate: Candidate, modalities: Iterable[Modality]) -> list[str]:
    shown = {m: f"({e:.1f} raw)" if m in candidate.uncalibrated else f"{e:+.2f}" for m, e in candidate.evidence.items()}
    score = f"{candidate.score:+.2f}" if len(candidate.uncalibrated) < len(shown) else "(not calibrated)"
    return [candidate.person, score, *(shown.get(modality, "") for modality in modalities)]


def _print_remarks(set_aside: Iterable[SetAside], remarks: Iterable[str]) -> None:
    for line in [*(f"Set aside ({each.modality}): {each.source}: {each.reason}" for each in set_aside), *remarks]:
        print(printable(line))
