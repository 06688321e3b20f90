"""The pitch of each frame, and how periodic the frame is."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visavox.voice.spectra import BLOCK_FRAMES, FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ, magnitudes

VOICED = 0.17  # the periodicity of noise stays below about 0.15
_DECIMATION = 4  # the harmonics below 2 kHz are enough
_TAPS = (np.sinc(np.arange(-15.5, 16) / 4.6) * np.hanning(34)[1:-1]).astype(np.float32)
_WINDOW = np.hanning(200).astype(np.float32)  # 50 ms holds three periods of the deepest voice
_FFT_SAMPLES = 256
_CANDIDATES_HZ = np.geomspace(55, 520, 157)  # a quarter of a semitone apart


def _combs() -> np.ndarray:
    """Unit-length combs (bins, candidates), with a tooth at each harmonic and a trough between.

    Each sums to nothing locally, so a smooth spectrum excites none. Teeth shrink with frequency, so that half the
    pitch, whose teeth also meet every harmonic, scores less.
    """
    bin_hz = np.fft.rfftfreq(_FFT_SAMPLES, _DECIMATION / RATE_HZ)[:, None]
    harmonic = bin_hz / _CANDIDATES_HZ
    combs = np.cos(2 * np.pi * harmonic) * np.where(harmonic < 0.75, 0.5, 1) * (harmonic > 0.25)
    combs *= np.cos(np.pi / 2 * bin_hz / bin_hz[-1]) / np.sqrt(np.maximum(harmonic, 1))
    return (combs / np.linalg.norm(combs, axis=0)).astype(np.float32)


_COMBS = _combs()


def track_pitch(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pitch in hertz and periodicity (0 to 1), each (frames,), for the frames of `power_spectra`."""
    count = 1 + (len(samples) - FRAME_SAMPLES) // HOP_SAMPLES
    margin = (len(_WINDOW) * _DECIMATION + len(_TAPS) - FRAME_SAMPLES) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % _DECIMATION))
    low = sum(np.correlate(padded[phase::_DECIMATION], _TAPS[phase::_DECIMATION]) for phase in range(_DECIMATION))
    frames = sliding_window_view(low, len(_WINDOW))[:: HOP_SAMPLES // _DECIMATION][:count]
    blocks = [_best_comb(frames[start : start + BLOCK_FRAMES]) for start in range(0, count, BLOCK_FRAMES)]
    pitch_hz, periodicity = np.concatenate(blocks, axis=1, dtype=np.float32)
    return pitch_hz, periodicity


def _best_comb(frames: np.ndarray) -> np.ndarray:
    loudness = np.sqrt(magnitudes(frames - frames.mean(axis=1, keepdims=True), _WINDOW, _FFT_SAMPLES))
    fit = loudness @ _COMBS / (np.linalg.norm(loudness, axis=1, keepdims=True) + np.float32(1e-12))
    best = fit[:, 1:-1].argmax(axis=1) + 1
    below, peak, above = (fit[np.arange(len(fit)), best + step] for step in (-1, 0, 1))
    vertex = best + np.clip((above - below) / np.maximum(2 * (2 * peak - below - above), 1e-9), -0.5, 0.5)
    return np.stack([np.interp(vertex, np.arange(len(_CANDIDATES_HZ)), _CANDIDATES_HZ), np.maximum(peak, 0)])
