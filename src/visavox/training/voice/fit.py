"""Fitting a voice model to recordings of many people."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from visavox.core import InputError, Modality, Model, Progress, require
from visavox.evaluation.manifest import Row
from visavox.gallery.workers import Workers
from visavox.scoring.calibration import fit_calibration, margin_for
from visavox.scoring.trials import Trials
from visavox.training.voice import backend
from visavox.training.voice.corpus import Session, Sitting, held_out_people, read_session, sittings_of
from visavox.training.voice.excerpts import Excerpt, describe_excerpts
from visavox.training.voice.scenarios import scenario_trials
from visavox.voice.conditions import NARROWBAND, WIDEBAND
from visavox.voice.matcher import KIND
from visavox.voice.parts import NETWORK, Whitener
from visavox.voice.supervector import View

VIEWS = {
    "coarse": View(bands=24, low_hz=130, high_hz=7600, knee_hz=700, cepstra=13, centred=13, floor=1e-3),
    "even": View(bands=40, low_hz=130, high_hz=7600, knee_hz=2200, cepstra=17, centred=17),
    "fine": View(bands=48, low_hz=60, high_hz=7600, knee_hz=1500, cepstra=22, centred=6),
    "telephone": View(bands=26, low_hz=250, high_hz=3500, knee_hz=1400, cepstra=15, centred=15),
}
COMPONENTS = {"coarse": 128, "even": 96, "fine": 48, "telephone": 48}
WEIGHTS = {
    WIDEBAND: {"coarse": 0.3, "even": 0.24, "fine": 0.16, "telephone": 0.05, NETWORK: 0.25},
    NARROWBAND: {"telephone": 0.5, NETWORK: 0.5},
}
_SCORING = {
    "weights": WEIGHTS,
    "piece_frames": 260,
    "nearest_in_cohort": 100,
    "least_spread": 0.015,
    "doubt": {
        "knee": 2,
        "by_novelty": [[0.85, 1.45], [0.5, 2.9]],
        "if_degraded": 1,
        "factor_by_quality": [[0.55, 0.95], [1, 1.4]],
        "shift_by_novelty": [[2, 3], [0, 7]],
    },
}
_NUISANCE_DIRECTIONS, _COHORT_DIRECTIONS, _DOUBT_DIRECTIONS = 180, 72, 100
_CAUTION = 0.5  # for studios worse than those held out
_STRANGERS_ABOVE_FLOOR = 0.015  # a shared microphone alone lifts this by half, and it must stay under 3%
_LEAST_PEOPLE, _LEAST_TO_CALIBRATE = 4, 8
_MOST_STEPS, _PASSES = 2200, 21


def train(rows: Sequence[Row], workers: Workers, progress: Progress, steps: int | None = None) -> Model:
    """A model from the sound in these rows, calibrated if enough people can be held out.

    `steps` is how long the network trains; by default 21 passes over the speech, up to 2,200 steps.
    """
    require("torch", "train")
    sittings = sittings_of(rows)
    held_out = held_out_people(sittings)
    if len(held_out) < _LEAST_TO_CALIBRATE:
        held_out = set()
    training = [sitting for sitting in sittings if sitting.person not in held_out]
    model = _fit_parts(_read_people(training, workers, progress), steps, progress)
    model = replace(model, settings={**model.settings, "training_people": sorted({row.person for row in rows})})
    model = _with_backend(model, _describe(model, training, workers, progress))
    groups = scenario_trials(model, [each for each in sittings if each.person in held_out], workers, progress)
    return replace(model, calibration=_calibration(model, groups, f"{len(held_out)} held-out speakers"))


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


def _fit_parts(people: Sequence[Sequence[Session]], steps: int | None, progress: Progress) -> Model:
    from visavox.training.voice.network import FRAMES_PER_STEP, train_network

    sessions = [session for days in people for session in days]
    steps = steps or min(_MOST_STEPS, 1 + _PASSES * sum(map(len, sessions)) // FRAMES_PER_STEP)
    layers = train_network(people, steps, progress).layers()
    arrays = _prefixed(f"{NETWORK}.layers", {name: array.astype(np.float16) for name, array in layers.items()})
    for done, (name, view) in enumerate(VIEWS.items(), 1):
        arrays |= _prefixed(f"{name}.background", backend.fit_background(view, COMPONENTS[name], sessions))
        progress("Fitting the background mixtures", done, len(VIEWS))
    views = {name: asdict(view) for name, view in VIEWS.items()}
    return Model(Modality.VOICE, KIND, {"views": views, **_SCORING}, arrays)


def _describe(model: Model, sittings: Sequence[Sitting], workers: Workers, progress: Progress) -> list[Excerpt]:
    excerpts = []
    for done, found in enumerate(workers.map(describe_excerpts, sittings, model), 1):
        excerpts += found
        progress("Simulating rooms, noise and telephones", done, len(sittings))
    return excerpts


def _with_backend(model: Model, excerpts: Sequence[Excerpt]) -> Model:
    members = backend.cohort_of(excerpts)
    arrays = {**model.arrays, "narrowband_members": np.array([each.narrowband for each in members])}
    arrays |= _prefixed("doubt", backend.fit_doubt(excerpts, _DOUBT_DIRECTIONS))
    for part in excerpts[0].vectors:
        heard = [each for each in excerpts if part in WEIGHTS[NARROWBAND] or not each.narrowband]
        whitener = backend.fit_whitener(part, heard, _NUISANCE_DIRECTIONS)
        arrays |= _prefixed(part, whitener | backend.fit_cohort(part, members, Whitener(whitener), _COHORT_DIRECTIONS))
    return replace(model, arrays=arrays)


def _calibration(model: Model, groups: Sequence[Trials], name: str) -> dict[str, Any] | None:
    """Each curve and its floor come from the commonest setting, and its margin from the worst.

    Fitted on all settings at once, the curve would be flat, and the floor would veto people whose face is plain to see.
    """
    parts = {
        condition: [group[group.conditions == condition] for group in groups]
        for condition in set().union(*(group.conditions for group in groups))
    }
    usual = {condition: max(trials, key=lambda each: each.genuine.sum()) for condition, trials in parts.items()}
    calibration, curves = fit_calibration(list(usual.values()), model, name), {}
    for condition, curve in calibration.curves.items():
        impostors = usual[condition][~usual[condition].genuine]
        floor = np.quantile(curve.llr(impostors.scores, impostors.qualities), 1 - _STRANGERS_ABOVE_FLOOR)
        margin = _CAUTION + max(margin_for(curve, each) for each in parts[condition])
        curves[condition] = replace(curve, floor=max(0.0, float(floor)), margin=margin)
    return replace(calibration, curves=curves).to_json() if curves else None


def _prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}
