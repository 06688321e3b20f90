import numpy as np
import pytest

from visavox.core import Audio, UnusableCaptureError
from visavox.core.inference import onnx_session
from visavox.demo.voices import speech
from visavox.media import read_as
from visavox.voice.silero import detector_of
from visavox.voice.speech import find_speech


@pytest.fixture(scope="module")
def silero(campplus_model):
    return detector_of(campplus_model)


def test_stretches_side_by_side_agree_with_one_run_from_the_start(silero, campplus_model, talk):
    samples, session = talk(0, 8).samples, onnx_session(campplus_model.arrays["silero"].tobytes())
    padded, state, expected = np.pad(samples, (64, 0)), np.zeros((2, 1, 128), "f"), []
    for start in range(0, len(samples), 512):
        inputs = {"input": padded[None, start : start + 576], "state": state, "sr": np.array(16_000)}
        chance, state = session.run(None, inputs)
        expected.append(chance.item())
    assert np.mean((silero.chances(samples) > 0.5) == (np.array(expected) > 0.5)) > 0.85


@pytest.mark.parametrize(("detected", "most"), [(True, 0.02), (False, 0.1)], ids=["Silero", "built in"])
def test_sounds_that_nothing_was_tuned_on_are_no_voice(silero, shared, detected, most):
    paths, taken = sorted(shared.glob("data/sounds/esc10/*/*"))[1::2], []
    for path in paths:
        try:
            taken.append(find_speech(read_as(path, Audio), detector=silero if detected else None))
        except UnusableCaptureError as error:
            assert "speech" in str(error)
    assert len(taken) <= most * len(paths)


def test_a_jingle_is_no_part_of_the_voice(silero, shared, talk):
    music = read_as(shared / "data/formats/audio/audiofile/gs-16b-1c-16000hz.opus", Audio).samples[:80_000]
    both = Audio(np.concatenate([music * (0.05 / music.std()), talk(0, 3).samples]), 16_000)
    frames = find_speech(both, detector=silero).frames
    assert frames.min() > 480
    assert len(frames) > 180


def test_every_demo_voice_is_heard(silero):
    assert min(find_speech(speech(person, 1, 3), detector=silero).seconds for person in range(8)) > 2
