"""The rhythm of syllables, as a mouth shows it and as a sound does, on one clock."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visavox.media.audio import RATE as SOUND_RATE

RATE = 50  # steps a second
_HOP = SOUND_RATE // RATE
_BAND_EDGES = (np.geomspace(500, 6400, 9) - 400).astype(int) // 25  # 100 Hz to 6 kHz, in bins of 25 Hz
_FLOOR = 0.01  # of a band's loud level; hides the background
_LAGS = (-4, -2, 0, 2, 4)
_SLOW_S = 0.1  # slower changes go, as every sentence starts and ends much alike
_LEVELLING_S = 0.16

# Of MediaPipe's landmarks: those that speech does not move, outer eye corners first; and the ends of each measure.
_RIGID = [33, 263, 133, 362, 168, 6, 1, 10, 151, 234, 454]
_ENDS = [([82, 13, 312], [87, 14, 317]), ([0], [17]), ([61], [291]), ([2], [152]), ([2], [0])]
_EYE_SPAN_MM = 90


def mouth_measures(points: np.ndarray) -> np.ndarray:
    """The mouth's opening, height and width, the jaw's drop and the upper lip's: (frames, 5) in mm.

    `points` is (frames, 478, 2). An affine map lays each frame on one, which undoes any move of a flat photograph.
    """
    rigid = points[len(points) // 2, _RIGID]
    rigid = (rigid - rigid.mean(axis=0)) * _EYE_SPAN_MM / np.linalg.norm(rigid[0] - rigid[1])
    maps = np.linalg.pinv(points[:, _RIGID] - points[:, _RIGID].mean(axis=1, keepdims=True)) @ rigid
    spans = np.stack([points[:, start].mean(axis=1) - points[:, end].mean(axis=1) for start, end in _ENDS], axis=1)
    return np.linalg.norm(spans @ maps, axis=2)


def resampled(measures: np.ndarray, times: np.ndarray, steps: int) -> np.ndarray:
    return np.column_stack([np.interp(np.arange(steps) / RATE, times, column) for column in measures.T])


def band_energies(samples: np.ndarray) -> np.ndarray:
    """(steps, 8)."""
    frames = sliding_window_view(np.pad(samples, _HOP), 2 * _HOP)[::_HOP] * np.hanning(2 * _HOP).astype(np.float32)
    return np.add.reduceat(np.abs(np.fft.rfft(frames)) ** 2, _BAND_EDGES, axis=1)[:, :-1]


def mouth_rhythm(measures: np.ndarray) -> np.ndarray:
    return _levelled(measures - _smoothed(measures, _SLOW_S), 0.1)


def sound_rhythm(energies: np.ndarray) -> np.ndarray:
    """(steps, 40): each band a little earlier and later too, as lips lead and trail what is heard."""
    levels = np.log(energies + _FLOOR * np.quantile(energies, 0.9, axis=0) + 1e-12)
    changes = _levelled(_smoothed(levels, 1 / RATE) - _smoothed(levels, _SLOW_S), 0.3)
    return np.hstack([np.roll(changes, lag, axis=0) for lag in _LAGS])


def _levelled(changes: np.ndarray, floor: float) -> np.ndarray:
    """So that one smile or one bang does not outweigh the syllables."""
    power = np.mean(changes**2, axis=1, keepdims=True)
    return changes / np.sqrt(_smoothed(power, _LEVELLING_S) + floor * power.mean() + 1e-12)


def _smoothed(columns: np.ndarray, deviation_s: float) -> np.ndarray:
    reach = round(4 * deviation_s * RATE)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (deviation_s * RATE)) ** 2)
    padded = np.pad(columns, ((reach, reach), (0, 0)), "symmetric")
    return sliding_window_view(padded, len(bell), axis=0) @ (bell / bell.sum())
