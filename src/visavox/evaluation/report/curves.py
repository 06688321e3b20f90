"""The field's three pictures: CMC, DET and score distributions."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import ndtri

from visavox.evaluation.analysis import Analysis
from visavox.evaluation.report.charts import COLOURS, INK, Chart, add_legend, chart, label
from visavox.evaluation.scores import FUSED
from visavox.scoring.metrics import cmc

_CMC_DEPTH = 20
_DET_TICKS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_DASHES = ("-", "--", ":", "-.")
_BINS = 50


def cmc_chart(ranks: Mapping[str, np.ndarray], people: int, title: str = "Identification (CMC)", **size: Any) -> Chart:
    note = "The share of probes whose true person is at this rank or better."
    return chart("cmc", title, partial(_draw_cmc, ranks, min(people, _CMC_DEPTH)), note, **size)


def det_chart(matchers: Sequence[Analysis]) -> Chart:
    note = "Lower left is better. Dots mark the EER. A rate of zero is drawn on the axis."
    return chart("det", "Verification (DET)", partial(_draw_det, matchers), note)


def distributions_chart(matchers: Sequence[Analysis]) -> Chart:
    columns = min(len(matchers), 4 if len(matchers) in (4, 7, 8) else 3)
    rows = math.ceil(len(matchers) / columns)
    note = "Each class is scaled to its own peak. The dashed line is the EER threshold. End bars hold the outliers."
    draw = partial(_draw_distributions, matchers, rows, columns)
    return chart("distributions", "Score distributions", draw, note, (10.7, 2.4 * rows + 0.3))


def _line_style(index: int, name: str) -> dict[str, Any]:
    if name == FUSED:
        return {"label": name, "color": INK, "linewidth": 2.2}
    dashes = _DASHES[index // len(COLOURS) % len(_DASHES)]
    return {"label": name, "color": COLOURS[index % len(COLOURS)], "linewidth": 1.5, "linestyle": dashes}


def _draw_cmc(ranks: Mapping[str, np.ndarray], depth: int, figure: Figure) -> None:
    axes = figure.subplots()
    for index, (name, found) in enumerate(ranks.items()):
        axes.plot(range(1, depth + 1), cmc(found, depth), marker="o", markersize=3, **_line_style(index, name))
    lowest = min(0.97, *(cmc(found, 1)[0] for found in ranks.values()))
    pad = (1 - lowest) / 20
    axes.set(xlabel="Rank", ylabel="Probes found", ylim=(lowest - pad, 1 + pad))
    axes.set_xticks(range(1, depth + 1) if depth <= 10 else [1, *range(5, depth + 1, 5)])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(axes, loc="lower right", ncols=1 + len(ranks) // 7)


def _draw_det(matchers: Sequence[Analysis], figure: Figure) -> None:
    axes = figure.subplots()
    top = 0.9 if max(each.eer for each in matchers) > 0.25 else 0.6
    totals = np.max([(each.curve.impostor_total, each.curve.genuine_total) for each in matchers], axis=0)
    floors = np.clip(0.5 / totals, 1e-6, 0.005)
    for index, each in enumerate(matchers):
        style = _line_style(index, each.name)
        fmr, fnmr = (ndtri(np.clip(rates, low, 0.999)) for rates, low in zip(each.curve.det(), floors, strict=True))
        axes.plot(fmr, fnmr, **style)
        x, y = ndtri(np.clip(each.eer, floors, top))
        axes.scatter(x, y, s=22, color=style["color"], zorder=3, clip_on=False)
    for axis, floor in zip((axes.xaxis, axes.yaxis), floors, strict=True):
        ticks = [tick for tick in _DET_TICKS if floor <= tick < top]
        axis.set_ticks(ndtri(ticks), [f"{100 * tick:g}" for tick in ticks])
    axes.set(xlim=ndtri([floors[0], top]) - [0.03, 0], ylim=ndtri([floors[1], top]) - [0.02, 0])
    axes.set(xlabel="False matches (%)", ylabel="False non-matches (%)")
    add_legend(axes, loc="best", frameon=True, edgecolor="none")


def _draw_distributions(matchers: Sequence[Analysis], rows: int, columns: int, figure: Figure) -> None:
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes, each in zip(panels, matchers, strict=False):
        _draw_distribution(each, axes)
    for spare in panels[len(matchers) :]:
        spare.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)


def _draw_distribution(analysis: Analysis, axes: Axes) -> None:
    classes = {"impostor": analysis.curve.impostor, "genuine": analysis.curve.genuine}  # sorted
    ends = [each[int(share * len(each))] for each in classes.values() if len(each) for share in (0.005, 0.995)]
    edges = np.histogram_bin_edges(np.array(ends, np.float32), _BINS)
    for (name, scores), colour in zip(classes.items(), (COLOURS[-1], COLOURS[0]), strict=True):
        counts = np.diff(scores.searchsorted(edges[1:-1]), prepend=0, append=len(scores))
        axes.stairs(counts / max(1, counts.max()), edges, fill=True, alpha=0.65, color=colour, label=name)
    if edges[0] <= (threshold := analysis.curve.equal_error().threshold) <= edges[-1]:
        axes.axvline(threshold, color=INK, linewidth=1, linestyle="--")
    axes.set(title=label(analysis.name), xlabel="Log-likelihood ratio" if analysis.scores.is_llr else "Score")
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.grid(False)
