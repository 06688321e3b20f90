import numpy as np
import pytest
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from visavox.core import LipTrack, UnusableCaptureError
from visavox.demo.lips import track
from visavox.lips.layouts import in_millimetres
from visavox.lips.posture import correct_posture
from visavox.lips.sequence import paper_sequence, resample, speaking_windows

SPEECH = track(0).points.astype(float)


def tumbled(points, seed=0):
    """Every frame turned and moved at random."""
    random = np.random.default_rng(seed)
    return points @ Rotation.random(len(points), random).as_matrix() + random.normal(0, 300, (len(points), 1, 3))


@pytest.mark.parametrize("seed", range(4))
def test_posture_ignores_any_rigid_motion_of_any_frame(talking_face, seed):
    for points in (SPEECH, talking_face(68)):
        still, moved = (correct_posture(*in_millimetres(LipTrack(each))) for each in (points, tumbled(points, seed)))
        assert np.abs(moved - still).max() < 2e-3


def test_posture_is_rigid_and_puts_the_corners_on_the_x_axis():
    posed = correct_posture(SPEECH)
    assert np.linalg.norm(np.diff(posed, axis=1), axis=2) == pytest.approx(
        np.linalg.norm(np.diff(SPEECH, axis=1), axis=2), abs=1e-3
    )
    grid = posed.reshape(-1, 10, 20, 3)
    right, left = grid[:, :, 0].mean(axis=1), grid[:, :, -1].mean(axis=1)
    assert np.abs([right + left, left * [0, 1, 1]]).max() < 1e-3
    assert left[:, 0].min() > 20
    assert grid[:, 0, 10, 1].mean() > 5 > -3 > grid[:, 9, 10, 1].mean()


def test_left_handed_axes_give_the_same_lips():
    assert np.abs(correct_posture(SPEECH * [1, 1, -1]) - correct_posture(SPEECH)).max() < 2e-3


def test_with_rigid_points_a_dropping_jaw_is_not_taken_for_a_nod(talking_face):
    upper_lip = correct_posture(*in_millimetres(LipTrack(talking_face(68))))[:, :100]
    assert upper_lip.std(axis=0).max() < 2e-3


def test_resampling_agrees_with_scipy():
    times = np.random.default_rng(0).uniform(0.01, 0.1, len(SPEECH)).cumsum()
    wanted = np.linspace(times[0], times[-1], 50)
    assert np.abs(resample(SPEECH, times, wanted) - make_interp_spline(times, SPEECH, k=1)(wanted)).max() < 1e-3


def test_the_papers_sequence_spans_the_speech_and_not_the_silence():
    (plain,) = speaking_windows(LipTrack(SPEECH))
    (padded,) = speaking_windows(LipTrack(np.pad(SPEECH, [(200, 100), (0, 0), (0, 0)], mode="edge")))
    assert abs(len(padded) - len(plain)) <= 4
    sequence = paper_sequence(padded)
    assert sequence.shape == (28, 200, 3)
    assert sequence[[0, -1]] == pytest.approx(padded[[0, -1]], abs=1e-5)


def test_a_long_clip_is_cut_into_windows_without_its_pauses():
    talk, pause = np.tile(SPEECH, (4, 1, 1)), SPEECH[-1:].repeat(900, axis=0)
    windows = speaking_windows(LipTrack(np.concatenate([talk, pause, talk])))
    assert max(map(len, windows)) <= 150
    assert 1.7 * len(talk) < sum(map(len, windows)) < 2 * len(talk) + 300


def test_a_hole_in_time_costs_no_memory():
    times = np.arange(len(SPEECH)) / 30 + 1e9 * (np.arange(len(SPEECH)) > 40)
    assert sum(map(len, speaking_windows(LipTrack(SPEECH, times)))) < len(SPEECH) + 10


FROZEN = SPEECH[30:31].repeat(90, axis=0)
NOISE = np.random.default_rng(0).normal(size=FROZEN.shape)
UNUSABLE = {
    "frozen": (LipTrack(FROZEN), "do not move"),
    "frozen and carried about": (LipTrack(tumbled(FROZEN)), "do not move"),
    "frozen with jitter": (LipTrack(FROZEN + NOISE), "do not move"),
    "two photographs": (LipTrack(np.concatenate([FROZEN, SPEECH[:1].repeat(90, axis=0)])), "move"),
    "no frames": (LipTrack(SPEECH[:0]), "too short: 0.0 s"),
    "one frame": (LipTrack(SPEECH[:1]), "too short: 0.0 s"),
    "brief": (LipTrack(SPEECH[20:33]), "too short: 0.4 s, need 0.6 s"),
    "a NaN": (LipTrack(np.where(NOISE > 4, np.nan, FROZEN)), "not numbers"),
    "slides": (LipTrack(SPEECH, np.arange(len(SPEECH)) / 2), "too few frames a second: 2,"),
    "backwards": (LipTrack(SPEECH, -np.arange(len(SPEECH)) / 30), "do not increase"),
    "zeros": (LipTrack(0 * SPEECH), "do not form a mouth"),
    "a line": (LipTrack(SPEECH * [1, 0, 0]), "do not form a mouth"),
    "noise": (LipTrack(NOISE), "do not form a mouth"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_a_useless_track_is_set_aside_with_its_reason(name):
    sample, reason = UNUSABLE[name]
    with pytest.raises(UnusableCaptureError, match=reason):
        speaking_windows(sample)
