"""The lip paper's Tables I to III, with its figures beside ours, and the controls that it lacks."""

from collections.abc import Mapping, Sequence

import numpy as np

from visavox.evaluation.report.tables import Cell, Quantity, Table, number, percent
from visavox.papers.lips.corpus import Split
from visavox.papers.lips.experiment import ABLATIONS, BASELINES, CONTROLS, Method, Result, Run
from visavox.papers.lips.inputs import View
from visavox.papers.lips.statistics import GroupSpreads

RunResults = Mapping[Run, Sequence[Result]]  # one for each seed

_NAMES: dict[Method | View, str] = {
    Method.LSTM: "LSTM",
    Method.VGG: "VGG-16",
    Method.RESNET: "ResNet-34",
    Method.LINEAR: "Linear baseline",
    Method.NO_FEEDBACK: "3LMNet, no feedback module",
    Method.NO_PRIOR: "3LMNet, feedback without a prior",
    Method.OPPOSITE_PRIOR: "3LMNet, feedback with the opposite prior",
    Method.FULL: "3LMNet, feedback with the prior",
    View.FULL: "The whole sequence",
    View.MEAN_SHAPE: "Mean shape alone",
    View.MEAN_REMOVED: "Mean removed",
    View.SHUFFLED: "Frames shuffled",
}
_OTHER_DATA = "Published figures are from other data, the LSD-AV corpus."

PUBLISHED = {
    Run(Method.LSTM): 0.8246,
    Run(Method.VGG): 0.9100,
    Run(Method.RESNET): 0.9350,
    Run(Method.LSTM, View.FLAT): 0.7623,
    Run(Method.VGG, View.FLAT): 0.8710,
    Run(Method.RESNET, View.FLAT): 0.8847,
    Run(Method.NO_FEEDBACK): 0.9391,
    Run(Method.NO_PRIOR): 0.9494,
    Run(Method.OPPOSITE_PRIOR): 0.9194,
    Run(Method.FULL): 0.9522,
    Run(Method.NO_FEEDBACK, split=Split.DEPENDENT): 0.9838,
    Run(Method.NO_PRIOR, split=Split.DEPENDENT): 0.9873,
    Run(Method.OPPOSITE_PRIOR, split=Split.DEPENDENT): 0.9773,
    Run(Method.FULL, split=Split.DEPENDENT): 0.9910,
}
_IMAGE_METHODS = {"Lai et al., 2D images": 0.9261, "Liao et al., 2D images": 0.9711}  # text-dependent

# Deviations from a mean sum to zero, so the last two, printed without a sign, must be negative.
PUBLISHED_BY_SENTENCE = GroupSpreads(
    [f"{first + 1}-{first + 20}" for first in range(0, 140, 20)],
    [0.0067, -0.0048, 0.0024, 0.0038, -0.0017, -0.0060, -0.0004],
    0.0046,
)
PUBLISHED_BY_SPEAKER = GroupSpreads(
    [f"{first + 1}-{min(first + 10, 68)}" for first in range(0, 68, 10)],
    [-0.0385, 0.0293, -0.0096, 0.0738, 0.0187, -0.0465, -0.0272],
    0.0431,
)


def accuracy(measured: RunResults, run: Run) -> Quantity:
    """Counts and standard error for one seed; mean and standard deviation for several; a dash for none."""
    rates = [result.accuracy for result in measured.get(run, ())]
    if not rates:
        return percent(None)
    if len(rates) == 1:
        (rate,) = rates
        return percent(rate, detail=f"SE {100 * (rate.value * (1 - rate.value) / rate.total) ** 0.5:.1f}")
    values = np.array([rate.value for rate in rates])
    return percent(float(values.mean()), detail=f"\N{PLUS-MINUS SIGN} {100 * values.std(ddof=1):.2f}")


def groups_table(name: str, kind: str, ours: GroupSpreads, theirs: GroupSpreads) -> Table:
    def column(groups: GroupSpreads, form: str, row: int) -> list[Cell]:
        present = row < len(groups.labels)
        return [groups.labels[row], number(groups.deviations[row], form)] if present else ["", number(None)]

    rows = [[*column(ours, "+.4f", row), *column(theirs, "+.4f", row)] for row in range(len(theirs.labels))]
    rows.append(["std", number(ours.std, ".4f"), "std", number(theirs.std, ".4f")])
    note = (
        "D is the standard deviation, within a group, of the clips' motion variance, less the mean over the groups. "
        f"Ours is in square millimetres; the paper gives no unit. {_OTHER_DATA}"
    )
    headings = [kind.capitalize(), "D", f"Published {kind}", "Published D"]
    return Table(name, f"Table I. Lip motion by {kind}", headings, rows, note)


def shares_table(shares: Mapping[str, Mapping[str, float]]) -> Table:
    rows: list[list[Cell]] = [
        [name.replace("_", " ").capitalize(), *(percent(share.get(part)) for part in ("speaker", "text", "rest"))]
        for name, share in shares.items()
    ]
    note = "Table I compares groups of unequal size. This two-way split asks the same question directly."
    return Table("variance_split", "Variance due to speaker and text", ["Of", "Speaker", "Text", "Rest"], rows, note)


def baselines_table(measured: RunResults) -> Table:
    rows = [
        _row(measured, method, [Run(method, view) for view in (View.FULL, View.FLAT)])
        for method in (*BASELINES, Method.LINEAR)
    ]
    headings = ["Model", "3D", "2D", "Published 3D", "Published 2D"]
    return Table("table2_baselines", "Table II. 3D against 2D landmarks, text-independent", headings, rows, _OTHER_DATA)


def ablation_table(measured: RunResults) -> Table:
    quoted: list[list[Cell]] = [
        [f"{name} (only quoted)", *[percent(None)] * 3, percent(value)] for name, value in _IMAGE_METHODS.items()
    ]
    rows = [_row(measured, each, [Run(each, split=split) for split in Split]) for each in (*ABLATIONS, Method.LINEAR)]
    headings = ["Model", "Text-independent", "Text-dependent", "Published independent", "Published dependent"]
    return Table(
        "table3_ablation", "Table III. The feedback module and its prior", headings, rows + quoted, _OTHER_DATA
    )


def controls_table(measured: RunResults) -> Table:
    rows: list[list[Cell]] = [
        [_NAMES[view], *(accuracy(measured, Run(method, view)) for method in (Method.FULL, Method.LINEAR))]
        for view in (View.FULL, *CONTROLS)
    ]
    note = (
        "Each control is trained and tested on its own input. A method that does as well on the mean shape alone "
        "has not needed motion. The linear baseline ignores the order of frames by design."
    )
    return Table("controls", "Controls, text-independent", ["Input", "3LMNet", "Linear baseline"], rows, note)


def summary_table(measured: RunResults) -> Table:
    """Narrow enough for a terminal."""
    rows: list[list[Cell]] = [[str(run), accuracy(measured, run), percent(PUBLISHED.get(run))] for run in measured]
    return Table("runs", "Every run", ["Method.input.split", "Accuracy", "Paper, other data"], rows)


def _row(measured: RunResults, method: Method, runs: Sequence[Run]) -> list[Cell]:
    ours = [accuracy(measured, run) for run in runs]
    return [_NAMES[method], *ours, *(percent(PUBLISHED.get(run)) for run in runs)]
