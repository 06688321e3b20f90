"""What the network learns from: crops of made-up voices, before and after a simulated channel."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visavox.training.voice.augment import degraded
from visavox.training.voice.corpus import Session
from visavox.training.voice.voices import draw_traits, revoiced
from visavox.voice.codebooks import BANDS, STRIDES, network_input
from visavox.voice.spectra import cosine_basis, deltas

_CROPS, _CROP_FRAMES = 64, 128
FRAMES_PER_BATCH = _CROPS * _CROP_FRAMES
_CEPSTRA, _DELTAS = 20, 14
CLEAN_FEATURES = _CEPSTRA + _DELTAS


class Batch(NamedTuple):
    energies: np.ndarray  # (crops, frames, bands) after the channel
    clean: np.ndarray  # (crops, frames / 2, 34) cepstra and deltas before it
    people: np.ndarray  # (crops,)
    traits: np.ndarray  # (crops, 7)


def batches(people: Sequence[Sequence[Session]]) -> Iterator[Batch]:
    random = np.random.default_rng(0)
    owners = np.repeat(np.arange(len(people)), [len(days) for days in people])
    sessions = [session for days in people for session in days]
    odds = np.sqrt([len(session) for session in sessions])  # long sessions count for more, but do not swamp
    while True:
        chosen, traits = random.choice(len(sessions), _CROPS, p=odds / odds.sum()), draw_traits(_CROPS, random)
        crops = [_crop(sessions[index], each, random) for index, each in zip(chosen, traits, strict=True)]
        energies, clean = map(np.stack, zip(*crops, strict=True))
        yield Batch(energies, clean, owners[chosen], traits)


def _crop(session: Session, traits: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two stretches spliced, at a random tempo."""
    frames = np.arange(_CROP_FRAMES) * random.uniform(0.9, 1.1) + random.integers(len(session))
    frames[random.integers(_CROP_FRAMES) :] += random.integers(len(session))
    power, warp = revoiced(session.power(frames.astype(int) % len(session)), traits, random)
    cepstra = network_input(power, warp) @ cosine_basis(BANDS, _CEPSTRA)
    clean = np.hstack([cepstra, deltas(cepstra)[:, :_DELTAS]])
    return network_input(degraded(power, random), warp), clean[:: STRIDES[0][0]]
