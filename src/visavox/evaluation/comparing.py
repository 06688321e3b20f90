"""Probes against references, by the code that a gallery runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from visavox.core import InputError, Modality, Outcome, Progress
from visavox.datasets.workers import Workers
from visavox.engine.checks import shortfall
from visavox.engine.extraction import Extraction
from visavox.engine.recogniser import EXHAUSTIVE_UP_TO, Recogniser
from visavox.engine.roster import Probe, Roster
from visavox.engine.settings import Question, Settings
from visavox.evaluation.features import Features
from visavox.evaluation.protocol import Attempt, Protocol
from visavox.evaluation.scores import FUSED
from visavox.evaluation.tally import Decided
from visavox.scoring.policy import Compared, fuse, judge, ranking, threshold
from visavox.scoring.trials import Trials

Answer = tuple[Outcome, str | None, str]  # and whom it names, and why


@dataclass(frozen=True, eq=False)
class _Query:
    probe: Attempt
    roster: Roster | None  # None for the whole gallery, which travels to each worker once
    trials: np.ndarray  # (people on the roster,) where the scores go
    true_name: str | None  # None for a stranger
    claimed: str = ""


def compare_all(
    protocol: Protocol,
    features: Features,
    recogniser: Recogniser,
    settings: Settings,
    workers: Workers,
    progress: Progress,
) -> tuple[Compared, dict[str, list[Decided]]]:
    """Identifies each probe, or verifies each pair of a trial list.

    Gives arrays (trials,) in the order of `Protocol.trials`, and the decisions of each modality and of the fusion.
    """
    enrolled = _enrol(protocol, features, recogniser, settings)
    queries = list(_verifications(protocol, enrolled) if protocol.listed else _identifications(protocol, enrolled))
    question = settings.question(verifying=bool(protocol.listed), top=1)
    context = recogniser, Roster.of({} if protocol.listed else enrolled), question
    answers = workers.map(_answer, ((features.of(query.probe), query.roster) for query in queries), context)

    trials = len(queries) * (1 if protocol.listed else len(protocol.references))
    compared, decisions = dict[Modality, Trials](), defaultdict[str, list[Decided]](list)
    for done, (query, (own, decided)) in enumerate(zip(queries, answers, strict=True), 1):
        for modality, each in own.items():
            if modality not in compared:
                compared[modality] = each.blank(trials)
            compared[modality][query.trials] = each
        who = query.probe.name, query.probe.person, query.probe.rows[0].session, query.claimed, query.true_name
        for name in (*features.offered(query.probe.paths), FUSED):
            decisions[str(name)].append(Decided(*who, *decided.get(name, (Outcome.INCONCLUSIVE, None, ""))))
        progress("Comparing", done, len(queries))
    if not compared:
        raise InputError(protocol.source, "no modality has usable captures among both the enrolments and the probes")
    ordered = {str(name): decisions[name] for name in (*Modality, FUSED) if name in decisions}
    return {modality: compared[modality] for modality in Modality if modality in compared}, ordered


def fused_scores(compared: Compared) -> tuple[np.ndarray, bool]:
    """Scores that rank as a gallery does, and whether all are evidence. Raw ones are squeezed in below any that is."""
    scores = fuse(compared)
    raw = np.isnan([each.ratios for each in compared.values()]).all(axis=0) & ~np.isnan(scores)
    if raw.any() and (evidence := scores[~raw & ~np.isnan(scores)]).size:
        scores[raw] = evidence.min() - 2 + np.arctan(scores[raw])
    return scores, not raw.any()


def _enrol(protocol: Protocol, features: Features, recogniser: Recogniser, settings: Settings) -> dict[str, Probe]:
    """Those who lack what a gallery needs are left out, and their probes are failures."""
    captures = {each.name: features.of(each) for each in protocol.references}
    return {name: recogniser.pool(own) for name, own in captures.items() if not shortfall(own, settings.required)}


def _identifications(protocol: Protocol, enrolled: Mapping[str, Probe]) -> Iterator[_Query]:
    people = {each.person for each in protocol.references}
    columns = np.flatnonzero([each.name in enrolled for each in protocol.references])
    for row, probe in enumerate(protocol.probes):
        yield _Query(probe, None, row * len(people) + columns, probe.person if probe.person in people else None)


def _verifications(protocol: Protocol, enrolled: Mapping[str, Probe]) -> Iterator[_Query]:
    listed = protocol.listed
    assert listed
    names = [each.name for each in protocol.references]
    rosters = [Roster.of({name: enrolled[name]} if name in enrolled else {}) for name in names]
    for trial, (probe, reference) in enumerate(zip(listed.probes, listed.references, strict=True)):
        roster, true_name = rosters[reference], names[reference] if listed.genuine[trial] else None
        yield _Query(protocol.probes[probe], roster, np.full(len(roster.names), trial), true_name, names[reference])


def _answer(
    context: tuple[Recogniser, Roster, Question], job: tuple[Sequence[Extraction], Roster | None]
) -> tuple[Compared, dict[str, Answer]]:
    """Exhaustive comparisons, the gallery's decision, and what each modality would decide alone."""
    (recogniser, whole, question), (extractions, claimed) = context, job
    roster = claimed or whole
    decision, compared = recogniser.recognise(extractions, roster, question)
    if len(roster.names) > EXHAUSTIVE_UP_TO:  # it decided on a shortlist
        compared = recogniser.evidence(recogniser.pool(extractions), roster)
    answers: dict[str, Answer] = {FUSED: (decision.outcome, decision.person, decision.reason)}
    for modality, each in compared.items():
        outcome = judge({modality: each}, threshold(question.rate / len(roster.names))).outcome
        answers[modality] = (
            outcome,
            roster.names[ranking({modality: each})[0]] if outcome == Outcome.MATCH else None,
            "",
        )
    return compared, answers
