"""The paper's statistics of lip motion: the prior (Eq. 7), and text against speaker (Table I)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.special import expit

_GROUPS = 7


def landmark_variances(sequences: np.ndarray) -> np.ndarray:
    """Each landmark's variance about its own mean in each clip: (clips, frames, 200, axes) to (clips, 200), mm^2."""
    return np.array([clip.var(axis=0).sum(axis=1) for clip in sequences])


def prior(fluctuation: np.ndarray) -> np.ndarray:
    """Eq. 7 with alpha = 1 and b = 0, on the standardised mean variance (200,)."""
    return expit((fluctuation - fluctuation.mean()) / (fluctuation.std() or 1.0))


@dataclass(frozen=True)
class GroupSpreads:
    """One half of Table I."""

    labels: list[str]  # such as "1-20"
    deviations: list[float]  # D: each group's standard deviation, less the mean of them all
    std: float


def by_sentence(motion: np.ndarray, sentences: np.ndarray) -> GroupSpreads:
    """Equal groups and no remainder, as the paper uses 140 of its 146 sentences. `motion` is (clips,)."""
    count = int(sentences.max()) + 1
    size = max(1, count // _GROUPS)
    return _grouped(motion, sentences, size, min(count, size * _GROUPS))


def by_speaker(motion: np.ndarray, speakers: np.ndarray) -> GroupSpreads:
    """The last group may be short, as in the paper."""
    count = int(speakers.max()) + 1
    return _grouped(motion, speakers, math.ceil(count / _GROUPS), count)


def _grouped(motion: np.ndarray, numbers: np.ndarray, size: int, count: int) -> GroupSpreads:
    spans = [(first, min(first + size, count)) for first in range(0, count, size)]
    spreads = np.array([motion[(first <= numbers) & (numbers < end)].std(dtype=float) for first, end in spans])
    labels = [f"{first + 1}-{end}" for first, end in spans]
    return GroupSpreads(labels, (spreads - spreads.mean()).tolist(), float(spreads.std(ddof=1)))


def variance_share(values: np.ndarray, groups: np.ndarray) -> float:
    """The share of the variance of values (clips, ...) that lies between groups (clips,): one factor of Eq. 1."""
    centred = (values - values.mean(axis=0, dtype=float).astype(values.dtype)).reshape(len(values), -1)
    members = coo_array((np.ones(len(groups), values.dtype), (groups, np.arange(len(groups)))))
    between = ((members @ centred) ** 2).sum(axis=1, dtype=float) @ (1 / np.maximum(1, np.bincount(groups)))
    return float(between / (np.einsum("cv,cv->c", centred, centred).sum(dtype=float) or 1.0))
