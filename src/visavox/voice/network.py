"""The small residual network, run with NumPy. It is too small to repay the start-up of an inference engine."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Stride = tuple[int, int]  # over frames, and over bands


def residual_stages(layers: Mapping[str, np.ndarray], energies: np.ndarray, strides: Sequence[Stride]) -> np.ndarray:
    """From log energies (frames, bands) to the last stage's activations (fewer frames, fewer bands x channels)."""
    maps = energies[:, :, None]
    for stage, stride in enumerate(strides):
        maps = _rectified(_convolved(maps, layers, f"{stage}.shrink", stride))
        inner = _rectified(_convolved(maps, layers, f"{stage}.first"))
        maps += _convolved(inner, layers, f"{stage}.second")
        maps = _rectified(maps)
    return maps.reshape(len(maps), -1)


def pooled(activations: np.ndarray) -> np.ndarray:
    """Their mean and spread over time."""
    return np.concatenate([activations.mean(axis=0), np.sqrt(activations.var(axis=0) + np.float32(1e-4))])


def _convolved(maps: np.ndarray, layers: Mapping[str, np.ndarray], name: str, stride: Stride = (1, 1)) -> np.ndarray:
    kernel = layers[f"{name}.kernel"]  # (size, size, channels in, channels out), with batch normalisation folded in
    size, edge = len(kernel), len(kernel) // 2
    padded = np.zeros((maps.shape[0] + 2 * edge, maps.shape[1] + 2 * edge, maps.shape[2]), np.float32)
    padded[edge:-edge, edge:-edge] = maps
    patches = sliding_window_view(padded, (size, size, maps.shape[2]))[:: stride[0], :: stride[1]]
    products = patches.reshape(-1, kernel[..., 0].size) @ kernel.reshape(-1, kernel.shape[-1])
    products += layers[f"{name}.bias"]
    return products.reshape(*patches.shape[:2], -1)


def _rectified(maps: np.ndarray) -> np.ndarray:
    return np.maximum(maps, np.zeros_like(maps[0]), out=maps)  # NumPy is far quicker against an array than a scalar
