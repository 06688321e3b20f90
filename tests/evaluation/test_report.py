import base64
import csv
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from visavox.core.outputs import REPORT
from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.report.evaluation import publish
from visavox.evaluation.report.latex import to_latex
from visavox.evaluation.report.tables import Table, percent
from visavox.evaluation.rescoring import analyse_files
from visavox.scoring.metrics import Rate

MATCHERS = ["=1+1", "_$\\oops{$<b>計", *(f"resnet34_voxceleb2_large_margin_epoch_{epoch}" for epoch in (10, 20, 30))]
PEOPLE = ["<script>alert(1)</script>", "=cmd()", "zoë & 50%", "Nguyễn Đức", "Łukasz [Ж] 🙂", "W" * 40, *"abcdefghij"]
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll('td, small, svg text')].map(
    each => parseFloat(getComputedStyle(each).fontSize) * (each.ownerSVGElement?.getScreenCTM().a ?? 1)))"""
CUT_OFF = """() => [...document.querySelectorAll('td, th, svg, svg text, p, figcaption')].filter(each => {
    const within = (each.ownerSVGElement ?? document.documentElement).getBoundingClientRect();
    return each.getBoundingClientRect().right > within.right + 1;
}).map(each => each.textContent)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with (folder / "in.csv").open("w", encoding="utf-8") as file:
        rows = [
            [matcher, probe, reference, 3 * (i == j) + (i * 3 + j * (5 + m)) % 7, PEOPLE[i % 4], ("dev", "test")[i < 8]]
            for m, matcher in enumerate(MATCHERS)
            for i, probe in enumerate(PEOPLE)
            for j, reference in enumerate(PEOPLE)
        ]
        csv.writer(file).writerows([["matcher", "probe_person", "reference_person", "score", "sité_#", "set"], *rows])
    publish(analyse_files([folder / "in.csv"], threshold=5, origin=Origin.SIMULATED), folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def opened(report, program, tmp_path_factory):
    """The page, sent alone, and all that it asked for."""
    alone = tmp_path_factory.mktemp("alone") / "report.html"
    shutil.copy(report / "report.html", alone)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        yield page, requests


def test_the_page_stands_alone_and_names_stay_text(report, opened):
    page, requests = opened
    assert requests == [page.url]
    assert page.locator("script, b").count() == 0
    assert all(name in page.inner_text("body") for name in [*MATCHERS, *PEOPLE[:4], "Simulated data"])
    assert page.inner_text(".verdict") == json.loads((report / "results.json").read_text())["verdict"]
    assert page.locator("figure > svg").count() == 3
    links = page.locator("a:not([href^='#'])").evaluate_all("links => links.map(link => [link.download, link.href])")
    offered = {name: base64.b64decode(href.partition(",")[2]) for name, href in links}
    assert offered == {path.name: path.read_bytes() for path in report.glob("*/*")}


@pytest.mark.parametrize(
    ("medium", "width", "smallest"), [("screen", 390, 9.5), ("print", 687, 8.5), ("print", 710, 8.5)]
)
def test_nothing_is_cut_off_on_a_phone_on_a4_or_on_letter(opened, medium, width, smallest):
    page, _ = opened
    page.emulate_media(media=medium)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(SMALLEST_TEXT) >= smallest


@pytest.mark.parametrize("options", ["a4paper", "letterpaper,12pt", "a4paper,twocolumn"])
def test_every_table_compiles_and_fits(report, program, tmp_path, options):
    causes = [[f"corpus/{name}/take_{take}.wav", "It cannot be read. " * take] for name in PEOPLE for take in range(9)]
    tables = [path.read_text("utf-8") for path in sorted(report.glob("tables/*.tex"))]
    tables.append(to_latex(Table("long", PEOPLE[3], ["File", "Cause"], causes), "Real data"))
    start = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    command = [program("pdflatex"), "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert ran.returncode == 0, ran.stdout[-2000:]
    assert re.findall(r"Overfull.*\n.*|Float too large.*", ran.stdout) == []


@pytest.mark.parametrize("name", ["cmc", "det", "distributions"])
def test_plots_name_every_matcher_whole_and_fit_a_column(report, name):
    texts = "".join(element.text or "" for element in ElementTree.parse(report / f"figures/{name}.svg").iter())
    assert all(each in "".join(texts.split()) for each in [*MATCHERS, "fused"])
    assert b"/MediaBox [ 0 0 244.8 " in (report / f"figures/{name}.pdf").read_bytes()


def test_a_clash_with_any_file_of_a_report_is_known_before_the_work(report):
    assert {report / name for name in REPORT.names_in(report)} == set(report.rglob("*.*"))


def test_no_csv_cell_is_a_formula(report):
    for path in report.rglob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text(encoding="utf-8").splitlines()) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)


def test_a_table_as_csv_and_latex():
    table = Table("t", "50% off", ["Name", "Rate"], [["=a_b\\input{x}", percent(Rate(1, 4), (0.1, 0.5))]])
    assert table.to_csv().splitlines() == [
        "Name,Rate,Rate: count,Rate: total,Rate: low,Rate: high",
        "'=a_b\\input{x},0.25,1,4,0.1,0.5",
    ]
    latex = to_latex(table, "Real data").replace(r"\hspace{0pt}", "")
    assert r"=a\_b\textbackslash{}input\{x\} & \raggedleft 25.00\%" in latex
    assert r"{50\% off. Real data.}" in latex


def test_equal_scores_make_a_report_of_chance(tmp_path):
    (tmp_path / "m.csv").write_text(",a,b\na,7,7\nb,7,7\n")
    figures = publish(analyse_files([tmp_path / "m.csv"]), tmp_path / "out")["metrics"]["m"]
    assert (figures["rank1"], figures["eer"]) == (0, 0.5)


def test_marked_tracks_are_never_called_real():
    assert describe(Origin.REAL) == "Real data"
    assert all("simulated" in describe(stated, simulated=True).lower() for stated in (None, *Origin))
