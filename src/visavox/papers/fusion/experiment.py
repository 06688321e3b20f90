"""The face-and-voice paper's experiment, with its own methods: partial ICP, a mixture a speaker, nine rules."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import TypeVar

import numpy as np

from visavox import media
from visavox.core import InputError, Modality, Progress, Scan, UnusableCaptureError, no_progress
from visavox.datasets.manifest import Role, likely_modality, read_rows
from visavox.datasets.workers import Workers
from visavox.evaluation.failures import Problem
from visavox.evaluation.features import digest_files, refuse_shared_files
from visavox.evaluation.protocol import Attempt, Protocol
from visavox.evaluation.scores import Scores
from visavox.face import paper as face
from visavox.media.tables import column_key
from visavox.scoring import rules
from visavox.scoring.intervals import Estimate, estimate_rate
from visavox.scoring.metrics import Rate, ranks
from visavox.voice import paper as voice

Result = TypeVar("Result")

P_RATES = (1.0, 0.9, 0.8, 0.7, 0.6)
ROWS = ("face", "voice", *rules.RULES)
_PICTURED = 4  # expressions


@dataclass(frozen=True, eq=False)
class Prepared:
    """What some files gave."""

    faces: Sequence[face.PaperFace] = ()
    speech: Sequence[np.ndarray] = ()  # (frames, features) a recording
    failures: Sequence[tuple[str, str | None]] = ()  # cause, modality

    @property
    def usable(self) -> bool:
        return bool(self.faces or self.speech)


@dataclass(frozen=True, eq=False)
class Experiment:
    face_errors: np.ndarray  # (p-rates, probes, people) E in square millimetres; NaN for a failed capture
    voice_scores: np.ndarray  # (probes, people) mean log-likelihood a frame
    truth: np.ndarray  # (probes,)
    pictured: Mapping[str, tuple[face.PaperFace, face.PaperFace]]  # one person's (probe, gallery) faces, by expression
    problems: Sequence[Problem]
    protocol: Protocol
    unpaired: tuple[int, int]  # the enrolled people and the probes that are left out

    @cached_property
    def ranks(self) -> dict[float, dict[str, np.ndarray]]:
        """The true person's rank for each probe, by p-rate and row."""
        found = {}
        for p_rate, errors in zip(P_RATES, self.face_errors, strict=True):
            supports = rules.to_supports([-errors, self.voice_scores])
            fused = [rules.combine(rule, supports, self.truth) for rule in rules.RULES]
            found[p_rate] = {row: ranks(each, self.truth) for row, each in zip(ROWS, [*supports, *fused], strict=True)}
        return found

    def rank1(self, p_rate: float, row: str) -> Rate:
        return Rate.of(self.ranks[p_rate][row] == 1)

    def estimate(self, p_rate: float, row: str) -> Estimate:
        return estimate_rate(self.ranks[p_rate][row] == 1, self.truth)

    def scores(self) -> list[Scores]:
        """The face's at each p-rate, as negated errors, then the voice's."""
        trials, pairs = self.protocol.trials()
        named = {f"face p={p:g}": -errors for p, errors in zip(P_RATES, self.face_errors, strict=True)}
        named["voice"] = self.voice_scores
        traits = self.protocol.traits(trials)
        return [Scores(name, each.ravel(), trials.genuine, pairs, traits=traits) for name, each in named.items()]


def run_experiment(source: Path, cluster: str | None = None, progress: Progress = no_progress) -> Experiment:
    """A closed set of faces and voices, as in the paper: strangers and lip tracks are ignored."""
    protocol = _closed_set(source)
    refuse_shared_files(protocol, digest_files(protocol, progress), lambda path: _prepare(None, path).usable)
    rows = {row.path: row for row in protocol.rows}
    with Workers(cluster) as workers:
        prepared = workers.map(_prepare, rows, None)
        files = dict(zip(rows, _counted(prepared, len(rows), "Reading captures", progress), strict=True))
        problems = [
            Problem(protocol.shown(path), rows[path].person, rows[path].role.value, *failure)
            for path, each in files.items()
            for failure in each.failures
        ]
        offered = protocol.keeping({path for path, each in files.items() if each.usable or each.failures})
        protocol = _paired(offered, files)
        people, probes = ([_pooled(each, files) for each in side] for side in (protocol.references, protocol.probes))
        _need_both_modalities(source, people, probes)
        mixtures = list(workers.map(_fit_mixture, [each.speech for each in people if each.speech], None))
        errors = workers.map(_face_errors, [each.faces for each in probes], [each.faces for each in people])
        face_errors = np.stack(list(_counted(errors, len(probes), "Registering faces", progress)), axis=1)
    columns = {each.person: column for column, each in enumerate(protocol.references)}
    truth = np.array([columns[each.person] for each in protocol.probes])
    voice_scores = _voice_scores(probes, people, voice.MixtureSet(mixtures))
    unpaired = len(offered.references) - len(people), len(offered.probes) - len(probes)
    pictured = _pictured(protocol.probes, probes, people, truth)
    return Experiment(face_errors, voice_scores, truth, pictured, problems, protocol, unpaired)


def _paired(protocol: Protocol, files: Mapping[Path, Prepared]) -> Protocol:
    """The attempts that offer both a scan and a recording: on any other, fusion would win by default."""

    def offers_both(attempt: Attempt) -> bool:
        failed = {modality or likely_modality(path) for path in attempt.paths for _, modality in files[path].failures}
        pooled = _pooled(attempt, files)
        return bool((pooled.faces or Modality.FACE in failed) and (pooled.speech or Modality.VOICE in failed))

    references = [each for each in protocol.references if offers_both(each)]
    people = {each.person for each in references}
    probes = [each for each in protocol.probes if each.person in people and offers_both(each)]
    if len(references) < 2 or not probes:
        raise InputError(
            protocol.source,
            "the experiment fuses faces and voices, so it needs two people enrolled with both, and probes that have a "
            f"scan and a recording in one session; there are {len(references)} such people and {len(probes)} probes",
        )
    return replace(protocol, references=references, probes=probes)


def _closed_set(source: Path) -> Protocol:
    rows = read_rows(source)
    enrolled = {each.person for each in Protocol.of(source, rows).references}
    protocol = Protocol.of(source, [row for row in rows if row.person in enrolled or row.role == Role.TRAIN])
    protocol.refuse_training_people({})
    return protocol


def _counted(results: Iterable[Result], total: int, task: str, progress: Progress) -> Iterator[Result]:
    for done, result in enumerate(results, 1):
        progress(task, done, total)
        yield result


def _prepare(_: None, path: Path) -> Prepared:
    try:
        medium = media.read(path)
    except InputError as error:
        return Prepared(failures=[] if likely_modality(path) == Modality.LIPS else [(error.cause, None)])
    modality = Modality.FACE if isinstance(medium, Scan) else Modality.VOICE
    if type(medium) not in modality.declaration.takes:
        return Prepared()
    try:
        sample = modality.declaration.sample(medium)
        return Prepared([face.prepare(sample)]) if modality == Modality.FACE else Prepared([], [voice.features(sample)])
    except UnusableCaptureError as error:
        return Prepared(failures=[(str(error), modality.value)])


def _pooled(attempt: Attempt, files: Mapping[Path, Prepared]) -> Prepared:
    own = [files[path] for path in attempt.paths]
    return Prepared([one for each in own for one in each.faces], [one for each in own for one in each.speech])


def _need_both_modalities(source: Path, people: Collection[Prepared], probes: Collection[Prepared]) -> None:
    for role, side in (("enrolment", people), ("probe", probes)):
        for kind, found in (("scan", (each.faces for each in side)), ("recording", (each.speech for each in side))):
            if not any(found):
                raise InputError(source, f"the experiment fuses faces and voices, and no {role} has a usable {kind}")


def _fit_mixture(_: None, recordings: Sequence[np.ndarray]) -> voice.Mixture:
    return voice.fit_person(recordings)


def _face_errors(people: Sequence[Sequence[face.PaperFace]], probe: Sequence[face.PaperFace]) -> np.ndarray:
    """(p-rates, people). Of several scans a side, the closest pair counts."""
    pairs = [list(product(probe, own)) for own in people]
    return np.array([[min((face.error(*pair, p) for pair in own), default=np.nan) for own in pairs] for p in P_RATES])


def _voice_scores(probes: Sequence[Prepared], people: Sequence[Prepared], mixtures: voice.MixtureSet) -> np.ndarray:
    scores, speakers = np.full((len(probes), len(people)), np.nan), [bool(each.speech) for each in people]
    for row, probe in enumerate(probes):
        if probe.speech:
            scores[row, speakers] = mixtures.score(np.concatenate(probe.speech))
    return scores


def _pictured(
    attempts: Sequence[Attempt], probes: Sequence[Prepared], people: Sequence[Prepared], truth: np.ndarray
) -> dict[str, tuple[face.PaperFace, face.PaperFace]]:
    """The first person with the most expressions; sessions stand in where none is named."""
    by_person: dict[int, dict[str, tuple[face.PaperFace, face.PaperFace]]] = defaultdict(dict)
    for attempt, probe, column in zip(attempts, probes, truth.tolist(), strict=True):
        if probe.faces and people[column].faces:
            named = {column_key(heading): value for heading, value in attempt.traits.items()}
            expression = named.get("expression", attempt.rows[0].session)
            by_person[column].setdefault(expression, (probe.faces[0], people[column].faces[0]))
    return dict(islice(max(by_person.values(), key=len, default={}).items(), _PICTURED))
