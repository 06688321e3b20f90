"""Findings to a report that opens with the verdict."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from visavox.evaluation.findings import Findings
from visavox.evaluation.report import curves, results
from visavox.evaluation.report.charts import Chart
from visavox.evaluation.report.page import Page, Section, write_report
from visavox.evaluation.report.tables import Quantity, Table, percent
from visavox.evaluation.report.verdict import verdict
from visavox.evaluation.score_export import write_bob, write_decisions, write_scores
from visavox.evaluation.scores import FUSED
from visavox.scoring.metrics import Rate

_DEFINITIONS = (
    "A pair is accepted when its score is at or above the threshold. The EER is the closest-point EER: the mean of the "
    f"false-match and false-non-match rates where they are closest. {results.TIES}",
    "A failed capture is never accepted and never ranked, and it stays in every denominator unless a heading says "
    "otherwise. One matcher's interval of rank-1 holds the gallery fixed.",
)


def publish(findings: Findings, out: Path, bob: bool = False) -> dict[str, Any]:
    """Write the report and the files beside it, and return what results.json holds."""
    figures: dict[str, Any] = {"verdict": verdict(findings), **findings.to_json()}
    page = Page(
        findings.title,
        figures["verdict"],
        findings.origin,
        _sections(findings),
        [*_highlights(findings)],
        findings.cautions,
    )
    write_report(out, page, figures)
    sets = findings.fused.sets
    write_scores(out / "scores.csv", [*sets.test, *(replace(s, name=name) for name, s in sets.development.items())])
    if findings.decided:
        write_decisions(out / "decisions.csv", findings.decided[FUSED])
    if bob:
        apart = (replace(s, name=f"{name}-dev") if s.name == name else s for name, s in sets.development.items())
        write_bob(out / "bob", [*sets.test, *apart])
    return figures


def _highlights(findings: Findings) -> Iterator[tuple[str, Quantity]]:
    lead = findings.lead
    if lead.rank1_estimate:
        yield "Rank-1", percent(lead.found(), lead.rank1_estimate.interval)
    yield "Equal error rate", percent(lead.eer, lead.eer_estimate.interval)
    if tally := findings.tallies.get(lead.name):
        yield "True probes matched", percent(Rate(tally.true_matched, tally.true_probes))
        yield "Wrong matches", percent(Rate(tally.wrong_matches, tally.true_probes))
        if tally.stranger_probes:
            yield "Strangers matched", percent(Rate(tally.strangers_matched, tally.stranger_probes))
    else:
        yield "Missed at 0.1% false matches", percent(lead.curve.at_fmr(0.001).false_non_matches)
        yield "Failed trials", percent(lead.failures)


def _sections(findings: Findings) -> list[Section]:
    shown = findings.shown
    chosen = [] if findings.threshold is None else [results.at_threshold(shown, findings.threshold)]
    points = [*chosen, results.transfer(findings), results.verification(shown), results.open_set(shown)]
    failures = [results.failures(findings.failures), *results.worst_errors(findings.lead)]
    models = [[modality, each["id"] or "", each["calibration"] or "none"] for modality, each in findings.models.items()]
    method = [*findings.method, findings.fused.method, *_DEFINITIONS]
    method += ["Figures are of the test set, unless a heading says otherwise."] if findings.development else []
    sections: dict[str, list[Table | Chart | str]] = {
        "Results": [results.summary(shown), results.comparisons(findings.comparisons), *_charts(findings)],
        "Decisions": [results.decisions(findings.tallies)],
        "Who fails": [*failures, results.problems(findings.problems)],
        "Fairness": [*results.fairness(findings)],
        "Breakdowns": [*results.breakdowns(findings)],
        "Operating points": [*points, results.fusion_rules(findings.fused.rules)],
        "Method": [*method, Table("models", "Models", ["Modality", "Model", "Calibration"], models)],
    }
    return [
        Section(title, [each for each in blocks if (each.rows if isinstance(each, Table) else each)])
        for title, blocks in sections.items()
    ]


def _charts(findings: Findings) -> Iterator[Chart]:
    if searches := {each.name: each.searches for each in findings.shown if each.searches}:
        ranks = {name: each.ranks[each.mated] for name, each in searches.items()}
        yield curves.cmc_chart(ranks, max(each.gallery_size for each in searches.values()))
    yield curves.det_chart(findings.shown)
    yield curves.distributions_chart(findings.shown)
