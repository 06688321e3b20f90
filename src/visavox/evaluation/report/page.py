"""The report's page, and the files beside it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from visavox.core import InputError
from visavox.core.outputs import holds_report, output_folder
from visavox.datasets.manifest import captures_in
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
    for name, text in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text, encoding="utf-8", errors="backslashreplace")


def report_folder(out: Path, *inputs: Path | None) -> AbstractContextManager[Path]:
    """The draft of a report. Its folder is never read as data, so it may not be one that holds some of the data."""
    for source in inputs:
        inside = source and source.resolve() in out.resolve().parents
        if inside and out.is_dir() and not holds_report(out) and any(captures_in(out)):
            raise InputError(out, "this folder holds some of the data; the report needs a folder of its own")
    return output_folder(out, inputs=inputs)


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Make the folder, and turn a failure to write into an `InputError`."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(error.filename or out, f"cannot write here: {error.strerror or error}") from error
