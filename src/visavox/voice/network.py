"""The small residual network, run with NumPy. It is too small to repay the start-up of an inference engine."""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visavox.voice.spectra import filter_bank, log_energies

BANDS = 64
STAGES = 3


def network_input(power: np.ndarray, warp: float = 1) -> np.ndarray:
    """Log mel energies (frames, 64) less their means, which removes any fixed filter."""
    energies = log_energies(power, filter_bank(BANDS, 60, 7600, warp=warp))
    return energies - energies.mean(axis=0)


def pooled_activations(layers: Mapping[str, np.ndarray], energies: np.ndarray) -> np.ndarray:
    """The mean and spread over time of the last stage: (2 x 8 x channels,)."""
    maps = energies[:, :, None]  # (frames, bands, channels)
    for stage in range(STAGES):
        maps = _rectified(_convolved(maps, layers, f"{stage}.shrink", stride=2))
        inner = _rectified(_convolved(maps, layers, f"{stage}.first"))
        maps += _convolved(inner, layers, f"{stage}.second")
        maps = _rectified(maps)
    return np.concatenate([maps.mean(axis=0), np.sqrt(maps.var(axis=0) + np.float32(1e-4))]).ravel()


def _convolved(maps: np.ndarray, layers: Mapping[str, np.ndarray], name: str, stride: int = 1) -> np.ndarray:
    kernel = layers[f"{name}.kernel"]  # (size, size, channels in, channels out), with batch normalisation folded in
    size, edge = len(kernel), len(kernel) // 2
    padded = np.zeros((maps.shape[0] + 2 * edge, maps.shape[1] + 2 * edge, maps.shape[2]), np.float32)
    padded[edge:-edge, edge:-edge] = maps
    patches = sliding_window_view(padded, (size, size, maps.shape[2]))[::stride, ::stride]
    products = patches.reshape(-1, kernel[..., 0].size) @ kernel.reshape(-1, kernel.shape[-1])
    products += layers[f"{name}.bias"]
    return products.reshape(*patches.shape[:2], -1)


def _rectified(maps: np.ndarray) -> np.ndarray:
    return np.maximum(maps, np.zeros_like(maps[0]), out=maps)  # NumPy is far quicker against an array than a scalar
