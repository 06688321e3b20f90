"""A voice is several long vectors, its parts. Each is whitened, and compared with a cohort, on its own."""

from collections.abc import Iterable, Mapping
from typing import Protocol

import numpy as np

from visavox.core import Model
from visavox.voice.packing import ByteMatrix
from visavox.voice.speech import Speech

Parts = dict[str, np.ndarray]


class FrontEnd(Protocol):
    """From speech to the raw parts. Each kind of model has its own, whose constants never change."""

    ambience: str  # names the part that shows the room and the noise

    def one_speaker(self, speech: Speech) -> Speech:
        """Without any brief second voice, or `UnusableCaptureError` if there is more of one."""

    def sums(self, piece: Speech) -> Parts:
        """What a few seconds of speech add to each part."""

    def vectors(self, sums: Parts, pieces: int) -> Parts:
        """The parts, from the total `sums` of this many pieces."""


def total(sums: Iterable[Parts]) -> Parts:
    totals: Parts = {}
    for each in sums:
        totals = {name: totals.get(name, 0) + array for name, array in each.items()}
    return totals


def arrays_of(model: Model, prefix: str) -> dict[str, np.ndarray]:
    return {name[len(prefix) + 1 :]: array for name, array in model.arrays.items() if name.startswith(f"{prefix}.")}


class Whitener:
    """Shrinks the directions in which one person's vectors vary most, with the words, the day or the channel."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._mean = arrays["mean"]
        self._nuisance = ByteMatrix(arrays, "nuisance")  # (directions, length), orthogonal, none longer than 1
        self.length = len(self._mean)

    def __call__(self, vector: np.ndarray) -> np.ndarray:
        centred = vector - self._mean
        return centred - self._nuisance.mixed(self._nuisance.times(centred))


class Cohort:
    """Fixed voices in many channels, held as coordinates along their main directions."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._basis = ByteMatrix(arrays, "basis")  # (directions, length)
        self._members = ByteMatrix(arrays, "members")  # (members, directions)

    def cosines(self, unit: np.ndarray) -> np.ndarray:
        return self._members.times(self._basis.times(unit))
