"""Fitting a voice model to recordings of many people."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from visavox.core import InputError, Modality, Model, Progress, require
from visavox.datasets.manifest import Row
from visavox.datasets.workers import Workers
from visavox.scoring.calibration import fit_calibration, floor_for, margin_for
from visavox.scoring.trials import Trials
from visavox.training.voice import backend
from visavox.training.voice.batches import FRAMES_PER_BATCH
from visavox.training.voice.clusters import fit_codebook, sample_frames
from visavox.training.voice.corpus import Session, Sitting, held_out_people, read_session, sittings_of
from visavox.training.voice.excerpts import Excerpt, describe_excerpts
from visavox.training.voice.scenarios import scenario_trials
from visavox.voice.codebooks import KIND, LEARNT, Cepstra, FrameFeatures
from visavox.voice.parts import Whitener
from visavox.voice.quality import NARROWBAND, WIDEBAND

CEPSTRA = {
    "wide": Cepstra(bands=40, low_hz=100, high_hz=7600, knee_hz=2200, count=20, slopes=20, centred=20, floor=2e-4),
    "timbre": Cepstra(bands=48, low_hz=60, high_hz=7600, knee_hz=1500, count=30, slopes=4, centred=3, floor=2e-4),
    "telephone": Cepstra(bands=26, low_hz=250, high_hz=3500, knee_hz=1400, count=15, slopes=15, centred=15, floor=2e-4),
}
CLUSTERS = {LEARNT: 128, "wide": 96, "timbre": 40, "telephone": 32}
SOFTNESS = dict.fromkeys(CEPSTRA, 1.5) | {LEARNT: 3}
WEIGHTS = {
    WIDEBAND: {LEARNT: 0.6, "wide": 0.29, "timbre": 0.11},
    NARROWBAND: {LEARNT: 0.75, "telephone": 0.25},
}
_SCORING = {
    "weights": WEIGHTS,
    "relevance": dict.fromkeys(CEPSTRA, 1.5) | {LEARNT: 0.6},
    "piece_frames": 260,
    "nearest_in_cohort": 100,
    "least_spread": 0.015,
    "doubt": {
        "knee": 1,
        "by_novelty": [[0.85, 1.45, 2.2], [0.8, 1.3, 3]],
        "if_degraded": 0.8,
        "factor_by_quality": [[0.3, 0.5, 0.95], [1.3, 1, 1.3]],
        "shift_by_novelty": [[2.5, 4], [0, 7]],
    },
}
_NUISANCE_DIRECTIONS, _COHORT_DIRECTIONS, _DOUBT_DIRECTIONS = 180, 72, 100
_CAUTION = 2.2  # for studios worse than those held out, as GRID is than AN4
_STRANGERS_ABOVE_FLOOR = 0.015  # a shared microphone alone lifts this by half, and it must stay under 3%
_LEAST_PEOPLE, _LEAST_TO_CALIBRATE = 4, 8
_MOST_STEPS, _PASSES = 4800, 50
_REHEARSAL = 1 / 3  # of the steps


def train(rows: Sequence[Row], workers: Workers, progress: Progress, steps: int | None = None) -> Model:
    """A model from the sound in these rows, calibrated if enough people can be held out.

    `steps` is how long the network trains; by default 50 passes over the speech, up to 4,800 steps.
    """
    require("torch", "train")
    sittings = sittings_of(rows)
    held_out = held_out_people(sittings)
    if len(held_out) < _LEAST_TO_CALIBRATE:
        held_out = set()
    in_studios = held_out & {each.person for each in sittings if each.studio}

    def tried(spared: Set[str], tested: Set[str], effort: float) -> tuple[Model, list[Trials]]:
        model = _fit([each for each in sittings if each.person not in spared], steps, effort, workers, progress)
        return model, scenario_trials(model, [each for each in sittings if each.person in tested], workers, progress)

    # Speakers are too few to spare. So a rehearsal without some shows how the model made with them treats new people.
    rehearsed = tried(held_out, held_out - in_studios, _REHEARSAL)[1] if held_out - in_studios else []
    model, unheard = tried(in_studios, in_studios, 1)
    model = replace(model, settings={**model.settings, "training_people": sorted({row.person for row in rows})})
    calibration = _calibration(model, rehearsed or unheard, rehearsed + unheard, f"{len(held_out)} held-out speakers")
    return replace(model, calibration=calibration)


def _fit(sittings: Sequence[Sitting], steps: int | None, effort: float, workers: Workers, progress: Progress) -> Model:
    model = _fit_front_end(_read_people(sittings, workers, progress), steps, effort, progress)
    return _with_backend(model, _describe(model, sittings, workers, progress))


def _read_people(sittings: Sequence[Sitting], workers: Workers, progress: Progress) -> list[list[Session]]:
    people: dict[str, list[Session]] = {}
    for done, (sitting, session) in enumerate(zip(sittings, workers.map(read_session, sittings, None), strict=True), 1):
        if session:
            people.setdefault(sitting.person, []).append(session)
        progress("Finding the speech", done, len(sittings))
    enough = sum(sum(map(len, sessions)) >= 500 for sessions in people.values())
    if enough < _LEAST_PEOPLE:
        cause = f"a voice model needs {_LEAST_PEOPLE} people with 5 s of speech, outside any studio; there are {enough}"
        raise InputError("the training data", cause)
    return list(people.values())


def _fit_front_end(people: Sequence[Sequence[Session]], steps: int | None, effort: float, progress: Progress) -> Model:
    from visavox.training.voice.network import train_network

    sessions = [session for days in people for session in days]
    steps = steps or min(_MOST_STEPS, 1 + _PASSES * sum(map(len, sessions)) // FRAMES_PER_BATCH)
    return _with_codebooks(train_network(people, math.ceil(effort * steps), progress).layers(), sessions, progress)


def _with_codebooks(layers: Mapping[str, np.ndarray], sessions: Sequence[Session], progress: Progress) -> Model:
    settings = {"cepstra": {name: asdict(choice) for name, choice in CEPSTRA.items()}, **_SCORING}
    arrays = _prefixed("network", {name: array.astype(np.float16) for name, array in layers.items()})
    frames = sample_frames(FrameFeatures(Model(Modality.VOICE, KIND, settings, arrays)), list(CLUSTERS), sessions)
    for done, (part, clusters) in enumerate(CLUSTERS.items(), 1):
        arrays |= _prefixed(f"{part}.codebook", fit_codebook(frames[part], clusters, SOFTNESS[part]))
        progress("Finding the codebooks", done, len(CLUSTERS))
    return Model(Modality.VOICE, KIND, settings, arrays)


def _describe(model: Model, sittings: Sequence[Sitting], workers: Workers, progress: Progress) -> list[Excerpt]:
    excerpts = []
    for done, found in enumerate(workers.map(describe_excerpts, sittings, model), 1):
        excerpts += found
        progress("Simulating rooms, noise and telephones", done, len(sittings))
    return excerpts


def _with_backend(model: Model, excerpts: Sequence[Excerpt]) -> Model:
    if np.mean([each.narrowband for each in excerpts]) > 0.5:  # too little wideband speech to be fitted on its own
        excerpts = [replace(each, narrowband=False) for each in excerpts]
    members = backend.cohort_of(excerpts)
    arrays = {**model.arrays, "narrowband_members": np.array([each.narrowband for each in members])}
    arrays |= _prefixed("doubt", backend.fit_doubt(excerpts, _DOUBT_DIRECTIONS))
    for part in CLUSTERS:
        heard = [each for each in excerpts if part in WEIGHTS[NARROWBAND] or not each.narrowband]
        whitener = backend.fit_whitener(part, heard, _NUISANCE_DIRECTIONS)
        arrays |= _prefixed(part, whitener | backend.fit_cohort(part, members, Whitener(whitener), _COHORT_DIRECTIONS))
    return replace(model, arrays=arrays)


def _calibration(model: Model, typical: Sequence[Trials], every: Sequence[Trials], name: str) -> dict[str, Any] | None:
    """Each curve and its floor come from the commonest typical setting, and its margin from the worst of all.

    Fitted on all settings at once, the curve would be flat, and the floor would veto people whose face is plain to see.
    """
    usual = {
        condition: max((each[each.conditions == condition] for each in typical), key=lambda each: each.genuine.sum())
        for condition in set().union(*(each.conditions for each in typical))
    }
    calibration, curves = fit_calibration(list(usual.values()), model, name), {}
    for condition, curve in calibration.curves.items():
        floor = floor_for(curve, usual[condition], _STRANGERS_ABOVE_FLOOR)
        margin = _CAUTION + max(margin_for(curve, each[each.conditions == condition]) for each in every)
        curves[condition] = replace(curve, floor=floor, margin=margin)
    return replace(calibration, curves=curves).to_json() if curves else None


def _prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}
