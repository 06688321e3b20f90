import csv
import math
import subprocess
import sys

import numpy as np
import pytest

from visavox.core import Audio, InputError, ModelUnavailableError, UnusableCaptureError
from visavox.demo.voices import speech
from visavox.media import read_as
from visavox.voice import moonshine as recogniser
from visavox.voice.phrase import check_phrase, random_phrase, spoken_part
from visavox.voice.words import WORDS

SENTENCE = "His statement of having been a shop boy was the thing I liked best of all."


@pytest.fixture
def grid(shared, moonshine):
    return lambda name: read_as(shared / "data/video/grid" / name, Audio).samples


def said(samples, phrase):
    try:
        return spoken_part(Audio(samples, 16_000), phrase).samples
    except UnusableCaptureError:
        return None


def test_a_random_phrase_is_one_of_over_a_billion_and_needs_nothing_heavy():
    assert math.perm(len(set(WORDS)), 6) > 10**9
    phrases = {random_phrase() for _ in range(200)}
    assert len(phrases) == 200
    assert all(len(set(check_phrase(phrase)) & set(WORDS)) == 6 for phrase in phrases)
    script = "import sys, visavox.voice.phrase; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_case_accents_punctuation_and_digits_do_not_matter():
    assert check_phrase(" Don\u2019t BIN the café, at F2!") == ["don't", "bin", "the", "cafe", "at", "f", "two"]


@pytest.mark.parametrize("phrase", ["", " ?! ", "seven зелёных rivers", "go " * 41, "a" * 401])
def test_a_phrase_that_cannot_be_checked_is_refused(phrase):
    with pytest.raises(InputError, match="the phrase"):
        spoken_part(speech(0), phrase)


def test_without_the_recogniser_nothing_passes():
    recogniser.moonshine.cache_clear()
    with pytest.raises(ModelUnavailableError, match="Moonshine"):
        spoken_part(speech(0), "seven green rivers")


def test_home_recordings_pass_with_their_words_and_not_with_three_others(shared, moonshine):
    folder, other = shared / "data/speech/commands", {"yes": "stop", "stop": "left"}
    with (folder / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))[::40]
    for row in rows:
        samples, words = read_as(folder / row["path"], Audio).samples, row["words"].split()
        assert said(samples, row["words"]) is not None
        words[::2] = [other.get(word, "yes") for word in words[::2]]
        assert said(samples, " ".join(words)) is None


def test_a_read_sentence_passes_whole_and_not_with_three_words_changed(shared, moonshine):
    samples = read_as(shared / "data/formats/audio/one_speaker/speech_48k.opus", Audio).samples
    assert len(said(samples, SENTENCE.upper())) > 0.8 * len(samples)
    assert said(samples, "His story of having been a shop girl was the thing I hated best of all") is None


def test_babble_says_no_phrase(moonshine):
    assert not any(said(speech(0).samples, phrase) is not None for phrase in ("yes", "go on", " ".join(WORDS[:6])))


@pytest.mark.parametrize("first", [True, False])
def test_only_the_stretch_that_holds_the_phrase_is_given(grid, first):
    person, stranger = grid("s29/pgin7a.webm"), grid("s4/swbb9p.webm")
    whole = np.concatenate([person, stranger] if first else [stranger, person])
    part = said(whole, "set white by B 9 please")
    start = (part.ctypes.data - whole.ctypes.data) // whole.itemsize - first * len(person)
    assert np.sum(stranger[max(0, start) : start + len(part)] ** 2) > 0.7 * np.sum(stranger**2)
    assert np.sum(part**2) < np.sum(stranger**2) + 0.05 * np.sum(person**2)


def test_a_long_recording_is_refused_before_listening(moonshine):
    with pytest.raises(UnusableCaptureError, match="limit is 30 s"):
        spoken_part(Audio(np.tile(speech(0).samples, 10), 16_000), "seven green rivers")
