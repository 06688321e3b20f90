"""Invented people's lip tracks, for the demo and the tests."""

from functools import cache

import numpy as np

from visavox.core import LipTrack
from visavox.core.model import SHIPPED
from visavox.lips.sequence import FRAME_RATE, resample

_STREAM = 0x11B5  # keeps these random numbers apart from the other modalities'
_SOUND_S = 0.15
_SENSOR_NOISE_MM = 0.3


def track(person: int, take: int = 0) -> LipTrack:
    """One sentence. A person keeps a lip shape, a pace and a way of forming each sound; words and pose change."""
    rest, shapes, gestures, sounds = _mouth()
    own, chance = np.random.default_rng([_STREAM, person]), np.random.default_rng([_STREAM, person, take + 1])
    shape = own.standard_normal(len(shapes))
    shape *= np.sqrt(len(shapes)) / np.linalg.norm(shape)  # nobody is so average as to resemble everyone
    habits, pace = sounds * own.lognormal(0, 0.25, sounds.shape), own.lognormal(0, 0.1)
    spoken = habits[chance.permutation(2 * len(sounds)) % len(sounds)]
    activity = _articulated(spoken * chance.lognormal(0, 0.08, spoken.shape), pace)
    lips = (
        rest + np.tensordot(shape + chance.normal(0, 0.2, len(shape)), shapes, 1) + np.tensordot(activity, gestures, 1)
    )
    seen = lips @ _turn(chance.uniform(-0.2, 0.2, 3)) + [0, 0, -600] + chance.normal(0, _SENSOR_NOISE_MM, lips.shape)
    return LipTrack(seen.astype(np.float32), np.arange(len(seen)) / FRAME_RATE, "simulated")


@cache
def _mouth() -> tuple[np.ndarray, ...]:
    """The lattice at rest (200, 3), its shape modes and gestures (any, 200, 3), and each sound's mix of gestures."""
    with np.load(SHIPPED / "lips_demo.npz") as arrays:
        return tuple(arrays[name].astype(np.float32) for name in ("rest", "shapes", "gestures", "sounds"))


def _articulated(spoken: np.ndarray, pace: float) -> np.ndarray:
    """Gestures over time (frames, gestures): from rest, easing into each sound in turn, and back to rest."""
    targets = np.pad(spoken, [(2, 2), (0, 0)])
    position = np.arange(0, len(targets) - 1, 1 / (_SOUND_S * pace * FRAME_RATE))
    eased = position - 0.6 * np.sin(2 * np.pi * position) / (2 * np.pi)
    return resample(targets[..., None], np.arange(len(targets)), eased)[..., 0]


def _turn(tangents: np.ndarray) -> np.ndarray:
    """A rotation, by Cayley's formula."""
    skew = np.cross(np.eye(3), tangents / 2)
    return np.linalg.solve(np.eye(3) - skew, np.eye(3) + skew)
