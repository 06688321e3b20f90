"""The tables of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from visavox.evaluation.analysis import FALSE_MATCH_RATES, STRANGER_RATES, Analysis, Comparison
from visavox.evaluation.failures import Failure, Problem
from visavox.evaluation.findings import Findings
from visavox.evaluation.report.tables import Cell, Table, number, percent, points
from visavox.evaluation.scores import FUSED, GALLERY, Pairs, Side
from visavox.evaluation.tally import Tally
from visavox.scoring.metrics import NOT_RANKED, OperatingPoint, Rate

RULE_TITLES = {
    **{"min": "Minimum", "max": "Maximum", "average": "Average", "product": "Product", "sum": "Sum"},
    **{"weighted_sum": "Weighted sum", "sdws": "SDWS", "naive_bayes": "Naive Bayes", "bks": "BKS"},
}
TIES = "A tie in rank is an error, except that the maximum rule breaks its ties by summed support."
DECISION_COUNTS = ("matched", "wrong", "strangers matched")
_WORST = 10


def at_a_glance(results: Mapping[str, Any]) -> Table:
    """Of results.json, and narrow enough for a terminal."""
    metrics, decided, rows = results["metrics"], dict(results["decisions"]), list[list[Cell]]()
    if results["fusion"]["fitted"] or GALLERY in metrics:  # the gallery does not decide by a fusion fitted here
        decided.pop(FUSED, None)
    for name, each in metrics.items():
        counts = decision_counts(Tally(**decided[name])) if name in decided else [number(None)] * 3
        if name != FUSED or len(metrics) != 2:
            rest = counts if decided else [each["trials"]["failed"]]
            rows.append([name, percent(each["rank1"]), percent(each["eer"]), *rest])
    headings = ["matcher", "rank-1", "EER", *(DECISION_COUNTS if decided else ["failed trials"])]
    return Table("glance", results["data"], headings, rows)


def decision_counts(tally: Tally) -> list[Cell]:
    strangers = f"{tally.strangers_matched}/{tally.stranger_probes}" if tally.stranger_probes else number(None)
    return [f"{tally.true_matched}/{tally.true_probes}", tally.wrong_matches, strangers]


def summary(matchers: Sequence[Analysis]) -> Table:
    rows: list[list[Cell]] = [
        [
            each.name,
            percent(each.found(), each.rank1_estimate.interval if each.rank1_estimate else None),
            percent(each.found(5)),
            percent(each.eer, each.eer_estimate.interval),
            each.curve.genuine_total,
            each.curve.impostor_total,
            percent(each.failures),
        ]
        for each in matchers
    ]
    headings = ["Matcher", "Rank-1", "Rank-5", "EER", "Genuine trials", "Impostor trials", "Failed trials"]
    unit = "people" if all(each.scores.pairs for each in matchers) else "people, or trials where a file names nobody"
    note = f"Brackets hold 95% intervals, from resampling {unit}. Each matcher is measured on its own trials."
    return Table("summary", "Accuracy", headings, rows, note)


def comparisons(found: Sequence[Comparison]) -> Table:
    rows: list[list[Cell]] = [
        [
            each.first,
            each.second,
            each.genuine_trials,
            *map(percent, (each.eer.first, each.eer.second)),
            points(each.eer),
            points(each.rank1),
        ]
        for each in found
    ]
    headings = ["A", "B", "Genuine trials", "EER of A", "EER of B", "EER, A less B", "Rank-1, A less B"]
    note = (
        "Differences are in percentage points, on the trials that both have. Bold: the 95% interval, from resampling "
        "people, excludes zero. By chance alone, one interval in twenty does."
    )
    return Table("comparisons", "Paired comparisons", headings, rows, note)


def verification(matchers: Sequence[Analysis]) -> Table:
    rows: list[list[Cell]] = [
        [
            each.name,
            *(percent(each.curve.at_fmr(rate).false_non_matches) for rate in FALSE_MATCH_RATES),
            *map(number, (each.curve.min_dcf(), each.cllr, each.curve.min_cllr())),
        ]
        for each in matchers
    ]
    headings = ["Matcher", *(f"FNMR at FMR {100 * rate:g}%" for rate in FALSE_MATCH_RATES)]
    note = "minDCF has a target prior of 0.01 and equal costs. Cllr is in bits, for scores that are likelihood ratios."
    if (fewest := min(each.curve.impostor_total for each in matchers)) < 3 / FALSE_MATCH_RATES[-1]:
        note += f" {fewest:,} impostor trials are too few to vouch for an FMR below {min(1, 3 / fewest):.2%}."
    return Table("verification", "Verification", [*headings, "minDCF", "Cllr", "minCllr"], rows, note)


def at_threshold(matchers: Sequence[Analysis], threshold: float) -> Table:
    rows: list[list[Cell]] = [
        [each.name, *_errors(each.at(threshold)), *_errors(each.at(threshold, each.acquired))] for each in matchers
    ]
    headings = ["Matcher", "FMR", "FNMR", "FMR without failures", "FNMR without failures"]
    return Table("threshold", f"Errors at the threshold {threshold:g}", headings, rows)


def transfer(findings: Findings) -> Table:
    aims = {"eer": "Equal errors", "0.01": "FMR 1%", "0.001": "FMR 0.1%"}
    rows: list[list[Cell]] = [
        [each.name, aims[aim], number(each.shown(chosen.threshold), ".4g"), *_errors(chosen), *_errors(tested)]
        for each in findings.shown
        for aim, (chosen, tested) in findings.transfers.get(each.name, {}).items()
    ]
    headings = ["Matcher", "Chosen for", "Threshold", "Dev. FMR", "Dev. FNMR", "Test FMR", "Test FNMR"]
    return Table("transfer", "Thresholds chosen on the development set, and applied to the test set", headings, rows)


def _errors(point: OperatingPoint) -> list[Cell]:
    return [percent(point.false_matches), percent(point.false_non_matches)]


def open_set(matchers: Sequence[Analysis]) -> Table:
    rows: list[list[Cell]] = [
        [each.name, curve.impostor_total, *(percent(curve.at_fmr(rate).false_non_matches) for rate in STRANGER_RATES)]
        for each in matchers
        if each.searches and (curve := each.searches.open_set())
    ]
    headings = ["Matcher", "Stranger probes", *(f"FNIR at FPIR {rate:.0%}" for rate in STRANGER_RATES)]
    note = "True probes missed when the threshold, chosen on this data, lets in that share of strangers."
    return Table("open-set", "Open-set identification", headings, rows, note)


def decisions(tallies: Mapping[str, Tally], title: str = "What the gallery decides") -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            *(
                percent(Rate(n, each.true_probes))
                for n in (each.true_matched, each.wrong_matches, each.true_inconclusive)
            ),
            *(percent(Rate(n, each.stranger_probes)) for n in (each.strangers_matched, each.strangers_inconclusive)),
        ]
        for name, each in tallies.items()
    ]
    headings = ["Evidence", "True probes matched", "Wrong matches", "Inconclusive"]
    note = "The thresholds are the gallery's own, not chosen on this data. Probes not counted here got no match."
    return Table("decisions", title, [*headings, "Strangers matched", "Strangers inconclusive"], rows, note)


def fusion_rules(rank1: Mapping[str, Rate]) -> Table:
    best = max((rate.count for rate in rank1.values()), default=0)
    rows: list[list[Cell]] = [
        [RULE_TITLES.get(rule, rule), percent(rate, strong=rate.count == best)] for rule, rate in rank1.items()
    ]
    note = f"On supports min-max scaled for each probe, without strangers. Trained rules leave one probe out. {TIES}"
    return Table("rules", "Closed-set fusion rules", ["Rule", "Rank-1"], rows, note)


def breakdowns(findings: Findings) -> Iterator[Table]:
    for index, (heading, groups) in enumerate(findings.breakdowns.items(), 1):
        rows: list[list[Cell]] = [
            [value, each.name, *map(percent, group[each.name])]
            for each in findings.shown
            for value, group in groups.items()
            if each.name in group
        ]
        note = "Each group's probes meet the whole gallery."
        yield Table(f"breakdown-{index}", f"By {heading}", [heading, "Matcher", "Rank-1", "EER"], rows, note)


def fairness(findings: Findings) -> Iterator[Table]:
    source = "the development set" if findings.development else "everyone"
    chosen = f"set for an FMR of {100 * findings.shared_fmr:g}% on {source}" if findings.threshold is None else "yours"
    note = f"One threshold for all groups, {chosen}. Impostors come from within the group. Brackets hold 95% intervals."
    for index, (heading, found) in enumerate(findings.fairness.items(), 1):
        rows: list[list[Cell]] = [
            [
                *(value, each.name, number(each.shown(findings.shared_threshold(each)), ".4g")),
                number(errors.people, ","),
                *(percent(errors.fmr, errors.fmr_interval), percent(errors.fnmr, errors.fnmr_interval)),
            ]
            for each, groups in found.items()
            for value, errors in groups.items()
        ]
        headings = [heading, "Matcher", "Threshold", "People", "FMR", "FNMR"]
        yield Table(f"fairness-{index}", f"Errors by {heading}", headings, rows, note)


def failures(found: Sequence[Failure]) -> Table:
    rows: list[list[Cell]] = [
        [
            each.person,
            each.matcher,
            *(number(n, ",") for n in (each.probes, each.not_first, each.not_matched)),
            each.why,
        ]
        for each in found
    ]
    headings = ["Person", "Evidence", "Own probes", "Not ranked first", "Not matched", "Why"]
    note = "The people who fail most come first. A matcher that does not fail a person has no row."
    return Table("failures", "Failures by person and evidence", headings, rows, note, most_shown=25)


def worst_errors(analysis: Analysis) -> Iterator[Table]:
    if pairs := analysis.scores.pairs:
        yield _misranked(analysis, pairs) if analysis.searches else _extreme_trials(analysis, pairs, genuine=True)
        yield _extreme_trials(analysis, pairs, genuine=False)


def problems(found: Sequence[Problem]) -> Table:
    rows = [[each.path, each.person, each.role, each.modality or "unreadable", each.cause] for each in found]
    return Table("problems", "Files that gave no evidence", ["File", "Person", "Role", "Modality", "Cause"], rows)


def _misranked(analysis: Analysis, pairs: Pairs) -> Table:
    searches = analysis.searches
    assert searches
    scored = np.flatnonzero(searches.mated & (searches.ranks > 1) & (searches.ranks != NOT_RANKED))
    rows: list[list[Cell]] = [
        [
            _who(pairs, pairs.probes, probe),
            pairs.people[searches.rival_person[probe]],
            int(searches.ranks[probe]),
            *(number(analysis.shown(side[probe]), ".4g") for side in (searches.own, searches.rival)),
        ]
        for probe in scored[np.argsort((searches.own - searches.rival)[scored], kind="stable")[:_WORST]]
    ]
    headings = ["Probe", "Best rival", "Rank", "Own score", "Rival's score"]
    return Table("weakest-probes", f"Probes furthest behind a rival ({analysis.name})", headings, rows)


def _extreme_trials(analysis: Analysis, pairs: Pairs, genuine: bool) -> Table:
    scores = analysis.scores
    badness = np.where(scores.genuine == genuine, scores.values if genuine else -scores.values, np.nan)
    sides = pairs.probes, pairs.references
    worst = np.argpartition(badness, min(_WORST, len(badness) - 1))[:_WORST]
    rows: list[list[Cell]] = [
        [*(_who(pairs, side, side.codes[i]) for side in sides), number(analysis.shown(scores.values[i]), ".4g")]
        for i in worst[np.argsort(badness[worst])]
        if not np.isnan(badness[i])
    ]
    name, title = ("lowest-genuine", "Weakest genuine") if genuine else ("highest-impostors", "Strongest impostor")
    headings = ["Probe", "Reference", "Score"]
    return Table(name, f"{title} scores ({scores.name})", headings, rows)


def _who(pairs: Pairs, side: Side, code: int) -> str:
    """A capture's name, with its person unless the name shows them."""
    name, person = side.names[code], pairs.people[side.owners[code]]
    return name if name.startswith(person) else f"{name} ({person})"
