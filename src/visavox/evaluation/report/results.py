"""The tables of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from visavox.evaluation.analysis import FALSE_MATCH_RATES, STRANGER_RATES, Analysis
from visavox.evaluation.findings import Findings, Problem
from visavox.evaluation.report.tables import Cell, Table, number, percent
from visavox.evaluation.scores import Pairs, Scores, Side
from visavox.evaluation.tally import Tally
from visavox.scoring.metrics import NOT_RANKED, Rate

RULE_TITLES = {
    **{"min": "Minimum", "max": "Maximum", "average": "Average", "product": "Product", "sum": "Sum"},
    **{"weighted_sum": "Weighted sum", "sdws": "SDWS", "naive_bayes": "Naive Bayes", "bks": "BKS"},
}
DECISION_COUNTS = ("matched", "wrong", "strangers matched")
_WORST = 10


def at_a_glance(findings: Findings) -> Table:
    """Narrow enough for a terminal."""
    rows: list[list[Cell]] = []
    for each in findings.shown:
        tally = findings.decisions.get(each.name)
        figures = percent(each.searches.found() if each.searches else None), percent(each.eer)
        rows.append([each.name, *figures, *(decision_counts(tally) if tally else [each.failures.count])])
    headings = ["matcher", "rank-1", "EER", *(DECISION_COUNTS if findings.decisions else ["failed trials"])]
    return Table("glance", findings.origin, headings, rows)


def decision_counts(tally: Tally) -> list[Cell]:
    strangers = f"{tally.strangers_matched}/{tally.stranger_probes}" if tally.stranger_probes else number(None)
    return [f"{tally.true_matched}/{tally.true_probes}", tally.wrong_matches, strangers]


def summary(matchers: Sequence[Analysis]) -> Table:
    lowest = min(each.eer for each in matchers) if len(matchers) > 1 else None
    rows: list[list[Cell]] = [
        [
            each.name,
            percent(each.searches.found() if each.searches else None, each.rank1_interval),
            percent(each.searches.found(5) if each.searches else None),
            percent(each.eer, each.eer_interval, strong=each.eer == lowest),
            each.curve.genuine_total,
            each.curve.impostor_total,
            percent(each.failures),
        ]
        for each in matchers
    ]
    headings = ["Matcher", "Rank-1", "Rank-5", "EER", "Genuine trials", "Impostor trials", "Failed trials"]
    unit = "people" if all(each.scores.pairs for each in matchers) else "people, or trials where a file names nobody"
    return Table("summary", "Accuracy", headings, rows, f"Brackets hold 95% intervals, from resampling {unit}.")


def verification(matchers: Sequence[Analysis]) -> Table:
    rows: list[list[Cell]] = [
        [
            each.name,
            *(percent(each.curve.at_fmr(rate).false_non_matches) for rate in FALSE_MATCH_RATES),
            percent(each.acquired.equal_error().mean_error if each.acquired else None),
            *map(number, (each.curve.min_dcf(), each.cllr, each.curve.min_cllr())),
        ]
        for each in matchers
    ]
    headings = ["Matcher", *(f"FNMR at FMR {100 * rate:g}%" for rate in FALSE_MATCH_RATES), "EER without failures"]
    note = "minDCF has a target prior of 0.01 and equal costs. Cllr is in bits, for scores that are likelihood ratios."
    if (fewest := min(each.curve.impostor_total for each in matchers)) < 3 / FALSE_MATCH_RATES[-1]:
        note += f" {fewest:,} impostor trials are too few to vouch for an FMR below {min(1, 3 / fewest):.2%}."
    return Table("verification", "Verification", [*headings, "minDCF", "Cllr", "minCllr"], rows, note)


def at_threshold(matchers: Sequence[Analysis], threshold: float) -> Table:
    rows: list[list[Cell]] = []
    for each in matchers:
        points = each.curve.at(threshold), (each.acquired or each.curve).at(threshold)
        rows.append(
            [each.name, *(percent(r) for point in points for r in (point.false_matches, point.false_non_matches))]
        )
    headings = ["Matcher", "FMR", "FNMR", "FMR without failures", "FNMR without failures"]
    return Table("threshold", f"Errors at the threshold {threshold:g}", headings, rows)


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
    row: list[Cell] = [percent(rate, strong=rate.count == best) for rate in rank1.values()]
    note = "On supports min-max scaled for each probe, without strangers. Trained rules leave one probe out."
    headings = [RULE_TITLES[rule] for rule in rank1]
    return Table("rules", "Rank-1 of the closed-set fusion rules", headings, [row] if row else [], note)


def breakdowns(findings: Findings) -> Iterator[Table]:
    names = [each.name for each in findings.shown]
    headings = [f"{name} {figure}" for name in names for figure in ("rank-1", "EER")]
    for index, (heading, groups) in enumerate(findings.breakdowns.items(), 1):
        rows: list[list[Cell]] = [
            [value, *(percent(figure) for name in names for figure in group.get(name, (None, None)))]
            for value, group in groups.items()
        ]
        yield Table(f"breakdown-{index}", f"By {heading}", [heading, *headings], rows)


def worst_errors(analysis: Analysis) -> Iterator[Table]:
    scores = analysis.scores
    if pairs := scores.pairs:
        yield _weakest_probes(analysis, pairs) if analysis.searches else _extreme_trials(scores, pairs, genuine=True)
        yield _extreme_trials(scores, pairs, genuine=False)


def problems(found: Sequence[Problem]) -> Table:
    rows = [[each.path, each.person, each.role, each.modality or "unreadable", each.cause] for each in found]
    return Table("problems", "Files that gave no evidence", ["File", "Person", "Role", "Modality", "Cause"], rows)


def _weakest_probes(analysis: Analysis, pairs: Pairs) -> Table:
    searches, scores = analysis.searches, analysis.scores
    assert searches
    rivals = np.flatnonzero(~scores.genuine & (scores.values == searches.rival[pairs.probes.codes]))
    rival_of = np.full(len(searches.own), -1)
    rival_of[pairs.probes.codes[rivals]] = pairs.references.people[rivals]
    scored = np.flatnonzero(searches.mated & (searches.ranks != NOT_RANKED))
    rows: list[list[Cell]] = [
        [
            _who(pairs, pairs.probes, probe),
            pairs.people[rival_of[probe]] if rival_of[probe] >= 0 else "",
            int(searches.ranks[probe]),
            *(number(float(side[probe]), ".4g") for side in (searches.own, searches.rival)),
        ]
        for probe in scored[np.argsort((searches.own - searches.rival)[scored], kind="stable")[:_WORST]]
    ]
    headings = ["Probe", "Best rival", "Rank", "Own score", "Rival's score"]
    return Table("weakest-probes", f"Probes with the least lead ({analysis.name})", headings, rows)


def _extreme_trials(scores: Scores, pairs: Pairs, genuine: bool) -> Table:
    badness = np.where(scores.genuine == genuine, scores.values if genuine else -scores.values, np.nan)
    sides = pairs.probes, pairs.references
    worst = np.argpartition(badness, min(_WORST, len(badness) - 1))[:_WORST]
    rows: list[list[Cell]] = [
        [*(_who(pairs, side, side.codes[i]) for side in sides), number(float(scores.values[i]), ".4g")]
        for i in worst[np.argsort(badness[worst])]
        if not np.isnan(badness[i])
    ]
    name, title = ("lowest-genuine", "Lowest genuine") if genuine else ("highest-impostors", "Highest impostor")
    headings = ["Probe", "Reference", "Score"]
    return Table(name, f"{title} scores ({scores.name})", headings, rows)


def _who(pairs: Pairs, side: Side, code: int) -> str:
    """A capture's name, with its person unless the name shows them."""
    name, person = side.names[code], pairs.people[side.owners[code]]
    return name if name.startswith(person) else f"{name} ({person})"
