"""Gaussian mixtures with diagonal covariances, fitted by EM. Equation numbers are the face-and-voice paper's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_BLOCK_VALUES = 1 << 17  # densities worked on at a time, so that they stay in the cache
_LEAST_LOG_RATIO = np.float32(-40)  # smaller terms add nothing, and as subnormal numbers they are slow


@dataclass(frozen=True, eq=False)
class Mixture:
    """Eq. 4."""

    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, features)
    variances: np.ndarray  # (components, features)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """The log of each term of Eq. 2, a quadratic by Eq. 3, as weights (components, 1 + 2 features) on `powers`."""
        means, variances = self.means.astype(np.float64), self.variances.astype(np.float64)
        constant = np.log(self.weights) - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
        return np.column_stack([constant, means / variances, -0.5 / variances]).astype(np.float32)

    def moments(self, frame_powers: np.ndarray) -> tuple[np.ndarray, float]:
        """The E step: each component's share (components, 1 + 2 features) of `powers`, and the mean log-likelihood."""
        moments, total = np.zeros(self.coefficients.shape), 0.0
        step = max(1, _BLOCK_VALUES // len(self.weights))
        for start in range(0, len(frame_powers), step):
            block = frame_powers[start : start + step]
            terms = self.coefficients @ block.T
            sums, log_densities = exponentiate(terms)
            terms /= sums
            moments += terms @ block
            total += float(log_densities.sum(dtype=np.float64))
        return moments, total / len(frame_powers)


class MixtureSet:
    """Mixtures of one size, stacked so that one matrix product scores many of them."""

    def __init__(self, mixtures: Sequence[Mixture]) -> None:
        self._coefficients = np.stack([mixture.coefficients for mixture in mixtures])

    def score(self, frames: np.ndarray) -> np.ndarray:
        """The log of Eq. 5 for each mixture (mixtures,), divided by the number of frames."""
        count, components, width = self._coefficients.shape
        totals = np.zeros(count)
        for start in range(0, len(frames), 512):
            block = np.ascontiguousarray(powers(frames[start : start + 512]).T)
            step = max(1, _BLOCK_VALUES // (components * block.shape[1]))
            for first in range(0, count, step):
                terms = self._coefficients[first : first + step].reshape(-1, width) @ block
                _, log_densities = exponentiate(terms.reshape(-1, components, block.shape[1]))
                totals[first : first + step] += log_densities.sum(axis=-1, dtype=np.float64)
        return totals / len(frames)


def powers(frames: np.ndarray) -> np.ndarray:
    """1, x and x squared for each frame: (frames, 1 + 2 features)."""
    return np.concatenate([np.ones((len(frames), 1)), frames, frames**2], axis=1, dtype=np.float32)


def fit_mixture(frames: np.ndarray, start: Mixture, iterations: int = 100, tolerance: float = 1e-3) -> Mixture:
    """EM, until the mean log-likelihood gains less than the tolerance. Variances stop at 1% of the data's."""
    frame_powers, floor = powers(frames), _variance_floor(frames)
    mixture, previous = start, -np.inf
    for _ in range(iterations):
        moments, likelihood = mixture.moments(frame_powers)
        counts = moments[:, 0] + 1e-10
        means, squares = np.split(moments[:, 1:] / counts[:, None], 2, axis=1)
        mixture = Mixture(counts / counts.sum(), means, np.maximum(squares - means**2, floor))
        if abs(likelihood - previous) < tolerance:
            break
        previous = likelihood
    return mixture


def seed_mixture(frames: np.ndarray, components: int) -> Mixture:
    """A start for EM that needs no random numbers: broad components on frames evenly spaced in time."""
    means = frames[np.linspace(0, len(frames) - 1, components).astype(int)]
    variances = np.tile(100 * _variance_floor(frames), (components, 1))
    return Mixture(np.full(components, 1 / components), means, variances)


def _variance_floor(frames: np.ndarray) -> np.ndarray:
    return 0.01 * frames.var(axis=0) + 1e-8


def exponentiate(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn log terms (..., components, frames) into ratios to each frame's largest; give their sums and log Eq. 2."""
    largest = terms.max(axis=-2, keepdims=True)
    terms -= largest
    np.exp(np.maximum(terms, np.full(terms.shape[-1], _LEAST_LOG_RATIO), out=terms), out=terms)
    sums = terms.sum(axis=-2)
    return sums, np.log(sums) + largest[..., 0, :]
