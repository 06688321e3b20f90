import csv
import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.report.evaluation import publish
from visavox.evaluation.report.tables import Table, percent
from visavox.evaluation.rescoring import analyse_files
from visavox.scoring.metrics import Rate

MATCHERS = ["=1+1", "_$\\oops{$<b>計"]
PEOPLE = ["<script>alert(1)</script>", "=cmd()", "zoë & 50%", *"abcdef"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with (folder / "in.csv").open("w", encoding="utf-8") as file:
        rows = [
            [matcher, probe, reference, 4 * (i == j) + (i * 3 + j * (5 + m)) % 7]
            for m, matcher in enumerate(MATCHERS)
            for i, probe in enumerate(PEOPLE)
            for j, reference in enumerate(PEOPLE)
        ]
        csv.writer(file).writerows([["matcher", "probe_person", "reference_person", "score"], *rows])
    publish(analyse_files([folder / "in.csv"], threshold=5, origin=Origin.SIMULATED), folder / "out")
    return folder / "out"


def test_the_page_is_self_contained_and_names_stay_text(report, program):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        page, requests = browser.new_page(viewport={"width": 420, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((report / "report.html").as_uri())
        assert requests == [page.url]
        assert page.locator("script, b").count() == 0
        assert all(name in page.inner_text("body") for name in [*MATCHERS, *PEOPLE[:3], "Simulated data"])
        assert page.inner_text(".verdict") == json.loads((report / "results.json").read_text())["verdict"]
        assert page.locator("figure > svg").count() == 3
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        links = page.locator("figcaption a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert all((report / link).is_file() for link in links)


@pytest.mark.parametrize("name", ["cmc", "det", "distributions"])
def test_plots_name_every_matcher_verbatim(report, name):
    texts = {element.text for element in ElementTree.parse(report / f"figures/{name}.svg").iter()}
    assert {*MATCHERS, "fused"} <= texts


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
    assert r"=a\_b\textbackslash{}input\{x\} & 25.00\%" in table.to_latex("Real data")
    assert r"\caption{50\% off. Real data.}" in table.to_latex("Real data")


def test_equal_scores_make_a_report_of_chance(tmp_path):
    (tmp_path / "m.csv").write_text(",a,b\na,7,7\nb,7,7\n")
    figures = publish(analyse_files([tmp_path / "m.csv"]), tmp_path / "out")["metrics"]["m"]
    assert (figures["rank1"], figures["eer"]) == (0, 0.5)


def test_marked_tracks_are_never_called_real():
    assert describe(Origin.REAL) == "Real data"
    assert all("simulated" in describe(stated, simulated=True).lower() for stated in (None, *Origin))
