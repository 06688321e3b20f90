"""Linear discriminant analysis of shape coefficients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg


class Scatter(NamedTuple):
    centre: np.ndarray  # (modes,)
    between: np.ndarray  # (modes, modes) the covariance of people
    within: np.ndarray  # (modes, modes) the covariance of one person's scans

    @classmethod
    def of(cls, people: Sequence[np.ndarray]) -> "Scatter":
        """From each person's coefficients (scans, modes). Someone needs two scans."""
        means, counts = np.array([own.mean(axis=0) for own in people]), np.array([len(own) for own in people])
        changes = np.concatenate(people) - means.repeat(counts, axis=0)
        within = changes.T @ changes / (counts - 1).sum()
        return cls(means.mean(axis=0), np.cov(means.T) - within * np.mean(1 / counts), within)

    def towards(self, other: "Scatter", share: float, centre_share: float) -> "Scatter":
        shares = (centre_share, share, share)
        return Scatter(*(mine + part * (theirs - mine) for mine, theirs, part in zip(self, other, shares, strict=True)))


def projection(scatter: Scatter, used: np.ndarray, length: int, ridge: float) -> np.ndarray:
    """The directions (modes, length), among the `used` modes, in which people differ most and their scans least.

    `ridge` allows for changes that the training scans lack, and so keeps any one direction from being trusted too far.
    """
    block = np.ix_(used, used)
    ratios, directions = scipy.linalg.eigh(scatter.between[block], scatter.within[block] + ridge * np.eye(used.sum()))
    ratios, directions = np.maximum(ratios[::-1][:length], 0), directions[:, ::-1][:, :length]
    matrix = np.zeros((len(used), length), np.float32)
    matrix[used] = directions * np.sqrt(ratios / (1 + ratios))  # a direction that is mostly noise fades
    return matrix
