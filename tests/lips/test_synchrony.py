import sys

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from visavox import Photo, media
from visavox.core import UnusableCaptureError
from visavox.lips import rhythm
from visavox.lips.synchrony import check_mouth, check_speaking, watched_mouth


@pytest.fixture(scope="module")
def grid(shared):
    return lambda name: shared / "data/video/grid" / f"{name}.webm"


@pytest.fixture(scope="module")
def speaker(grid, clips):
    return clips.frames_of(grid("s2/bwaa2a")), clips.sound_of(grid("s2/bwaa2a"))


@pytest.fixture(scope="module")
def mouth(grid):
    video = media.read(grid("s2/bwaa2a"))
    return watched_mouth(video, rhythm.band_energies(video.sound.samples))


@pytest.fixture
def objection(clips, tmp_path):
    def objection(images, sound, **options):
        try:
            check_speaking(media.read(clips.write_video(tmp_path / "clip", images, sound, **options)))
        except UnusableCaptureError as error:
            return str(error)

    return objection


def test_a_browser_recording_whose_camera_starts_late_passes(objection, speaker):
    images, sound = speaker
    assert objection(images, np.pad(sound, (12_800, 0)), times=0.8 + np.arange(75) / 25, live=True) is None


@pytest.mark.parametrize("late_s", [-0.15, 0, 0.2])
def test_sound_may_be_a_little_out_of_step_and_noisy(mouth, speaker, late_s):
    noise = np.random.default_rng(0).normal(0, speaker[1].std() / 5, len(speaker[1]))
    check_mouth(mouth._replace(times=mouth.times - late_s), rhythm.band_energies(speaker[1] + noise))


def test_most_other_sentences_do_not_fit(mouth, grid, clips):
    others = [path for path in grid("s2/x").parent.glob("*.webm") if path.stem != "bwaa2a"]
    stopped = 0
    for path in others:
        try:
            check_mouth(mouth, rhythm.band_energies(clips.sound_of(path)))
        except UnusableCaptureError as error:
            stopped += "with the sound" in str(error)
    assert stopped >= len(others) / 2


@pytest.mark.parametrize("shake", [0, 1.5])
def test_a_photograph_with_its_mouth_open(objection, speaker, clips, shake):
    assert "lips do not move;" in objection(clips.held_photograph(speaker[0][35], 50, shake), speaker[1][:32_000])


def test_the_face_must_be_one_and_there_throughout(objection, speaker, grid, clips):
    images, sound = speaker
    assert "jumps" in objection(clips.frames_of(grid("s1/bbas3a"))[:8] + images[8:], sound)
    assert "throughout" in objection(images[:20] + [clips.on_canvas((256, 256))] * 20 + images[40:], sound)
    assert "nothing was said" in objection(images[:25], np.concatenate([np.zeros(32_000), sound]))


def test_what_cannot_be_checked_does_not_pass(objection, speaker, monkeypatch):
    assert "no sound" in objection(speaker[0][:3], None)
    with pytest.raises(UnusableCaptureError, match="record a video"):
        check_speaking(Photo(np.zeros((8, 8, 3), np.uint8)))
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    assert "[video]" in objection(speaker[0][:3], speaker[1])


def test_measures_ignore_any_affine_move():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 50, (478, 2)) @ (np.eye(2) + rng.normal(0, 0.2, (9, 2, 2))) + rng.normal(0, 99, (9, 1, 2))
    assert np.ptp(rhythm.mouth_measures(points), axis=0).max() < 1e-9


def test_smoothing_agrees_with_scipy():
    columns = np.random.default_rng(0).normal(size=(40, 3))
    np.testing.assert_allclose(rhythm._smoothed(columns, 0.1), gaussian_filter1d(columns, 5, axis=0), atol=1e-12)
