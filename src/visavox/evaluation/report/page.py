"""The report's page, and the files beside it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from visavox.core import InputError
from visavox.evaluation.report.charts import Chart
from visavox.evaluation.report.tables import Quantity, Table

SHOWN_ROWS = 50  # the CSV has them all


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Table | Chart | str]  # a string is a paragraph of plain text


@dataclass(frozen=True)
class Page:
    title: str
    verdict: str  # the finding, in a sentence or two
    origin: str  # such as "Real data" or "Simulated data"
    sections: Sequence[Section]
    highlights: Sequence[tuple[str, Quantity]] = ()
    cautions: Sequence[str] = ()

    def to_html(self) -> str:
        pages = Environment(
            loader=PackageLoader(__package__, "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.tests["chart"] = lambda block: isinstance(block, Chart)
        sections = [section for section in self.sections if section.blocks]
        return pages.get_template("page.html").render(page=self, sections=sections, shown_rows=SHOWN_ROWS)


def write_report(out: Path, page: Page, results: Mapping[str, Any]) -> None:
    """Write report.html, results.json, figures/*.svg and tables/*.{csv,tex}."""
    files = {"report.html": page.to_html(), "results.json": json.dumps(results, indent=2, allow_nan=False) + "\n"}
    for block in (block for section in page.sections for block in section.blocks):
        if isinstance(block, Chart):
            files[f"figures/{block.name}.svg"] = block.svg
        elif isinstance(block, Table):
            files[f"tables/{block.name}.csv"] = block.to_csv()
            files[f"tables/{block.name}.tex"] = block.to_latex(page.origin)
    with writing_to(out):
        for name, text in files.items():
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Make the folder, and turn a failure to write into an `InputError`."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(error.filename or out, f"cannot write here: {error.strerror or error}") from error
