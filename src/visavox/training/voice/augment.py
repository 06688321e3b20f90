"""Rooms, noise, noise reducers and microphones, imitated on power spectra. That costs far less than on waveforms."""

import numpy as np

from visavox.voice.spectra import BIN_HZ, EMPHASIS_GAIN, FRAMES_PER_S, cosine_basis, filter_bank

_GATES = filter_bank(32, 0, 8000, 2000) + 1e-9
_GATES_TO_BINS = (_GATES / _GATES.sum(axis=1, keepdims=True)).T
_MEL = np.log1p(BIN_HZ / 700) / np.log1p(BIN_HZ[-1] / 700)
_RIPPLES = np.cos(np.pi * np.outer(np.arange(1, 13), _MEL)) / np.sqrt(np.arange(1, 13))[:, None]
_GRAIN = np.random.default_rng(0).exponential(size=(4096, len(BIN_HZ))).astype(np.float32)  # the power of white noise


def degraded(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Power (frames, 257) of at most 40 s, as another day's equipment might hear it."""
    for fault, chance in _CHANCES.items():
        if random.random() < chance:
            power = fault(power, random)
    return power * _response(random, random.uniform(0, 3))


def _response(random: np.random.Generator, spread_db: float) -> np.ndarray:
    return (10 ** (random.normal(0, spread_db, len(_RIPPLES)) @ _RIPPLES / 10)).astype(np.float32)


def _grain(frames: int, random: np.random.Generator) -> np.ndarray:
    start = random.integers(len(_GRAIN) - frames)
    return _GRAIN[start : start + frames]


def _reverberant(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    decay = 10 ** (-6 / (random.uniform(0.15, 0.8) * FRAMES_PER_S))
    lag = np.subtract.outer(np.arange(len(power)), np.arange(len(power)))
    echoes = np.r_[0, (1 - decay) * decay ** np.arange(60), 0].astype(np.float32)[np.clip(lag, 0, 61)]
    tail = (echoes @ power) * (0.3 + 0.7 * _grain(len(power), random)) * np.float32(10 ** random.uniform(-1.1, 0.5))
    comb = 1 + random.uniform(0, 0.3, 3) @ np.cos(2 * np.pi * np.outer(random.uniform(0.001, 0.012, 3), BIN_HZ))
    return (power + tail) * comb.astype(np.float32)


def _noisy(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    colour = _response(random, 3) * (BIN_HZ + 80) ** -random.uniform(0, 2)
    level = (power.mean(axis=0) / EMPHASIS_GAIN)[2:].sum() / colour[2:].sum() * 10 ** (-random.uniform(5, 28) / 10)
    swell = np.exp(cosine_basis(len(power), 8) @ random.normal(0, random.uniform(0, 4), 8))
    return power + _grain(len(power), random) * np.outer(swell, level * colour * EMPHASIS_GAIN).astype(np.float32)


def _subtracted(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A noise reducer that turns each bin down by how much of it is background."""
    noise = np.partition(power[::2], len(power) // 10, axis=0)[len(power) // 10] * random.uniform(1, 6)
    return power * np.maximum(power / (power + noise + 1e-12), random.uniform(0.1, 0.5)) ** 2


def _gated(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One that shuts each band while it is quiet."""
    levels, shut = np.square(power @ _GATES), int(len(power) * random.uniform(0.15, 0.5))
    opening = np.square(levels / (levels + np.partition(levels, shut, axis=0)[shut] + 1e-30))
    return power * (opening @ _GATES_TO_BINS + 10 ** random.uniform(-3, -1))


def _compressed(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return power * (power.mean(axis=1, keepdims=True) + 1e-3) ** random.uniform(-0.35, 0.2)


def _rolled_off(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As by a rumble filter and a lossy codec."""
    return power * _pass_band(random.uniform(50, 220), 4, random.uniform(5000, 9000), 16)


def _band_limited(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return power * _pass_band(random.choice([50, 300]), 8, random.uniform(3300, 3900), 60)


def _pass_band(low_hz: float, low_order: int, high_hz: float, high_order: int) -> np.ndarray:
    gain = 1 / (1 + (low_hz / (BIN_HZ + 1)) ** low_order) / (1 + (BIN_HZ / high_hz) ** high_order)
    return np.maximum(gain, 1e-6).astype(np.float32)


_CHANCES = {
    _reverberant: 0.56,
    _noisy: 0.56,
    _subtracted: 0.2,
    _gated: 0.2,
    _compressed: 0.25,
    _rolled_off: 0.3,
    _band_limited: 0.12,
}
