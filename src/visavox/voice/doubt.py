"""How little a high score can be trusted.

Strangers who share a room, a microphone, an accent or a script sound alike. One pair of recordings cannot show what
they share, but each shows whether there is much to share: something new to the model, or noise and echo.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from visavox.voice.packing import ByteMatrix


class Doubt:
    SIGNS = 2  # novelty, and the odds of noise or echo

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self._settings = settings
        self._mean = arrays["mean"]
        self._sphering = ByteMatrix(arrays, "sphering")  # gives a training piece a mean square length of 1
        self._fleeting = float(arrays["fleeting"])  # the share of that which averages out over several pieces
        self._degradation = arrays["degradation"]  # logistic weights on the sphered vector, then the offset

    def signs(self, activations: np.ndarray, pieces: float) -> np.ndarray:
        """From the network's activations, averaged over this many pieces: near (1, 0) for clean, familiar speech."""
        sphered = self._sphering.times(activations - self._mean)
        novelty = sphered @ sphered / (1 - self._fleeting + self._fleeting / pieces)
        return np.array([novelty, (1 + np.tanh(np.append(sphered, 1) @ self._degradation / 2)) / 2])

    def discounted(self, scores: np.ndarray, signs: np.ndarray, qualities: np.ndarray) -> np.ndarray:
        """Scores (people,) in the light of each pair's mean signs (2, people) and product of qualities (people,).

        Only what exceeds a knee shrinks, so doubt withholds matches and makes no mismatches. Sound further from the
        training speech than people are, such as a synthesiser's, is all alike, and first loses a fixed amount.
        """
        novelty, degraded = signs
        scores = scores - np.interp(novelty, *self._settings["shift_by_novelty"])
        doubt = np.interp(novelty, *self._settings["by_novelty"]) + self._settings["if_degraded"] * degraded
        # Short pairs may share their few words. Length averages those out, but not the room, so it lifts strangers too.
        doubt *= np.interp(qualities, *self._settings["factor_by_quality"])
        return scores - np.maximum(scores - self._settings["knee"], 0) * doubt / (1 + doubt)
