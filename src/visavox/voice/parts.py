"""The parts of the default model. Each turns a few seconds of speech into one long vector."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from visavox.core import Model
from visavox.voice.mixture import Mixture
from visavox.voice.network import network_input, pooled_activations
from visavox.voice.packing import Shrunk
from visavox.voice.speech import Speech
from visavox.voice.supervector import View

NETWORK = "network"

Describer = Callable[[Speech, float], np.ndarray]
"""From a piece of speech and a frequency warp to a raw vector."""


def describers(model: Model) -> dict[str, Describer]:
    found: dict[str, Describer] = {
        name: partial(View(**view).supervector, Mixture(**arrays_of(model, f"{name}.background")))
        for name, view in model.settings["views"].items()
    }
    layers = {name: array.astype(np.float32) for name, array in arrays_of(model, f"{NETWORK}.layers").items()}
    found[NETWORK] = lambda speech, warp: pooled_activations(layers, network_input(speech.power, warp))
    return found


def arrays_of(model: Model, prefix: str) -> dict[str, np.ndarray]:
    return {name[len(prefix) + 1 :]: array for name, array in model.arrays.items() if name.startswith(f"{prefix}.")}


class Whitener:
    """Shrinks the directions in which one person's vectors vary most, with the words, the day or the channel."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._mean = arrays["mean"]
        self._nuisance = Shrunk(arrays, "nuisance")  # (directions, length), orthogonal, none longer than 1
        self.length = len(self._mean)

    def __call__(self, vector: np.ndarray) -> np.ndarray:
        centred = vector - self._mean
        return centred - self._nuisance.mixed(self._nuisance.times(centred))


class Cohort:
    """Fixed voices in many channels, held as coordinates along their main directions."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._basis = Shrunk(arrays, "basis")  # (directions, length)
        self._members = Shrunk(arrays, "members")  # (members, directions)

    def cosines(self, unit: np.ndarray) -> np.ndarray:
        return self._members.times(self._basis.times(unit))
