"""The field's three pictures: CMC, DET and score distributions."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import ndtri

from visavox.evaluation.analysis import Analysis
from visavox.evaluation.report.charts import COLOURS, INK, Chart, chart, label
from visavox.evaluation.scores import FUSED
from visavox.scoring.metrics import cmc

_CMC_DEPTH = 20
_DET_TICKS = (1e-6, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_DASHES = ((5, 2), (1, 1.5), (5, 1.5, 1, 1.5), (2.5, 2.5), (8, 3))
_MARKERS = "os^Dvx+P*1h"
_BINS = 50
_PLOT_INCHES, _LINE_INCHES, _PANEL_INCHES = 2.5, 0.16, 0.95


def cmc_chart(ranks: Mapping[str, np.ndarray], people: int, title: str = "Identification (CMC)") -> Chart:
    note = "The share of probes whose true person is at this rank or better."
    return _with_legend("cmc", title, partial(_draw_cmc, ranks, min(people, _CMC_DEPTH)), note, list(ranks))


def det_chart(matchers: Sequence[Analysis]) -> Chart:
    note = "Lower left is better. Marks show the EER. A rate of zero is drawn at the edge."
    return _with_legend("det", "Verification (DET)", partial(_draw_det, matchers), note, [m.name for m in matchers])


def distributions_chart(matchers: Sequence[Analysis]) -> Chart:
    note = "Each class is scaled to its own peak. The dashed line is the EER threshold. End bars hold the outliers."
    inches = 0.4 + sum(_PANEL_INCHES + _LINE_INCHES * label(each.name).count("\n") for each in matchers)
    return chart("distributions", "Score distributions", partial(_draw_distributions, matchers), note, inches)


def _with_legend(name: str, title: str, draw: Callable[[Axes], None], note: str, names: Sequence[str]) -> Chart:
    """The legend stands below the plot, where whole names have room."""
    longest = max(map(len, names))
    labels, columns = [label(each) for each in names], 3 if longest <= 8 else 2 if longest <= 18 else 1

    def drawn(figure: Figure) -> None:
        draw(axes := figure.subplots())
        figure.legend(axes.lines, labels, loc="outside lower center", ncols=columns, handlelength=3, columnspacing=1)

    lines = math.ceil(sum(each.count("\n") + 1 for each in labels) / columns)
    return chart(name, title, drawn, note, _PLOT_INCHES + _LINE_INCHES * lines)


def _line_style(index: int, name: str) -> dict[str, Any]:
    """Dashes and hollow marks of their own keep equal curves in sight, also in grey; the fusion lies under them."""
    marks = {"marker": _MARKERS[index % len(_MARKERS)], "markerfacecolor": "none", "markersize": 5}
    if name == FUSED:
        return {"color": INK, "linewidth": 2, "zorder": 1.9, **marks, "markersize": 7}
    return {"color": COLOURS[index % len(COLOURS)], "linewidth": 1.3, "dashes": _DASHES[index % len(_DASHES)], **marks}


def _draw_cmc(ranks: Mapping[str, np.ndarray], depth: int, axes: Axes) -> None:
    for index, (name, found) in enumerate(ranks.items()):
        turns = (0.4 * index / len(ranks), 0.4)  # each curve has its marks in other places
        axes.plot(range(1, depth + 1), cmc(found, depth), markevery=turns, **_line_style(index, name))
    lowest = min(0.97, *(cmc(found, 1)[0] for found in ranks.values()))
    pad = (1 - lowest) / 20
    axes.set(xlabel="Rank", ylabel="Probes found", ylim=(lowest - pad, 1 + pad))
    axes.set_xticks(range(1, depth + 1) if depth <= 10 else [1, *range(5, depth + 1, 5)])
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_det(matchers: Sequence[Analysis], axes: Axes) -> None:
    top = 0.9 if max(each.eer for each in matchers) > 0.25 else 0.6
    totals = np.max([(each.curve.impostor_total, each.curve.genuine_total) for each in matchers], axis=0)
    floors = np.clip(0.5 / totals, 1e-6, 0.005)
    for index, each in enumerate(matchers):
        point, (fmr, fnmr) = each.curve.equal_error(), each.curve.det()
        rates = np.append(fmr, point.false_matches.value), np.append(fnmr, point.false_non_matches.value)
        order = np.lexsort((rates[1], -rates[0]))
        x, y = (ndtri(np.clip(rate[order], low, 0.999)) for rate, low in zip(rates, floors, strict=True))
        style: dict[str, Any] = _line_style(index, each.name) | {"markersize": 5 + 1.5 * (index % 5)}
        axes.plot(x, y, markevery=[int(order.argmax())], **style)
    for axis, floor in zip((axes.xaxis, axes.yaxis), floors, strict=True):
        ticks = [tick for tick in _DET_TICKS if floor <= tick < top]
        axis.set_ticks(ndtri(ticks), [f"{100 * tick:g}" for tick in ticks])
    axes.set(xlim=ndtri([floors[0], top]) - [0.12, 0], ylim=ndtri([floors[1], top]) - [0.1, 0])
    axes.set(xlabel="False matches (%)", ylabel="False non-matches (%)")


def _draw_distributions(matchers: Sequence[Analysis], figure: Figure) -> None:
    panels = figure.subplots(len(matchers), squeeze=False).ravel()
    for axes, each in zip(panels, matchers, strict=True):
        _draw_distribution(each, axes)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _draw_distribution(analysis: Analysis, axes: Axes) -> None:
    classes = {"impostor": analysis.curve.impostor, "genuine": analysis.curve.genuine}  # sorted
    ends = [each[int(share * len(each))] for each in classes.values() if len(each) for share in (0.005, 0.995)]
    edges, sign = np.histogram_bin_edges(np.array(ends, np.float32), _BINS), analysis.scores.sign
    for (name, scores), colour in zip(classes.items(), (COLOURS[-1], COLOURS[0]), strict=True):
        counts = np.diff(scores.searchsorted(edges[1:-1]), prepend=0, append=len(scores))
        axes.stairs(counts / max(1, counts.max()), sign * edges, fill=True, alpha=0.65, color=colour, label=name)
    if edges[0] <= (threshold := analysis.curve.equal_error().threshold) <= edges[-1]:
        axes.axvline(sign * threshold, color=INK, linewidth=1, linestyle="--")
    axes.set_title(label(analysis.name), loc="left", pad=2)
    unit = "log-likelihood ratio" if analysis.scores.is_llr else "score" if sign > 0 else "distance"
    axes.set_xlabel(unit, labelpad=1, fontsize=7)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.grid(False)
