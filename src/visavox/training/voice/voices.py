"""New voices made from real ones, by moving each formant and the pitch on their own."""

import numpy as np

from visavox.voice.spectra import BIN_HZ, RATE_HZ, warped_hz

TRAITS = 7  # the vocal tract's length, the formants near five frequencies, and the pitch
_LENGTH_SPREAD, _FORMANT_SPREAD, _PITCH_SPREAD = 0.08, 0.03, 0.08  # between voices, in natural logs
_FORMANT_WOBBLE, _PITCH_WOBBLE = 0.006, 0.04  # within one voice
_KNOTS_HZ = (450, 1300, 2500, 4000, 6000)
_QUEFRENCIES = np.arange(34)  # in samples: shorter than any pitch period, so that harmonics stay out of an envelope


def _ripples(hz: np.ndarray) -> np.ndarray:
    return np.cos(np.outer(2 * np.pi * _QUEFRENCIES / RATE_HZ, hz).astype(np.float32))


_RIPPLES = _ripples(BIN_HZ)
_ENVELOPE = (np.linalg.pinv(_RIPPLES) * np.minimum(_QUEFRENCIES[::-1] + 1, 10) / 10).astype(np.float32)


def draw_traits(count: int, random: np.random.Generator) -> np.ndarray:
    """(count, 7), each with a spread of 1."""
    lengths = random.uniform(-(3**0.5), 3**0.5, count)
    return np.column_stack([lengths, random.normal(size=(count, TRAITS - 1))]).astype(np.float32)


def revoiced(power: np.ndarray, traits: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """Power (frames, 257) and the warp to hear it with. The warp moves everything; the power has its formants moved."""
    length, *formants, pitch = traits
    shared = _LENGTH_SPREAD * length
    pitch_shift = np.clip(random.normal(shared + _PITCH_SPREAD * pitch, _PITCH_WOBBLE), -0.26, 0.26)
    warp = round(float(np.exp(pitch_shift)), 2)  # so that few filter banks are built
    heard_hz = warped_hz(warp)
    shifts = random.normal(shared, _FORMANT_WOBBLE) + _FORMANT_SPREAD * np.interp(heard_hz, _KNOTS_HZ, formants)
    source_hz = heard_hz * np.exp(-shifts * np.interp(heard_hz, [6000, 8000], [1, 0]))
    envelopes = np.log(power + np.float32(1e-6)) @ _ENVELOPE
    return power * np.exp(envelopes @ (_ripples(np.minimum(source_hz, BIN_HZ[-1])) - _RIPPLES)), warp
