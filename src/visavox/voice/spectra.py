"""Short-time spectra, filter banks and cepstra, framed as Kaldi frames them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE_HZ = 16_000
FRAMES_PER_S = 100
FRAME_SAMPLES, HOP_SAMPLES, FFT_SAMPLES = 400, 160, 512
BIN_HZ = np.fft.rfftfreq(FFT_SAMPLES, 1 / RATE_HZ)
BLOCK_FRAMES = 512  # a block's work arrays stay in the cache

_PRE_EMPHASIS = 0.97
_WINDOWS = {"hamming": np.hamming(FRAME_SAMPLES).astype("f"), "povey": (np.hanning(FRAME_SAMPLES) ** 0.85).astype("f")}
EMPHASIS_GAIN = (np.abs(1 - _PRE_EMPHASIS * np.exp(-2j * np.pi * BIN_HZ / RATE_HZ)) ** 2).astype(np.float32)


def power_spectra(samples: np.ndarray, window: str = "hamming") -> np.ndarray:
    """Pre-emphasised power (frames, 257) of 25 ms frames every 10 ms."""
    frames = sliding_window_view(samples, FRAME_SAMPLES)[::HOP_SAMPLES]
    power = np.empty((len(frames), len(BIN_HZ)), np.float32)
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = frames[start : start + BLOCK_FRAMES]
        block = block - block.mean(axis=1, keepdims=True)
        block[:, 1:] -= _PRE_EMPHASIS * block[:, :-1]
        block[:, 0] *= 1 - _PRE_EMPHASIS
        power[start : start + BLOCK_FRAMES] = magnitudes(block, _WINDOWS[window], FFT_SAMPLES) ** 2
    return power


def magnitudes(frames: np.ndarray, window: np.ndarray, length: int) -> np.ndarray:
    """The size of each bin of each windowed frame's FFT of this length."""
    padded = np.zeros((len(frames), length), np.float32)
    np.multiply(frames, length * window, out=padded[:, : len(window)])
    return np.abs(np.fft.rfft(padded, norm="forward"))  # with this norm NumPy takes half as long over float32


@cache
def filter_bank(bands: int, low_hz: float, high_hz: float, knee_hz: float = 700, warp: float = 1) -> np.ndarray:
    """Triangles (257, bands), even in frequency below the knee and in its logarithm above; 700 Hz is the mel scale.

    With a warp the bank hears the voice as if pitch and formants were that many times higher.
    """
    edges, step = np.linspace(np.log1p(low_hz / knee_hz), np.log1p(high_hz / knee_hz), bands + 2, retstep=True)
    distance = np.abs(np.log1p(warped_hz(warp) / knee_hz)[:, None] - edges[1:-1]) / step
    return np.maximum(1 - distance, 0).astype(np.float32)


def warped_hz(warp: float) -> np.ndarray:
    """Where each bin (257,) is heard: that many times higher up to 6 kHz, with the last bin held in place."""
    return np.interp(BIN_HZ, [0, 6000, BIN_HZ[-1]], [0, 6000 * warp, BIN_HZ[-1]])


@cache
def cosine_basis(bands: int, count: int) -> np.ndarray:
    """The first columns (bands, count) of the orthonormal DCT-II, which turns log energies into cepstra."""
    basis = np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(count)) / bands)
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def log_energies(power: np.ndarray, bank: np.ndarray, floor: float = 1e-4, denoised: bool = False) -> np.ndarray:
    """Log band energies (frames, bands) relative to their mean. The floor hides faint noise, as of a codec.

    Denoising subtracts the level that each band passes in 95% of the frames, but takes no frame down by over 10 dB.
    """
    energies = power @ bank
    if denoised:
        quiet = len(energies) // 20
        energies = np.maximum(energies - np.partition(energies, quiet, axis=0)[quiet], energies / 10)
    return np.log(energies / (energies.mean() + np.float32(1e-20)) + np.float32(floor))


def deltas(features: np.ndarray) -> np.ndarray:
    """Each feature's least-squares slope over five frames."""
    padded = features[np.clip(np.arange(-2, len(features) + 2), 0, len(features) - 1)]
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
