"""The built-in test of whether a sound is speech. It needs no model, and is less sure than Silero."""

import numpy as np

from visavox.core import UnusableCaptureError
from visavox.voice.pitch import VOICED
from visavox.voice.spectra import EMPHASIS_GAIN, cosine_basis, filter_bank

_LEAST_VOICED_FRAMES = 4
_LEAST_GLIDE = 0.003  # of pitch in 30 ms: speech moves by about 2.5%, a held note by 0.15%
_MOST_PURITY = 0.75  # the share of power in one peak: up to 0.6 in speech
_LEAST_ARTICULATION = 1.5  # the spread of the spectrum's shape: about 5 in speech, and 3 under loud noise
_LEAST_LIKENESS = 1.95  # see `_likeness`: about 5 in speech
_HIGH_HZ, _LIVELY_GLIDE = 260, 0.03
_LAGS = np.arange(12, 110)  # samples at 8 kHz
_USUAL_VOICED_SHARE, _HIGHEST_HZ = 0.4, 330  # of the energy, at a pitch below this: about 0.8 in speech


def check_voice(power: np.ndarray, pitch_hz: np.ndarray, periodicity: np.ndarray, narrowband: bool) -> None:
    """Speech has a pitch that never rests, many harmonics, and a spectrum that moves from vowel to vowel."""
    voiced, glides = _voicing(pitch_hz, periodicity)
    if len(glides) < _LEAST_VOICED_FRAMES:
        raise UnusableCaptureError("no speech, only noise")
    if np.median(glides) < _LEAST_GLIDE:
        raise UnusableCaptureError("no speech, only a steady tone, hum or music")
    if _purity(_sampled(power)) > _MOST_PURITY or _articulation(power) < _LEAST_ARTICULATION:
        raise UnusableCaptureError("no speech, only a tone or noise")
    voiced_hz = _harmonic_spacings_hz(power[voiced]) if narrowband else pitch_hz[voiced]
    if _likeness(power, voiced_hz, voiced, glides) < _LEAST_LIKENESS:
        raise UnusableCaptureError("no speech, only other sounds")


def _likeness(power: np.ndarray, voiced_hz: np.ndarray, voiced: np.ndarray, glides: np.ndarray) -> float:
    """How much the spectrum changes shape, less so much for each way in which the sound is unlike speech."""
    articulation = (_articulation(power) + _articulation(power[voiced])) / 2
    energies = power[:, 3:] @ (1 / EMPHASIS_GAIN[3:])
    voiced_share = energies[voiced[voiced_hz < _HIGHEST_HZ]].sum() / energies.sum()
    shortfalls = [
        np.percentile(voiced_hz, 35) / _HIGH_HZ,  # a cry, a bark or a crow
        _LIVELY_GLIDE / np.median(glides),  # an engine
        _USUAL_VOICED_SHARE / max(voiced_share, 0.01),  # knocks, ticks or a sneeze
    ]
    return articulation - np.log2(np.maximum(shortfalls, 1)) @ [8, 0.5, 1]


def _harmonic_spacings_hz(power: np.ndarray) -> np.ndarray:
    """From the cepstrum below 4 kHz. Unlike the pitch, it is not doubled when a telephone cuts the lowest harmonic."""
    low = power[:, :129]
    cepstra = np.fft.irfft(np.log(low + 0.003 * low.mean(axis=1, keepdims=True) + 1e-20))
    return 8000 / _LAGS[(cepstra[:, _LAGS] * np.sqrt(_LAGS)).argmax(axis=1)]


def _voicing(pitch_hz: np.ndarray, periodicity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places that end 30 ms of unbroken voicing, and how far the log of the pitch moves in that time."""
    log_pitch, voiced = np.log(pitch_hz), periodicity > VOICED
    joined = voiced[1:] & voiced[:-1] & (np.abs(np.diff(log_pitch)) < 0.06)
    ends = 3 + np.flatnonzero(joined[2:] & joined[1:-1] & joined[:-2])
    return ends, np.abs(log_pitch[ends] - log_pitch[ends - 3])


def _purity(power: np.ndarray) -> float:
    near_peak = np.clip(power.argmax(axis=1), 3, power.shape[1] - 4)[:, None] + np.arange(-3, 4)
    return float(np.median(np.take_along_axis(power, near_peak, axis=1).sum(axis=1) / (power.sum(axis=1) + 1e-20)))


def _articulation(power: np.ndarray) -> float:
    bands = _sampled(power) @ filter_bank(16, 100, 3800)
    shapes = np.log(bands + 0.01 * bands.mean(axis=1, keepdims=True) + 1e-20) @ cosine_basis(16, 7)[:, 1:]
    return float(np.sqrt(shapes.var(axis=0).sum()))


def _sampled(power: np.ndarray) -> np.ndarray:
    return power[:: 1 + len(power) // 2000]
