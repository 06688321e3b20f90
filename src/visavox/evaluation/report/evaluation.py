"""Findings to a report that opens with the verdict."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from visavox.evaluation.analysis import Analysis
from visavox.evaluation.findings import Findings
from visavox.evaluation.report import curves, results
from visavox.evaluation.report.charts import Chart
from visavox.evaluation.report.page import Page, Section, write_report
from visavox.evaluation.report.tables import Quantity, Table, percent, percent_text
from visavox.evaluation.score_export import write_bob, write_scores
from visavox.evaluation.scores import FUSED
from visavox.scoring.metrics import Rate

_DEFINITIONS = (
    "A pair is accepted when its score is at or above the threshold. The EER is the closest-point EER: the mean of the "
    "false-match and false-non-match rates where they are closest. A tie in rank is an error.",
    "A failed capture is never accepted and never ranked, and it stays in every denominator unless a heading says "
    "otherwise. scores.csv holds every score, and results.json every figure.",
)


def publish(findings: Findings, out: Path, bob: bool = False) -> dict[str, Any]:
    """Write the report, results.json and scores.csv, and return what results.json holds."""
    figures = {"verdict": verdict(findings), **findings.to_json()}
    page = Page(
        findings.title,
        verdict(findings),
        findings.origin,
        _sections(findings),
        [*_highlights(findings)],
        findings.cautions,
    )
    write_report(out, page, figures)
    write_scores(out / "scores.csv", [each.scores for each in findings.matchers])
    if bob:
        write_bob(out / "bob", [each.scores for each in findings.matchers])
    return figures


def verdict(findings: Findings) -> str:
    lead = findings.lead
    single = (
        f"The matcher with the least error, {lead.name}," if len(findings.shown) > 1 else f"The {lead.name} matcher"
    )
    subject = "Fusion" if lead.name == FUSED else single
    if lead.searches:
        found, people = lead.searches.found(), lead.searches.gallery_size
        claim = f"ranks the right one of {people:,} people first for {found.count:,} of {found.total:,} probes, with"
    else:
        claim = "has"
    sentences = [f"{subject} {claim} an equal error rate of {percent_text(lead.eer)}."]
    if lead.name == FUSED and (singles := [each for each in findings.shown if each is not lead]):
        sentences.append(_beside_best_single(lead, min(singles, key=lambda each: each.eer)))
    return " ".join(sentences)


def _beside_best_single(fused: Analysis, single: Analysis) -> str:
    if single.eer == fused.eer:
        return f"The best single matcher, {single.name}, does as well."
    standing = "does better, with" if single.eer < fused.eer else "has"
    return f"The best single matcher, {single.name}, {standing} {percent_text(single.eer)}."


def _highlights(findings: Findings) -> Iterator[tuple[str, Quantity]]:
    lead = findings.lead
    if lead.searches:
        yield "Rank-1", percent(lead.searches.found(), lead.rank1_interval)
    yield "Equal error rate", percent(lead.eer, lead.eer_interval)
    if tally := findings.decisions.get(FUSED):
        yield "True probes matched", percent(Rate(tally.true_matched, tally.true_probes))
        yield "Wrong matches", percent(Rate(tally.wrong_matches, tally.true_probes))
        if tally.stranger_probes:
            yield "Strangers matched", percent(Rate(tally.strangers_matched, tally.stranger_probes))
    else:
        yield "Missed at 0.1% false matches", percent(lead.curve.at_fmr(0.001).false_non_matches)
        yield "Failed trials", percent(lead.failures)


def _sections(findings: Findings) -> list[Section]:
    shown = findings.shown
    tallies = {name: tally for name, tally in findings.decisions.items() if name != FUSED or len(shown) > 1}
    chosen = [] if findings.threshold is None else [results.at_threshold(shown, findings.threshold)]
    points = [*chosen, results.verification(shown), results.open_set(shown), results.fusion_rules(findings.rules)]
    models = [[modality, each["id"] or "", each["calibration"] or "none"] for modality, each in findings.models.items()]
    return [
        Section("Results", [results.summary(shown), *_charts(findings)]),
        Section("Decisions", _filled([results.decisions(tallies)])),
        Section("Operating points", _filled(points)),
        Section("Breakdowns", _filled(results.breakdowns(findings))),
        Section("Worst errors", _filled(results.worst_errors(findings.lead))),
        Section("Bad files", _filled([results.problems(findings.problems)])),
        Section(
            "Method",
            [
                *findings.method,
                *_DEFINITIONS,
                *_filled([Table("models", "Models", ["Modality", "Model", "Calibration"], models)]),
            ],
        ),
    ]


def _charts(findings: Findings) -> Iterator[Chart]:
    if searches := {each.name: each.searches for each in findings.shown if each.searches}:
        ranks = {name: each.ranks[each.mated] for name, each in searches.items()}
        yield curves.cmc_chart(ranks, max(each.gallery_size for each in searches.values()))
    yield curves.det_chart(findings.shown)
    yield curves.distributions_chart(findings.shown)


def _filled(tables: Iterable[Table]) -> list[Table]:
    return [table for table in tables if table.rows]
