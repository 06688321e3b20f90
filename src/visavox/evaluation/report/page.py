"""The report's page, and the files beside it."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from visavox.core import InputError
from visavox.core.outputs import holds_report, output_folder
from visavox.datasets.manifest import captures_in
from visavox.evaluation.cache import remove_cache
from visavox.evaluation.report.charts import Chart
from visavox.evaluation.report.latex import to_latex
from visavox.evaluation.report.tables import Quantity, Table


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

    def files(self) -> dict[str, bytes]:
        """Each figure as SVG and PDF, and each table as CSV and LaTeX, by path."""
        files: dict[str, bytes] = {}
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, Chart):
                files |= {f"figures/{block.name}.svg": _utf8(block.svg), f"figures/{block.name}.pdf": block.pdf}
            elif isinstance(block, Table):
                files[f"tables/{block.name}.csv"] = _utf8(block.to_csv())
                files[f"tables/{block.name}.tex"] = _utf8(to_latex(block, self.origin))
        return files

    def to_html(self, files: Mapping[str, bytes]) -> str:
        """It holds the files that it offers, so that it can be sent alone."""
        pages = Environment(
            loader=PackageLoader(__package__, "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.tests["chart"] = lambda block: isinstance(block, Chart)
        pages.filters["embedded"] = lambda name: base64.b64encode(files[name]).decode()
        sections = [section for section in self.sections if section.blocks]
        return pages.get_template("page.html").render(page=self, sections=sections)


def write_report(out: Path, page: Page, results: Mapping[str, Any]) -> None:
    """Write report.html, results.json, figures/ and tables/ into the draft that `report_folder` gives."""
    files = page.files()
    files["report.html"] = _utf8(page.to_html(files))
    files["results.json"] = _utf8(json.dumps(results, indent=2, allow_nan=False) + "\n")
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


@contextmanager
def report_folder(out: Path, *inputs: Path | None, keep_cache: bool = False) -> Iterator[Path]:
    """The draft of a report. Its folder is never read as data, so it may not be one that holds some of the data."""
    for source in inputs:
        inside = source and source.resolve() in out.resolve().parents
        if inside and out.is_dir() and not holds_report(out) and any(captures_in(out)):
            raise InputError(out, "this folder holds some of the data; the report needs a folder of its own")
    with output_folder(out, inputs=inputs) as draft:
        yield draft
    if not keep_cache:
        remove_cache(out / "cache")
