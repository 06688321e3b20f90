"""Matplotlib figures as SVG, in one style and without process-wide settings."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

INK = "#1c2430"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8a8f98")
_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#9aa3af",
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 9,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "text.parse_math": False,  # a name between dollar signs is still a name
    "text.usetex": False,
}


@dataclass(frozen=True)
class Chart:
    name: str  # the stem of its file: the program's choice, never the user's
    title: str
    svg: str
    note: str = ""
    wide: bool = False  # takes the page's width instead of half

    @property
    def inline(self) -> str:
        return self.svg[self.svg.index("<svg") :]


def chart(
    name: str, title: str, draw: Callable[[Figure], object], note: str = "", inches: tuple[float, float] = (5.2, 3.9)
) -> Chart:
    """Render what `draw` puts on an empty figure. One over 7 inches wide gets a row to itself."""
    svg = io.StringIO()
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's fonts draw the text
        figure = Figure(inches, layout="constrained")
        draw(figure)
        figure.savefig(svg, format="svg", dpi=150, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return Chart(name, title, svg.getvalue(), note, wide=inches[0] > 7)


def label(text: str, length: int = 28) -> str:
    """A user's name, short enough for a plot and free of the control characters that XML forbids."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= length else text[: length - 1] + "\N{HORIZONTAL ELLIPSIS}"


def add_legend(axes: Axes, **placement: Any) -> None:
    """Names every line, even one whose name starts with an underscore, which Matplotlib would hide."""
    axes.legend(axes.lines, [label(str(line.get_label())) for line in axes.lines], **placement)
