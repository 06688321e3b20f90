"""The sentences that open a report. They claim a difference only where a paired interval supports it."""

from collections import Counter
from collections.abc import Iterator

from visavox.evaluation.findings import Findings
from visavox.evaluation.report.tables import percent_text
from visavox.evaluation.scores import FUSED
from visavox.evaluation.tally import Tally

_FEW_MISSES = 3


def verdict(findings: Findings) -> str:
    return " ".join([_headline(findings), *_against_others(findings), *_decisions(findings)])


def _headline(findings: Findings) -> str:
    lead, fused = findings.lead, findings.fused
    subject = f"the {lead.name} matcher"
    if lead.name == FUSED:
        subject = f"the fusion of {_listed(list(fused.members))}" if fused.members else "the fusion"
    claim = "has"
    if lead.searches:
        found, people = lead.searches.found(), lead.searches.gallery_size
        claim = f"ranks the right one of {people:,} people first for {found.count:,} of {found.total:,} probes, with"
    sentence = f"{'on the test set, ' if findings.development else ''}{subject} {claim} an equal error rate of"
    return f"{sentence[0].upper()}{sentence[1:]} {percent_text(lead.eer)}."


def _against_others(findings: Findings) -> Iterator[str]:
    lead = findings.lead.name
    compared = [each for each in findings.comparisons if each.first == lead]
    by_sign = {sign: [each for each in compared if each.eer.sign == sign] for sign in (1, -1, 0)}
    claims = {
        1: "its EER is clearly higher than",
        -1: "its EER is clearly lower than",
        0: "the data cannot tell its EER from",
    }
    clauses = [
        f"{claims[sign]} that of {_listed([each.second for each in own])}" for sign, own in by_sign.items() if own
    ]
    if clauses:
        yield f"On the same trials, {'; '.join(clauses)}."
    if better := [each.second for each in compared if each.rank1 and each.rank1.sign < 0]:
        yield f"Its rank-1 is clearly lower than that of {_listed(better)}."
    if apart := [each.name for each in findings.shown if each.name not in (lead, *(c.second for c in compared))]:
        yield f"It shares too few named trials with {_listed(apart)} to be compared."


def _decisions(findings: Findings) -> Iterator[str]:
    if not findings.decided:
        return
    tally = findings.tallies[findings.decider]
    name, best = max(findings.tallies.items(), key=lambda each: each[1].true_matched)
    alone = f"; {name} alone would match {best.true_matched:,}" if best.true_matched > tally.true_matched else ""
    if alone and (wrong := _wrong(best) - _wrong(tally)) > 0:
        alone += f", but name {wrong:,} more probes wrongly"
    yield f"The gallery matches {tally.true_matched:,} of {tally.true_probes:,} true probes{alone}."
    misses = Counter(each.person for each in findings.counted[findings.decider] if each.enrolled and not each.is_right)
    for person, count in misses.most_common(1):
        if count >= _FEW_MISSES and 2 * count > misses.total():
            yield f"Of the {misses.total():,} that it misses, {count:,} are {person}'s."


def _wrong(tally: Tally) -> int:
    return tally.wrong_matches + tally.strangers_matched


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
