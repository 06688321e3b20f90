import numpy as np
import pytest
from scipy.signal import butter, lfilter, resample_poly, sosfilt

from visavox.core import Audio, UnusableCaptureError
from visavox.demo.voices import speech
from visavox.media import read_as
from visavox.training.voice.channels import Channel
from visavox.voice.speech import find_speech

TIME = np.arange(64_000) / 16_000
WHITE = np.random.default_rng(0).normal(size=len(TIME))
PINK = np.fft.irfft(np.fft.rfft(WHITE) / np.sqrt(np.arange(len(TIME) // 2 + 1) + 20))
SYLLABLES = 0.55 + 0.45 * np.sin(2 * np.pi * 4 * TIME)
TALK = speech(0).samples


def harmonics(pitch_hz, count):
    phase = 2 * np.pi * np.cumsum(pitch_hz + 0 * TIME) / 16_000
    return sum(np.sin(number * phase) / number for number in range(1, count + 1))


def empty_room():
    """A fan rumbles and a desk is knocked."""
    knocks = np.exp(-40 * (TIME % 0.37)) * lfilter([0.3], [1, -0.8], WHITE[::-1])
    return knocks + 0.4 * sosfilt(butter(2, (170, 230), "band", fs=16_000, output="sos"), WHITE)


def found_in(samples):
    return find_speech(Audio(np.asarray(samples, np.float32), 16_000))


NOT_SPEECH = {
    "no samples": ([], "empty"),
    "one sample": ([0.5], "silence"),
    "0.2 s": (TALK[:3200], "too little speech: 0.2 s, need"),
    "a word in silence": (np.pad(TALK[:5000], 30_000), "too little speech"),
    "a click": (TIME == 1, "speech"),
    "silence": (0 * TIME, "silence"),
    "an offset": (0 * TIME + 0.3, "silence"),
    "a NaN": (np.r_[TALK, np.nan], "NaN"),
    "an infinity": (np.r_[TALK, -np.inf], "infinite"),
    "a tone": (harmonics(440, 1), "tone"),
    "a high tone": (harmonics(3000, 1), "no speech"),
    "beeps": (harmonics(440, 1) * (TIME % 0.5 < 0.25), "tone"),
    "a sweep": (SYLLABLES * harmonics(100 + 200 * TIME, 1), "tone"),
    "hum": (harmonics(60, 20), "no speech"),
    "buzz in noise": (SYLLABLES * harmonics(120, 20) + 0.02 * WHITE, "hum"),
    "a tune": (harmonics(220 * 2 ** (TIME // 0.25 * 5 % 12 / 12), 8) * np.exp(-8 * (TIME % 0.25)), "music"),
    "white noise": (WHITE, "noise"),
    "pink noise": (PINK, "noise"),
    "modulated white noise": (SYLLABLES * WHITE, "noise"),
    "modulated pink noise": (SYLLABLES * PINK, "noise"),
    "modulated rumble": (SYLLABLES * sosfilt(butter(4, (150, 400), "band", fs=16_000, output="sos"), WHITE), "noise"),
    "a fan and knocks": (empty_room(), "no speech"),
    "a wail": (SYLLABLES * harmonics(450 + 40 * np.sin(9 * TIME), 10), "no speech"),
    "bursts of noise": (WHITE * (TIME % 0.5 < 0.25), "noise"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NOT_SPEECH)
def test_what_is_not_speech_is_refused_with_the_reason(name):
    samples, reason = NOT_SPEECH[name]
    with pytest.raises(UnusableCaptureError, match=reason):
        found_in(samples)


def test_real_music_is_refused(shared):
    paths = sorted((shared / "data/formats/audio/audiofile").glob("gs-*"))
    assert len(paths) == 4
    for path in paths:
        with pytest.raises(UnusableCaptureError, match="music"):
            find_speech(read_as(path, Audio))


@pytest.mark.parametrize("gain", [1e-20, 1e-3, 3e4, 1e30])
def test_level_does_not_matter(gain):
    np.testing.assert_array_equal(found_in(TALK * gain).frames, found_in(TALK).frames)


@pytest.mark.parametrize("hiss", [0, 2e-4])
def test_long_pauses_are_left_out(hiss):
    padded = np.pad(TALK, 320_000)
    padded += hiss * np.random.default_rng(0).standard_normal(len(padded), np.float32)
    assert found_in(padded).seconds == pytest.approx(found_in(TALK).seconds, abs=0.25)


def test_narrow_band_is_noted():
    assert found_in(resample_poly(resample_poly(TALK, 1, 2), 2, 1)).narrowband
    assert not found_in(TALK).narrowband


def test_pieces_cover_the_speech_once():
    heard = found_in(speech(0, seconds=9).samples)
    np.testing.assert_array_equal(np.concatenate([piece.frames for piece in heard.pieces(260)]), heard.frames)


def test_short_real_sentences_pass_even_in_noise(shared):
    clips = [read_as(path, Audio).samples for path in sorted(shared.glob("data/video/grid/s*/*"))]
    assert len(clips) == 64
    for samples in clips:
        assert found_in(samples).seconds > 1
        assert found_in(Channel(snr_db=10)(samples, np.random.default_rng(0))).seconds > 0.7
