from pathlib import Path

import numpy as np
import pytest

from visavox.core import InputError, Modality, Model
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.evaluation.calibrating import recalibrate
from visavox.scoring.calibration import Calibration, Curve
from visavox.scoring.trials import Trials

VOICE, LIPS = Modality.VOICE, Modality.LIPS


def grid(seed, gaps, enrolled=20, strangers=10, probes=5, shared_noise=False):
    rng = np.random.default_rng(seed)
    people = np.repeat(np.arange(enrolled + strangers), probes)
    genuine, trials = people[:, None] == np.arange(enrolled), {}
    noise = rng.normal(size=(len(gaps), *genuine.shape))
    for index, (modality, gap) in enumerate(gaps.items()):
        scores = gap * genuine + noise[0 if shared_noise else index]
        trials[modality] = Trials(scores, np.ones(genuine.shape), np.full(genuine.shape, "usual", object), genuine)
    return trials, people, [f"p{person}" for person in range(enrolled)]


def calibrate(data, curves=None):
    present = Calibration("present", "", curves).to_json() if curves else None
    recogniser = Recogniser().with_models(Model(modality, "test", {}, {}, present) for modality in Modality)
    return recalibrate(*data, recogniser, Settings(), Path("data"))


@pytest.mark.parametrize("seed", range(3))
def test_useless_lips_leave_the_voice_as_it_is(seed):
    result = calibrate(grid(seed, {VOICE: 4, LIPS: 0.1}))
    assert (list(result.calibrations), result.calibrations[VOICE].weight) == ([VOICE], 1)
    assert "chance" in result.rejected[LIPS]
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
    data[0][VOICE].conditions[:25] = "rare"
    result = calibrate(data)
    assert (result.fitted, list(result.too_small[VOICE])) == ({VOICE: ["usual"]}, ["rare"])
    assert result.after["voice"].decisions.true_inconclusive >= 25


def test_too_few_trials_are_counted_by_condition_with_how_many_more_are_needed():
    data = grid(0, {VOICE: 4}, enrolled=12, strangers=0, probes=3)
    data[0][VOICE].conditions[::2] = "noisy"
    with pytest.raises(InputError, match=r"voice \(noisy\) has 18 genuine .* needs about \d+ more genuine.*\(usual\)"):
        calibrate(data)


def test_labels_shifted_by_one_person_are_named_and_nothing_is_stored():
    data = grid(0, {VOICE: 5}, strangers=0)
    data[0][VOICE].scores[:] = np.roll(data[0][VOICE].scores, 1, axis=1)
    with pytest.raises(InputError, match=r"chance.*p0's probes look like p1"):
        calibrate(data)


def test_two_swapped_labels_are_named_by_the_present_calibration():
    data = grid(0, {VOICE: 6})
    data[0][VOICE].scores[:, [3, 7]] = data[0][VOICE].scores[:, [7, 3]]
    with pytest.raises(InputError, match=r"wrong: p3's probes look like p7, p7's probes look like p3;"):
        calibrate(data, {"usual": Curve([0, 1], [6, 6], [-18, -18], 1000, 1000)})


def test_a_calibration_that_ranks_worse_than_the_present_one_is_not_stored():
    data = grid(0, {VOICE: 3}, probes=10)
    trials = data[0][VOICE]
    trials.qualities[:, ::2], trials.scores[:, 1::4] = 0.5, trials.scores[:, 1::4] + 3
    trials.qualities[:, 1::4] = 0.75  # these score high whoever is probed, which two straight lines cannot express
    present = {"usual": Curve([0.5, 0.75, 1], [3, 3, 3], [-4.5, -13.5, -4.5], 1000, 1000)}
    with pytest.raises(InputError, match=r"not stored, as it ranks \d+% of probes first, and the present one"):
        calibrate(data, present)
