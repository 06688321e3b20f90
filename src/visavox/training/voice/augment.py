"""Rooms, microphones, noise and narrow bands, imitated on power spectra. That costs far less than on waveforms."""

import numpy as np

from visavox.voice.spectra import BIN_HZ, EMPHASIS_GAIN, FRAMES_PER_S, cosine_basis

WARPS = (1.0, 0.93, 1.07, 0.87, 1.14)  # each makes a new person of a real one
_MEL = np.log1p(BIN_HZ / 700) / np.log1p(BIN_HZ[-1] / 700)
_RIPPLES = np.cos(np.pi * np.outer(np.arange(1, 13), _MEL)) / np.sqrt(np.arange(1, 13))[:, None]
_GRAIN = np.random.default_rng(0).exponential(size=(4096, len(BIN_HZ))).astype(np.float32)  # the power of white noise


def degraded(power: np.ndarray, random: np.random.Generator, strength: float = 1) -> np.ndarray:
    """Power (frames, 257) of at most 40 s, as another day's equipment might hear it. Strength scales the odds."""
    if random.random() < 0.42 * strength:
        power = _reverberant(power, random)
    if random.random() < 0.4 * strength:
        power = _noisy(power, random)
    return power * _response(random, random.uniform(0, 3) * strength)


def band_limited(power: np.ndarray, random: np.random.Generator) -> np.ndarray:
    low_hz, high_hz = random.choice([50, 300]), random.uniform(3300, 3900)
    gain = 1 / (1 + (low_hz / (BIN_HZ + 1)) ** 8) / (1 + (BIN_HZ / high_hz) ** 60)
    return power * np.maximum(gain, 1e-6).astype(np.float32)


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
