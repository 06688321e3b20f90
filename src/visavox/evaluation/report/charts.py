"""Matplotlib figures as SVG and PDF, a paper's column wide, in one style and without process-wide settings."""

import io
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLUMN_INCHES = 3.4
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
    "axes.titlesize": 8,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 8,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "text.parse_math": False,  # a name between dollar signs is still a name
    "text.usetex": False,
}


@dataclass(frozen=True)
class Chart:
    name: str  # the stem of its file: the program's choice, never the user's
    title: str
    svg: str
    pdf: bytes
    note: str = ""

    @property
    def inline(self) -> str:
        return self.svg[self.svg.index("<svg") :]


def chart(name: str, title: str, draw: Callable[[Figure], object], note: str = "", inches_high: float = 2.6) -> Chart:
    """Render what `draw` puts on an empty figure. At one column's width, it also reads on a phone."""
    svg, pdf = io.StringIO(), io.BytesIO()
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # in the SVG, the viewer's fonts draw the text
        figure = Figure((COLUMN_INCHES, inches_high), layout="constrained")
        draw(figure)
        figure.savefig(svg, format="svg", dpi=300, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        figure.set_layout_engine("none")  # laid out once
        figure.savefig(pdf, format="pdf", dpi=300, metadata=dict.fromkeys(("Creator", "Producer", "CreationDate")))
    return Chart(name, title, svg.getvalue(), pdf.getvalue(), note)


def label(text: str, length: int = 40) -> str:
    """A user's name in lines short enough for a plot, and free of the control characters that XML forbids."""
    return textwrap.fill("".join(each if each.isprintable() else " " for each in text), length, max_lines=8)
