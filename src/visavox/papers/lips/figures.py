"""The lip paper's Figs. 2, 3 and 5, drawn from the data at hand."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from visavox.core import LipTrack
from visavox.evaluation.report.charts import COLOURS, INK, Chart, chart
from visavox.lips.layouts import COLUMNS, ROWS, lattice

_UPPER, _LOWER, *_, _GREY = COLOURS
_FRONT, _SIDE = (0, 1), (2, 1)


def lattice_chart(recorded: LipTrack, mouth: np.ndarray) -> Chart:
    """One frame as recorded, and a posed lattice (200, 3) from two sides."""
    frame = len(recorded.points) // 2

    def draw(figure: Figure) -> None:
        raw, front, side = figure.subplots(3)
        raw.scatter(*recorded.points[frame, :, :2].T, s=4, color=_GREY)
        _rows(raw, lattice(recorded.points)[frame], _FRONT)
        raw.set(title="(a) As recorded, in the sensor's axes", xlabel="x", ylabel="y")
        grid = lattice(recorded.points)[frame].reshape(ROWS, COLUMNS, 3)
        if grid[0, :, 1].mean() < grid[-1, :, 1].mean():  # a picture's y points down
            raw.invert_yaxis()
        _rows(front, mouth, _FRONT)
        front.set(title="(b) Posed, from the front", xlabel="x (mm)", ylabel="y (mm)")
        _rows(side, mouth, _SIDE)
        side.set(title="(c) Posed, from the side", xlabel="z (mm)", ylabel="y (mm)")

    note = "Five rows a lip: the upper in blue, the lower in orange. (b) and (c) are the mean of all training clips."
    return chart("fig2_lattice", "Fig. 2. The 200 lip points", draw, note, 5.4)


def fluctuation_chart(mouth: np.ndarray, fluctuation: np.ndarray) -> Chart:
    def draw(figure: Figure) -> None:
        dots = _dots(figure.subplots(), mouth, fluctuation, "gray")
        figure.colorbar(dots, label="variance about the clip's mean (mm\N{SUPERSCRIPT TWO})", location="bottom")

    note = "Whiter points move more. The origin follows the mouth corners, so they seem to move least."
    return chart("fig3_fluctuation", "Fig. 3. How much each lip point moves", draw, note, 2.5)


def feedback_chart(mouth: np.ndarray, panels: Mapping[str, np.ndarray]) -> Chart:
    """A value (200,) for each lip point, under each title."""

    def draw(figure: Figure) -> None:
        for axes, (title, values) in zip(
            figure.subplots(len(panels), squeeze=False)[:, 0], panels.items(), strict=True
        ):
            figure.colorbar(_dots(axes, mouth, values, "coolwarm"), shrink=0.8)
            axes.set_title(title)

    note = "Red is high. Each panel has its own scale. Learnt vectors are averaged over the seeds."
    return chart("fig5_feedback", "Fig. 5. Fluctuation and the regional feedback vector", draw, note, 1.7 * len(panels))


def _rows(axes: Axes, mouth: np.ndarray, shown: tuple[int, int]) -> None:
    for number, row in enumerate(mouth.reshape(ROWS, COLUMNS, 3)):
        axes.plot(*row[:, shown].T, ".-", color=_UPPER if number < ROWS // 2 else _LOWER, markersize=3, linewidth=0.5)
    axes.set_aspect("equal", adjustable="datalim")


def _dots(axes: Axes, mouth: np.ndarray, values: np.ndarray, colours: str) -> PathCollection:
    axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")
    return axes.scatter(mouth[:, 0], mouth[:, 1], c=values, cmap=colours, s=9, edgecolors=INK, linewidths=0.3)
