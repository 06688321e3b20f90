"""Probes against references, by the code that a gallery runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from visavox.core import Modality, Outcome, Progress, Template
from visavox.datasets.workers import Workers
from visavox.engine.deciding import decide, shortfall
from visavox.engine.recogniser import EXHAUSTIVE_UP_TO, Extraction, Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings
from visavox.evaluation.features import Features
from visavox.evaluation.protocol import Attempt, Protocol
from visavox.evaluation.scores import FUSED
from visavox.evaluation.tally import Tally
from visavox.scoring.policy import Evidence, fuse, judge, ranking

Enrolled = Mapping[str, Mapping[Modality, Template]]
Answer = tuple[Outcome, str | None]


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Arrays are (trials,), in the order of `Protocol.trials`, with NaN where there was nothing to compare."""

    raw: Mapping[Modality, np.ndarray]
    llr: Mapping[Modality, np.ndarray]
    fused: np.ndarray
    decisions: Mapping[str, Tally]


@dataclass(frozen=True, eq=False)
class _Query:
    probe: Attempt
    roster: Roster | None  # None for the whole gallery, which travels to each worker once
    trials: np.ndarray  # (people on the roster,) where the scores go
    true_name: str | None  # None for a stranger


def compare_all(
    protocol: Protocol,
    features: Features,
    recogniser: Recogniser,
    settings: Settings,
    workers: Workers,
    progress: Progress,
) -> Comparisons:
    """Identifies each probe, or verifies each pair of a trial list."""
    enrolled = enrol(protocol, features, recogniser, settings)
    queries = list(_verifications(protocol, enrolled) if protocol.listed else _identifications(protocol, enrolled))
    rate = settings.verify_rate if protocol.listed else settings.identify_rate
    context = recogniser, Roster.of({} if protocol.listed else enrolled), rate, settings.required
    answers = workers.map(_answer, ((features.of(query.probe), query.roster) for query in queries), context)

    trials = len(queries) * (1 if protocol.listed else len(protocol.references))
    raw, llr = ({modality: np.full(trials, np.nan) for modality in features.modalities} for _ in range(2))
    fused, decisions = np.full(trials, np.nan), defaultdict[str, Tally](Tally)
    for done, (query, (evidence, decided)) in enumerate(zip(queries, answers, strict=True), 1):
        for modality, each in evidence.items():
            raw[modality][query.trials], llr[modality][query.trials] = each.raw, each.llr
        fused[query.trials] = fuse(evidence) if evidence else np.nan
        for name in (*features.offered(query.probe.paths), FUSED):
            outcome, person = decided.get(name, (Outcome.INCONCLUSIVE, None))
            decisions[str(name)].add(outcome, query.true_name is not None, person == query.true_name)
        progress("Comparing", done, len(queries))
    return Comparisons(
        raw, llr, fused, {str(name): decisions[name] for name in (*Modality, FUSED) if name in decisions}
    )


def enrol(protocol: Protocol, features: Features, recogniser: Recogniser, settings: Settings) -> Enrolled:
    """Those whom a gallery would refuse are left out, and their probes are failures."""
    pooled = {each.name: recogniser.pool(features.of(each)) for each in protocol.references}
    return {name: templates for name, templates in pooled.items() if not shortfall(templates, (), settings.required)}


def _identifications(protocol: Protocol, enrolled: Enrolled) -> Iterator[_Query]:
    people = {each.person for each in protocol.references}
    columns = np.flatnonzero([each.name in enrolled for each in protocol.references])
    for row, probe in enumerate(protocol.probes):
        yield _Query(probe, None, row * len(people) + columns, probe.person if probe.person in people else None)


def _verifications(protocol: Protocol, enrolled: Enrolled) -> Iterator[_Query]:
    listed = protocol.listed
    assert listed
    names = [each.name for each in protocol.references]
    rosters = [Roster.of({name: enrolled[name]} if name in enrolled else {}) for name in names]
    for trial, (probe, reference) in enumerate(zip(listed.probes, listed.references, strict=True)):
        roster, true_name = rosters[reference], names[reference] if listed.genuine[trial] else None
        yield _Query(protocol.probes[probe], roster, np.full(len(roster.names), trial), true_name)


def _answer(
    context: tuple[Recogniser, Roster, float, Sequence[Modality]], job: tuple[Sequence[Extraction], Roster | None]
) -> tuple[dict[Modality, Evidence], dict[str, Answer]]:
    """Exhaustive evidence, the gallery's decision, and what each modality would decide alone."""
    (recogniser, whole, rate, required), (extractions, claimed) = context, job
    roster = claimed or whole
    evidence = recogniser.compare(recogniser.pool(extractions), roster)
    # A large gallery decides on a shortlist, so there the exhaustive evidence is not what it would see.
    seen = evidence if len(roster.names) <= EXHAUSTIVE_UP_TO else None
    decision = decide(recogniser, extractions, roster, rate, required, top=1, evidence=seen)
    answers: dict[str, Answer] = {FUSED: (decision.outcome, decision.person)}
    for modality, each in evidence.items():
        outcome = judge({modality: each}, rate / len(roster.names), ()).outcome
        answers[modality] = outcome, roster.names[ranking(fuse({modality: each}))[0]]
    return evidence, answers
