"""What `visavox calibrate` tells its user."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from visavox.core import Modality
from visavox.evaluation.calibrating import Recalibration
from visavox.evaluation.report.results import DECISION_COUNTS, decision_counts
from visavox.evaluation.report.tables import Cell, Table, number, percent
from visavox.evaluation.scores import FUSED


def before_and_after(result: Recalibration) -> Table:
    rows: list[list[Cell]] = [
        [f"{name} {when}", percent(each.rank1), percent(each.eer), number(each.cllr), *decision_counts(each.decisions)]
        for name in result.before
        if name != FUSED or len(result.before) > 2
        for when, each in (("before", result.before[name]), ("after", result.after[name]))
    ]
    title = f"Identification among {result.people} people; 'after' is cross-validated over people"
    return Table("calibration", title, ["", "rank-1", "EER", "Cllr", *DECISION_COUNTS], rows)


def statements(result: Recalibration) -> Iterator[str]:
    for modality, conditions in result.fitted.items():
        yield from (_support(result, modality, condition) for condition in conditions)
    for needs in result.too_small.values():
        yield from (f"{need}. Until then it stays as it was." for need in needs.values())
    for modality, fault in result.rejected.items():
        yield f"The new {modality} calibration was not kept, as {fault}."
    if lips := result.calibrations.get(Modality.LIPS):
        yield (
            f"Beside other evidence, lips count with a weight of {lips.weight:.2f}."
            if lips.weight
            else "Lips count only on their own: this data does not show that they help a voice or a face."
        )
    yield f"Stored in {result.stored_in}." if result.stored_in else "Nothing was stored."


def to_json(result: Recalibration) -> dict[str, Any]:
    supported = {
        modality: {name: result.calibrations[modality].curves[name].lowest_supported_rate for name in conditions}
        for modality, conditions in result.fitted.items()
    }
    return {
        "people": result.people,
        "before": {name: asdict(accuracy) for name, accuracy in result.before.items()},
        "after": {name: asdict(accuracy) for name, accuracy in result.after.items()},
        "lowest_supported_rate": supported,
        "too_small": {modality: list(needs) for modality, needs in result.too_small.items()},
        "rejected": result.rejected,
        "weights": {modality: calibration.weight for modality, calibration in result.calibrations.items()},
        "notes": list(statements(result)),
        "problems": [asdict(problem) for problem in result.problems],
        "stored": result.stored_in is not None,
    }


def _support(result: Recalibration, modality: Modality, condition: str) -> str:
    curve, settings = result.calibrations[modality].curves[condition], result.settings
    lowest, largest = curve.lowest_supported_rate, int(settings.identify_rate / curve.lowest_supported_rate)
    verify = "enough" if lowest <= settings.verify_rate else "too few"
    identify = f"enough among up to {largest:,} people" if largest >= 2 else "too few"
    return (
        f"{modality} ({condition}): {curve.impostor_trials:,} impostor trials support false-match rates down to "
        f"{100 * lowest:.2g}% a pair. To verify at {100 * settings.verify_rate:g}% they are {verify}; to identify at "
        f"{100 * settings.identify_rate:g}%, {identify}. Beyond that, thresholds are extrapolated."
    )
