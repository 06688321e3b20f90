"""`visavox train lips`: basis, embedding, scoring space and calibration, from tracks of known people."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from visavox.core import InputError, Modality, Model, Progress, no_progress
from visavox.datasets.manifest import Row
from visavox.datasets.workers import Workers
from visavox.lips.basis import Basis, Description
from visavox.lips.matcher import KIND, LipMatcher
from visavox.lips.sequence import FRAME_RATE
from visavox.scoring.calibration import calibrated
from visavox.scoring.trials import Trials
from visavox.training.lips.embedder import Embedder, export
from visavox.training.lips.margin import fit_embedder
from visavox.training.lips.subspaces import fit_basis, fit_scoring_space
from visavox.training.lips.tracks import Track, read_tracks

Person = list[Track[Description]]

MIN_PEOPLE = 3
_MIN_TO_CALIBRATE, _HELD_OUT_LIMITS = 30, (12, 400)
_CAUTION = 0.5  # added to the match threshold, since held-out people were recorded as the training people were
_BASIS_WINDOWS, _READ_AT_ONCE = 1000, 250
_ENROLLED, _PROBED = 3, 8  # tracks of each held-out person, at most
_STEPS_PER_PERSON, _STEP_LIMITS = 8, (300, 20_000)


def train(
    rows: Sequence[Row], workers: Workers, progress: Progress = no_progress, *, steps: int | None = None, seed: int = 0
) -> Model:
    """A lip model, calibrated on a sixth of the people if there are 30 or more.

    `steps` follows the number of people unless given.
    """
    shuffled = [rows[index] for index in np.random.default_rng(seed).permutation(len(rows))]
    basis, tracks = _described(shuffled, workers, progress)
    people, held_out = _split(tracks, seed)
    steps = steps or int(np.clip(_STEPS_PER_PERSON * len(people), *_STEP_LIMITS))
    motions = [[window.motion for track in person for window in track.windows] for person in people]
    embedder = fit_embedder(motions, steps, seed, progress)
    origin, axes, between = fit_scoring_space([_features(embedder, person) for person in people])
    graph = np.frombuffer(export(embedder, [person[0] for person in motions[:8]]), np.uint8)
    arrays = {**asdict(basis), "graph": graph, "origin": origin, "axes": axes, "between": between}
    settings = {"steps": steps, "seed": seed, "training_people": sorted({track.row.person for track in tracks})}
    model = Model(Modality.LIPS, KIND, settings, arrays)
    if not held_out:
        return model
    name = f"{len(held_out)} people held out of training"
    return calibrated(model, _trials(LipMatcher(model), held_out), name, _CAUTION)


def _described(rows: Sequence[Row], workers: Workers, progress: Progress) -> tuple[Basis, list[Track[Description]]]:
    """Only the first tracks are held whole, to fit the basis; the rest shrink twentyfold as they are read."""
    first: list[Track[np.ndarray]] = []
    windows: list[np.ndarray] = []
    done = 0

    def report(task: str, count: int, _: int) -> None:
        progress(task, done + count, len(rows))

    while len(windows) < _BASIS_WINDOWS and (some := rows[done : done + _READ_AT_ONCE]):
        found = list(read_tracks(some, np.asarray, workers, report))
        first += found
        windows += [window for track in found for window in track.windows]
        done += len(some)
    if not windows:
        raise InputError("the training data", "no file holds a usable lip track")
    basis = fit_basis(windows[:_BASIS_WINDOWS])
    described = [Track(track.row, track.source, list(map(basis.describe, track.windows))) for track in first]
    return basis, [*described, *read_tracks(rows[done:], basis.describe, workers, report)]


def _split(tracks: Sequence[Track[Description]], seed: int) -> tuple[list[Person], list[Person]]:
    """The people to train on and those to calibrate on. A single track shows nothing of how a person varies."""
    by_name: dict[str, Person] = defaultdict(list)
    for track in sorted(tracks, key=lambda track: (track.row.person, track.row.session, track.row.path)):
        by_name[track.row.person].append(track)
    people = [person for person in by_name.values() if len(person) > 1]
    if len(people) < MIN_PEOPLE:
        cause = f"{len(people)} people have two or more usable lip tracks; training needs {MIN_PEOPLE}"
        raise InputError("the training data", cause)
    np.random.default_rng(seed).shuffle(people)
    held_out = int(np.clip(len(people) // 6, *_HELD_OUT_LIMITS)) if len(people) >= _MIN_TO_CALIBRATE else 0
    return people[held_out:], people[:held_out]


def _features(embedder: Embedder, person: Person) -> np.ndarray:
    """What the matcher computes before its scoring space: (tracks, features)."""
    rows = []
    for track in person:
        windows = [np.concatenate([embedder.embed(window.motion), window.mean]) for window in track.windows]
        rows.append(np.average(windows, axis=0, weights=[len(window.motion) for window in track.windows]))
    return np.array(rows)


def _trials(matcher: LipMatcher, people: Sequence[Person]) -> list[Trials]:
    """People enrolled on one track and on several, each probed with whole tracks and with a second of speech."""
    single, pooled, whole, brief = [], [], [], []
    for person in people:
        name = person[0].row.person
        enrolled, probed = _enrolled_and_probed(person)
        templates = [matcher.template(track.windows, track.source) for track in enrolled]
        single.append((name, templates[0]))
        pooled.append((name, matcher.pool(templates)))
        whole += [(name, matcher.template(track.windows, track.source)) for track in probed]
        brief += [(name, matcher.template([_one_second(track.windows[0])], track.source)) for track in probed[:2]]
    return [Trials.between(matcher, probes, references) for probes in (whole, brief) for references in (single, pooled)]


def _enrolled_and_probed(person: Person) -> tuple[Person, Person]:
    """Probes come from other sessions where there are any: tracks of one sitting are too alike."""
    count = min(_ENROLLED, math.ceil(len(person) / 2))
    sessions = {track.row.session for track in person[:count]}
    later = [track for track in person[count:] if track.row.session not in sessions]
    return person[:count], (later or person[count:])[:_PROBED]


def _one_second(window: Description) -> Description:
    start = max(0, (len(window.motion) - FRAME_RATE) // 2)
    motion = window.motion[start : start + FRAME_RATE]
    return replace(window, motion=motion, mean=window.mean + motion.mean(axis=0) - window.motion.mean(axis=0))
