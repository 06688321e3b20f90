"""Finding the codebooks: the sounds that all people make, as each part hears them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from visavox.training.voice.augment import degraded
from visavox.training.voice.corpus import Session
from visavox.training.voice.excerpts import WARPS
from visavox.voice.codebooks import FrameFeatures, shares_of
from visavox.voice.mixture import fit_mixture, seed_mixture
from visavox.voice.parts import Parts
from visavox.voice.speech import Speech

_MOST_CROPS, _CROP_FRAMES, _FRAMES_KEPT = 3000, 260, 32  # neighbouring frames say much the same
_DEGRADED = 0.3


def sample_frames(features: FrameFeatures, parts: Sequence[str], sessions: Sequence[Session]) -> Parts:
    """(frames, features) for each part. Every session counts alike, whatever its length."""
    random, kept = np.random.default_rng(0), defaultdict(list)
    for number in range(min(_MOST_CROPS, 1 + sum(map(len, sessions)) // _FRAMES_KEPT)):
        session = sessions[number % len(sessions)]
        places = (random.integers(len(session)) + np.arange(_CROP_FRAMES)) % len(session)
        power = degraded(session.power(places), random) if random.random() < _DEGRADED else session.power(places)
        speech = Speech(places, power, session.pitch_hz[places], session.periodicity[places], 0, False)
        frames = features(speech, random.choice(WARPS))
        for part in parts:
            kept[part].append(random.choice(frames[part], _FRAMES_KEPT, replace=False))
    return {part: np.concatenate(crops) for part, crops in kept.items()}


def fit_codebook(frames: np.ndarray, clusters: int, softness: float) -> dict[str, np.ndarray]:
    """A Gaussian mixture gives each feature's spread within a cluster, and k-means in those units gives the centres."""
    mixture = fit_mixture(frames, seed_mixture(frames, clusters), iterations=10)
    scales = (mixture.weights @ mixture.variances) ** -0.5
    scaled, centres = (frames * scales).astype(np.float32), (mixture.means * scales).astype(np.float32)
    for _ in range(8):
        centres = _shared_means(scaled, centres, softness=0.01)
    means = _shared_means(scaled, centres, softness)
    arrays = {"scales": scales, "centres": centres, "means": means, "softness": softness}
    return {name: np.array(array, np.float32) for name, array in arrays.items()}


def _shared_means(scaled: np.ndarray, centres: np.ndarray, softness: float) -> np.ndarray:
    shares = shares_of(scaled, centres, softness)
    return shares @ scaled / shares.sum(axis=1, keepdims=True)
