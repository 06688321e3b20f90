"""Who fails, with which evidence, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from visavox.evaluation.analysis import Analysis
from visavox.evaluation.tally import Decided

_SEVERAL = 3


@dataclass(frozen=True)
class Problem:
    """A file that gave no evidence, or doubtful evidence."""

    path: str
    person: str
    role: str
    cause: str
    modality: str | None = None  # None for a file that could not be read


@dataclass(frozen=True)
class Failure:
    """How one enrolled person's own probes fare with one matcher."""

    person: str
    matcher: str
    probes: int
    not_first: int | None  # None where probes are not ranked
    not_matched: int | None  # None where the matcher makes no decisions
    why: str


def find_failures(
    matchers: Sequence[Analysis], decided: Mapping[str, Sequence[Decided]], problems: Sequence[Problem], lead: str
) -> list[Failure]:
    """Those whom `lead` fails most come first. A modality too weak to match alone is listed only for them."""
    causes: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for problem in problems:
        causes[problem.person, problem.modality].append(
            f"{problem.path} ({problem.role}): {problem.cause}" if problem.path else problem.cause
        )
    analyses = {each.name: each for each in matchers}
    names = dict.fromkeys([lead, *analyses, *decided])
    found = [
        row for name in names for row in _of(name, analyses.get(name), decided.get(name, ()), causes, name == lead)
    ]
    missed = {row.person: row.not_matched or row.not_first or 0 for row in found if row.matcher == lead}
    kept = (row for row in found if row.not_first or row.why or (row.not_matched and missed.get(row.person)))
    behind = Counter[str]()
    for row in found:
        behind[row.person] += row.not_first or 0
    return sorted(kept, key=lambda row: (-missed.get(row.person, 0), -behind[row.person], row.person))


def _of(
    name: str,
    analysis: Analysis | None,
    decided: Sequence[Decided],
    causes: Mapping[tuple[str, str | None], list[str]],
    is_lead: bool,
) -> Iterator[Failure]:
    ranked = _ranked(analysis) if analysis else {}
    own: dict[str, list[Decided]] = defaultdict(list)
    for each in (each for each in decided if each.enrolled):
        own[each.person].append(each)
    for person in dict.fromkeys([*ranked, *own, *(person for person, modality in causes if modality == name)]):
        probes, not_first, unscored = ranked.get(person, (len(own[person]), None, 0))
        reasons = Counter(each.reason for each in own[person] if not each.is_right)
        why = [*causes.get((person, name), []), *(causes.get((person, None), []) if is_lead or unscored else [])]
        why = [*why[:2], f"{len(why) - 2} more files"] if len(why) > 3 else why
        why += [f"{reason} ({count})" for reason, count in reasons.most_common(2) if reason]
        why = why or ([f"No score ({unscored})"] if unscored else [])
        if not why and probes >= _SEVERAL and (not_first or 0) > 0.75 * probes:
            why = ["Nearly every probe fails, which points to the enrolment"]
        yield Failure(person, name, probes, not_first, reasons.total() if own[person] else None, "; ".join(why))


def _ranked(analysis: Analysis) -> dict[str, tuple[int, int | None, int]]:
    """Each person's probes, those not ranked first, and those with no score."""
    searches, pairs = analysis.searches, analysis.scores.pairs
    if not (searches and pairs):
        return {}
    owners = pairs.probes.owners[searches.mated]
    events = searches.mated, searches.ranks != 1, np.isnan(searches.own)
    probes, not_first, unscored = (np.bincount(owners, each[searches.mated]).astype(int).tolist() for each in events)
    return {pairs.people[i]: (probes[i], not_first[i], unscored[i]) for i in np.unique(owners)}
