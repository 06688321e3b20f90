"""The face-and-voice paper's Table 1 and Figures 1 and 3, with the published figures beside ours."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.report import curves, results
from visavox.evaluation.report.charts import Chart, chart, label
from visavox.evaluation.report.page import Page, Section, write_report
from visavox.evaluation.report.tables import Cell, Table, percent, percent_text
from visavox.evaluation.score_export import write_scores
from visavox.face.picture import deformation_image
from visavox.papers.fusion.experiment import P_RATES, ROWS, Experiment

# Table 1 of the paper, in per cent, at each of P_RATES.
_PUBLISHED = {
    "face": (90.63, 94.06, 96.56, 95.00, 94.69),
    "voice": (91.25,) * 5,
    "min": (91.87, 96.88, 95.31, 96.88, 96.88),
    "max": (91.25, 92.19, 94.69, 93.13, 93.13),
    "average": (96.25, 96.88, 97.50, 98.12, 98.12),
    "product": (96.88, 96.88, 97.50, 98.12, 98.12),
    "sum": (96.25, 96.88, 97.50, 98.12, 98.12),
    "weighted_sum": (96.25, 96.88, 97.50, 97.81, 98.12),
    "sdws": (97.19, 97.50, 98.44, 98.44, 98.44),
    "naive_bayes": (90.94, 91.87, 94.37, 92.81, 92.50),
    "bks": (90.63, 91.87, 94.37, 92.81, 92.50),
}
_TITLES = {"face": "Partial ICP (face)", "voice": "GMM (voice)", **results.RULE_TITLES}
_CMC_P_RATE = 0.6
_TESTED_P_RATE = 0.8  # the paper's best; picking this data's best would flatter trimming
_PICTURED_P_RATES = (1.0, 0.9, 0.7, 0.2)
_OTHER_DATA = "The published figures are from other data, the paper's own 40 people: compare patterns, not values."
_METHOD = (
    "Faces are posed against a mean face, cropped about the nose and resampled, then registered by point-to-point ICP "
    "that keeps the closest share p of the pairs. Each voice is a mixture of 32 diagonal Gaussians over MFCCs.",
    "Scores become supports by min-max scaling over the gallery, for each probe. Trained rules are refitted without "
    "each probe. SDWS is a reconstruction, as the paper does not define it. Strangers and lip tracks are ignored. "
    f"A failed capture is an error. {results.TIES}",
    "A difference is called clear where its 95% interval, from resampling people, excludes zero.",
)


def publish(experiment: Experiment, out: Path, origin: Origin | None = None) -> dict[str, Any]:
    """Write the report, and return what results.json holds."""
    probes, people = experiment.voice_scores.shape
    figures: dict[str, Any] = {
        "verdict": _verdict(experiment),
        "data": describe(origin),
        "probes": probes,
        "people": people,
        "table": {str(p): {row: experiment.rank1(p, row).value for row in ROWS} for p in P_RATES},
        "published": {str(p): {r: round(_PUBLISHED[r][i] / 100, 4) for r in ROWS} for i, p in enumerate(P_RATES)},
        "cautions": list(_cautions(experiment)),
        "problems": [asdict(problem) for problem in experiment.problems],
    }
    sections = [
        Section("Table 1", [rank1_table(experiment)]),
        Section(
            "Figures 3 and 1", [_cmc(experiment, people), *([_deformations(experiment)] if experiment.pictured else [])]
        ),
        Section("Bad files", [results.problems(experiment.problems)] if experiment.problems else []),
        Section("Method", [f"{probes:,} probes each meet all {people:,} enrolled people.", *_METHOD]),
    ]
    p_rate = _TESTED_P_RATE
    shown = [(f"Face, p = {p:g}", p, "face") for p in (1.0, p_rate)]
    shown += [
        ("Voice", p_rate, "voice"),
        *((f"{_TITLES[row]}, p = {p_rate:g}", p_rate, row) for row in ("sum", "sdws")),
    ]
    highlights = [(title, percent(experiment.rank1(p, row))) for title, p, row in shown]
    title = "Partial ICP and voice, fused by nine rules"
    page = Page(title, figures["verdict"], describe(origin), sections, highlights, figures["cautions"])
    write_report(out, page, figures)
    write_scores(out / "scores.csv", experiment.scores())
    return figures


def rank1_table(experiment: Experiment) -> Table:
    best = {p: max(experiment.rank1(p, row).count for row in ROWS) for p in P_RATES}
    rows: list[list[Cell]] = [[_TITLES[row]] for row in ROWS]
    for cells, row in zip(rows, ROWS, strict=True):
        for p_rate, published in zip(P_RATES, _PUBLISHED[row], strict=True):
            rate = experiment.rank1(p_rate, row)
            cell = percent(rate, strong=rate.count == best[p_rate])
            parts = {**cell.parts, "published, on other data": round(published / 100, 4)}
            cells.append(replace(cell, detail=f"paper {published:.2f}", parts=parts))
    title = f"Rank-1 of {rate.total:,} probes, by p-rate and fusion rule"
    return Table("table-1", title, ["Scheme", *(f"p = {p:g}" for p in P_RATES)], rows, _OTHER_DATA)


def _verdict(experiment: Experiment) -> str:
    """The paper's two findings, each put to the test."""
    trimming = experiment.estimate(_TESTED_P_RATE, "face") - experiment.estimate(1.0, "face")
    claim = {1: "Trimming helps", -1: "Trimming harms", 0: "The data cannot tell whether trimming helps"}[trimming.sign]
    gains = [[experiment.estimate(p, "sum") - experiment.estimate(p, row) for row in ROWS[:2]] for p in P_RATES]
    ahead = sum(all(gain.difference > 0 for gain in both) for both in gains)
    clearly = sum(all(gain.sign > 0 for gain in both) for both in gains)
    return (
        f"{claim}: the face's rank-1 is {percent_text(trimming.first)} at p = {_TESTED_P_RATE:g}, against "
        f"{percent_text(trimming.second)} untrimmed. The sum rule reaches "
        f"{percent_text(max(both[0].first for both in gains))}. It is ahead of both modalities at {ahead} of the "
        f"{len(P_RATES)} p-rates, and clearly so at {clearly}."
    )


def _cautions(experiment: Experiment) -> Iterator[str]:
    if any(experiment.unpaired):
        people, probes = experiment.unpaired
        yield f"Left out, for want of both a scan and a recording: {people:,} enrolled people and {probes:,} probes."
    if lone := int(np.sum(np.bincount(experiment.truth) == 1)):
        yield f"{lone:,} people have one probe only. Once it is left out, naive Bayes and BKS know nothing of them."


def _cmc(experiment: Experiment, people: int) -> Chart:
    ranks = {_TITLES[row]: found for row, found in experiment.ranks[_CMC_P_RATE].items() if row != "average"}
    title = f"Cumulative match at p = {_CMC_P_RATE:g} (the average ranks as the sum does)"
    return curves.cmc_chart(ranks, min(people, 10), title)


def _deformations(experiment: Experiment) -> Chart:
    note = "One person's probes against their enrolled scan. Darker is further apart; red is what the p-rate discards."
    inches = 0.85 * len(experiment.pictured) + 0.3
    return chart("deformations", "What partial ICP discards", partial(_draw_deformations, experiment), note, inches)


def _draw_deformations(experiment: Experiment, figure: Figure) -> None:
    panels = figure.subplots(len(experiment.pictured), len(_PICTURED_P_RATES), squeeze=False)
    figure.set_layout_engine("compressed")
    for row, (expression, faces) in zip(panels, experiment.pictured.items(), strict=True):
        row[0].set_ylabel(label(expression, 12))
        for axes, p_rate in zip(row, _PICTURED_P_RATES, strict=True):
            axes.imshow(deformation_image(*faces, p_rate))
            axes.set(xticks=[], yticks=[], frame_on=False)
    for axes, p_rate in zip(panels[0], _PICTURED_P_RATES, strict=True):
        axes.set_title(f"p = {p_rate:g}")
