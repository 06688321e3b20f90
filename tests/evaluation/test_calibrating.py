from pathlib import Path

import numpy as np
import pytest

from visavox.core import Modality, Model
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.evaluation.calibrating import recalibrate
from visavox.evaluation.refitting import Grid
from visavox.scoring.trials import Trials

VOICE, LIPS = Modality.VOICE, Modality.LIPS
UNCALIBRATED = Recogniser({modality: Model(modality, "test", {}, {}) for modality in Modality})


def grid(seed, gaps, enrolled=20, strangers=10, probes=5, shared_noise=False):
    rng = np.random.default_rng(seed)
    people = np.repeat(np.arange(enrolled + strangers), probes)
    genuine, trials = people[:, None] == np.arange(enrolled), {}
    noise = rng.normal(size=(len(gaps), *genuine.shape))
    for index, (modality, gap) in enumerate(gaps.items()):
        scores = gap * genuine + noise[0 if shared_noise else index]
        trials[modality] = Trials(scores, np.ones(genuine.shape), np.full(genuine.shape, "usual", object), genuine)
    return Grid(trials, np.where(people < enrolled, people, -1), people)


def calibrate(data):
    return recalibrate(data, UNCALIBRATED, Settings(), Path("data"))


@pytest.mark.parametrize("seed", range(3))
def test_useless_lips_leave_the_voice_as_it_is(seed):
    result = calibrate(grid(seed, {VOICE: 4, LIPS: 0.1}))
    assert (result.calibrations[VOICE].weight, result.calibrations[LIPS].weight) == (1, 0)
    assert result.after["fused"] == result.after["voice"]


def test_lips_that_only_repeat_the_voice_are_not_counted_twice():
    assert calibrate(grid(0, {VOICE: 3, LIPS: 3}, shared_noise=True)).calibrations[LIPS].weight == 0


def test_useful_lips_count_and_strangers_stay_out():
    result = calibrate(grid(0, {VOICE: 3, LIPS: 3}))
    voice, fused = (result.after[name].decisions for name in ("voice", "fused"))
    assert result.calibrations[LIPS].weight > 0.7
    assert fused.true_matched > voice.true_matched + 15
    assert fused.strangers_matched + fused.wrong_matches <= 1


def test_a_condition_seen_in_one_person_gets_no_curve():
    data = grid(0, {VOICE: 4}, enrolled=8, strangers=0, probes=25)
    data.trials[VOICE].conditions[:25] = "rare"
    result = calibrate(data)
    assert (result.fitted, result.too_small) == ({VOICE: ["usual"]}, {VOICE: ["rare"]})
    assert result.after["voice"].decisions.true_inconclusive >= 25
