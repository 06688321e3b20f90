"""Finding the speech in a recording, and refusing a recording that holds none."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from visavox.core import Audio, UnusableCaptureError
from visavox.voice.gate import check_voice
from visavox.voice.pitch import VOICED, track_pitch
from visavox.voice.spectra import (
    BIN_HZ,
    EMPHASIS_GAIN,
    FRAMES_PER_S,
    RATE_HZ,
    filter_bank,
    power_spectra,
)

LEAST_SPEECH_S = 0.7
_NARROWBAND_DB = -33  # treble against the telephone band: above -27 in wideband speech, near -48 at 8 kHz

Detector = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from samples and frames, to whether each frame is speech


@dataclass(frozen=True, eq=False)
class Speech:
    """The frames of a recording in which someone speaks."""

    frames: np.ndarray  # (frames,) their places in the recording
    power: np.ndarray  # (frames, 257) with a mean of 1
    pitch_hz: np.ndarray  # (frames,)
    periodicity: np.ndarray  # (frames,)
    snr_db: float  # against the quietest moments
    narrowband: bool

    @property
    def seconds(self) -> float:
        return len(self.frames) / FRAMES_PER_S

    def log_pitch(self) -> np.ndarray:
        """(frames,), drawn straight across the unvoiced ones."""
        voiced = np.flatnonzero(self.periodicity >= min(VOICED, self.periodicity.max()))
        return np.interp(np.arange(len(self.pitch_hz)), voiced, np.log(self.pitch_hz[voiced]))

    def pieces(self, frames: int) -> list["Speech"]:
        """Equal pieces of about this many frames. A model sees what it was trained on, and memory stays flat."""
        edges = np.linspace(0, len(self.frames), 1 + max(1, round(len(self.frames) / frames))).astype(int)
        return [self[start:stop] for start, stop in pairwise(edges)]

    def thinned(self, frames: int) -> "Speech":
        """About this many frames at most, in ten stretches spread over the whole."""
        tenth = -(-len(self.frames) // 10)
        return self if len(self.frames) <= frames else self[np.arange(len(self.frames)) % tenth < frames // 10]

    def __getitem__(self, kept: slice | np.ndarray) -> "Speech":
        arrays = self.frames[kept], self.power[kept], self.pitch_hz[kept], self.periodicity[kept]
        return Speech(*arrays, self.snr_db, self.narrowband)


def find_speech(audio: Audio, window: str = "hamming", detector: Detector | None = None) -> Speech:
    """The speech in mono 16 kHz audio of any level, or `UnusableCaptureError` with the reason."""
    samples = _normalised(audio)
    pitch_hz, periodicity = track_pitch(samples)
    power = power_spectra(samples, window)
    frames, quiet = _active_and_quiet(power, periodicity)
    if not len(frames):
        raise UnusableCaptureError("no speech, only steady noise")
    if detector and not len(frames := frames[detector(samples, frames)]):
        raise UnusableCaptureError("no speech, only other sounds")
    del samples  # an hour of them is 230 MB
    noise, power = power[quiet].mean(axis=0), power[frames]
    spectrum = power.mean(axis=0) + np.float32(1e-20)
    power /= spectrum.mean()
    snr_db = _level_db(spectrum / EMPHASIS_GAIN, 200, 4000) - _level_db(noise / EMPHASIS_GAIN, 200, 4000)
    narrowband = _level_db(spectrum, 4600, 7000) - _level_db(spectrum, 300, 3400) < _NARROWBAND_DB
    speech = Speech(frames, power, pitch_hz[frames], periodicity[frames], snr_db, narrowband)
    _check_duration(speech.seconds)
    if not detector:
        check_voice(speech.power, speech.pitch_hz, speech.periodicity, narrowband)
    return speech


def sounding_frames(audio: Audio) -> np.ndarray:
    """The frames that stand out from the background, be they speech or not."""
    return find_speech(audio, detector=lambda samples, frames: np.ones(len(frames), bool)).frames


def _normalised(audio: Audio) -> np.ndarray:
    samples = audio.samples
    if audio.rate != RATE_HZ or samples.ndim != 1:
        raise ValueError("the voice matchers take mono 16 kHz audio, as `visavox.media.read` gives it")
    if not len(samples):
        raise UnusableCaptureError("the recording is empty")
    lowest, highest = float(samples.min()), float(samples.max())
    if not np.isfinite(highest - lowest):
        raise UnusableCaptureError("the recording is damaged: it holds NaN or infinite samples")
    peak = max(highest, -lowest)
    if highest - lowest <= max(1e-6 * peak, 1e-30):
        raise UnusableCaptureError("no speech, only silence")
    _check_duration(len(samples) / RATE_HZ)
    return np.divide(samples, peak, dtype=np.float32)


def _active_and_quiet(power: np.ndarray, periodicity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the frames that stand out from the background in some band, and of those that show the background."""
    bands = power @ filter_bank(16, 100, 7600)
    least = 1e-7 * bands.mean() + 1e-20
    sounding = bands.max(axis=1) >= min(least, bands.max())  # digital silence says nothing of the background
    bands += least
    level_db = 10 * np.log10(_running_mean(bands.sum(axis=1), 3))
    quiet = sounding & (level_db <= np.percentile(level_db[sounding], 8))
    contrast_db = 10 * np.log10(_running_mean((bands / bands[quiet].mean(axis=0)).mean(axis=1), 3))
    loud_db = np.percentile(level_db[contrast_db >= min(3, contrast_db.max())], 90)
    active = (contrast_db > 3) & (level_db > loud_db - 35) | (periodicity > VOICED) & (level_db > loud_db - 12)
    return np.flatnonzero(_running_mean(active, 9) > 0.25), np.flatnonzero(quiet)


def _check_duration(seconds: float) -> None:
    if seconds < LEAST_SPEECH_S:
        raise UnusableCaptureError(f"too little speech: {int(seconds * 10) / 10} s, need {LEAST_SPEECH_S} s")


def _level_db(spectrum: np.ndarray, low_hz: float, high_hz: float) -> float:
    return float(10 * np.log10(spectrum[(low_hz <= BIN_HZ) & (high_hz > BIN_HZ)].mean() + 1e-20))


def _running_mean(values: np.ndarray, frames: int) -> np.ndarray:
    padded = values.take(np.arange(-(frames // 2), len(values) + frames // 2), mode="clip")
    return np.convolve(padded, np.full(frames, 1 / frames), "valid")
