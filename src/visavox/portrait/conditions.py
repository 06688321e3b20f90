"""Keeping the way a face was pictured out of its score.

Blur, a mask or a studio moves everyone's embedding the same way, so strangers who share it look alike. The usual
shifts are known and taken out. What may remain is judged from the picture, and discounted when two are compared.
"""

from dataclasses import dataclass

import numpy as np

_ROUNDS = 2  # a picture may suffer from two things
_FAITHFUL = 0.87  # an ordinary photo's fidelity
_SHARED_BY_LOSS, _MOST_SHARED = 1.25, 0.5
_STRONG, _SHARED_BY_WEAKNESS = 12.0, 0.015  # an embedding's length falls when SFace finds little to go on
_MOST_DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class Conditions:
    mean: np.ndarray  # (128,) of unit embeddings
    shifts: np.ndarray  # (conditions, 128) the mean move of an embedding in each
    detectors: np.ndarray  # (conditions, 128); with `biases`, each condition's log-odds
    biases: np.ndarray  # (conditions,)
    whitening: np.ndarray  # (128, 128) shrinks the directions that conditions favour
    cue_centres: np.ndarray  # (cues + 1,); from here on, a network with one hidden layer that gives the fidelity
    cue_scales: np.ndarray
    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def direction(self, embeddings: np.ndarray) -> np.ndarray:
        """Unit vectors (..., 128), less the shift that each most likely holds."""
        rest = unit(embeddings) - self.mean
        for _ in range(_ROUNDS):
            log_odds = rest @ self.detectors.T + self.biases
            odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
            rest = rest - odds @ self.shifts / odds.sum(axis=-1, keepdims=True)
        return unit(rest @ self.whitening)

    def fidelity(self, embeddings: np.ndarray, cues: np.ndarray) -> np.ndarray:
        """The cosine, as estimated, between each embedding and that of a good picture of the same moment."""
        inputs = (with_strength(cues, embeddings) - self.cue_centres) / self.cue_scales
        hidden = inputs.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS) @ self.hidden_weights + self.hidden_biases
        return np.clip(np.maximum(hidden, 0) @ self.output_weights + self.output_bias, 0, 1)


def shared_part(embeddings: np.ndarray, fidelity: np.ndarray) -> np.ndarray:
    """The cosine that a stranger might reach just by being pictured in the same way."""
    weakness = np.maximum(_STRONG - np.linalg.norm(embeddings, axis=-1), 0)
    shared = _SHARED_BY_LOSS * np.maximum(_FAITHFUL - fidelity, 0) + _SHARED_BY_WEAKNESS * weakness
    return np.minimum(shared, _MOST_SHARED)


def with_strength(cues: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    return np.concatenate([cues, np.linalg.norm(embeddings, axis=-1, keepdims=True)], axis=-1)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
