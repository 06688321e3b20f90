"""With a phrase, only someone who is there and saying it matches. The people and their videos are real (GRID)."""

import os
from unittest.mock import patch

import numpy as np
import pytest

from visavox import Audio, Gallery
from visavox.voice.moonshine import moonshine as recogniser

OWN, OWN_WORDS = "s29/pwiazn", "place white in a zero now"
OTHER, OTHER_WORDS = "s4/swbb9p", "set white by b nine please"


@pytest.fixture(scope="module")
def grid(shared):
    return lambda name: shared / "data/video/grid" / f"{name}.webm"


@pytest.fixture(scope="module")
def gallery(grid, all_models, tmp_path_factory):
    with patch.dict(os.environ, VISAVOX_MODELS=str(all_models)), Gallery(tmp_path_factory.mktemp("g") / "g.db") as made:
        made.enroll("bo", [grid("s29/bwby3s"), grid("s29/lrbv1s")])
        yield made


@pytest.fixture
def verdict(gallery, moonshine):
    def verdict(*captures, phrase=OWN_WORDS):
        decision = gallery.verify("bo", captures, phrase=phrase)
        return decision.person or " ".join([decision.reason, *(each.reason for each in decision.set_aside)])

    return verdict


def test_the_person_saying_the_phrase_matches_and_an_earlier_clip_does_not(verdict, grid):
    assert verdict(grid(OWN)) == "bo"
    assert "the phrase was not said" in verdict(grid("s29/sbwe9s"))


def test_a_shaken_photograph_with_the_right_voice(verdict, gallery, grid, clips, tmp_path):
    images = clips.held_photograph(clips.frames_of(grid(OWN))[35], shake=1.5)
    video = clips.write_video(tmp_path / "held.mp4", images, clips.sound_of(grid(OWN)))
    assert gallery.verify("bo", [video]).person == "bo"
    assert "The face must be seen" in verdict(video)


def test_the_face_must_be_in_the_capture_that_holds_the_phrase(verdict, grid, clips):
    voice = Audio(clips.sound_of(grid(OWN)), 16_000)
    assert "The face must be seen" in verdict(voice)
    assert "The face must be seen" in verdict(voice, grid("s29/sbwe9s"))


def test_a_recording_followed_by_a_stranger_who_says_the_phrase(verdict, grid, clips, tmp_path):
    images, sound = clips.frames_of(grid(OWN)), np.concatenate([clips.sound_of(grid(each)) for each in (OWN, OTHER)])
    assert verdict(clips.write_video(tmp_path / "two.mp4", images + images[::-1], sound), phrase=OTHER_WORDS) != "bo"


def test_without_the_speech_recogniser_nobody_matches(gallery, grid, monkeypatch, tmp_path):
    monkeypatch.setenv("VISAVOX_MODELS", str(tmp_path))
    recogniser.cache_clear()
    decision = gallery.verify("bo", [grid(OWN)], phrase=OWN_WORDS)
    assert (decision.outcome, "Moonshine" in decision.reason) == ("inconclusive", True)
