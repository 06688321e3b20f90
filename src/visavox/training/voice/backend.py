"""The linear half of the model: background mixtures, nuisance directions and the cohort."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from visavox.scoring.logistic import fit_logistic
from visavox.training.voice.augment import WARPS, degraded
from visavox.training.voice.corpus import Session
from visavox.training.voice.excerpts import Excerpt
from visavox.voice.mixture import fit_mixture, seed_mixture
from visavox.voice.packing import shrunk
from visavox.voice.parts import NETWORK, Whitener
from visavox.voice.speech import Speech
from visavox.voice.supervector import View

_BACKGROUND_FRAMES = 120_000
_CROP_FRAMES, _FRAME_STRIDE = 260, 8  # neighbouring frames say much the same
_MOST_MEMBERS = 2400


def fit_background(view: View, components: int, sessions: Sequence[Session]) -> dict[str, np.ndarray]:
    """Every session counts alike, whatever its length."""
    random = np.random.default_rng(0)
    wanted = min(_BACKGROUND_FRAMES, sum(map(len, sessions)))
    crops = []
    for number in range(1 + wanted * _FRAME_STRIDE // _CROP_FRAMES):
        session = sessions[number % len(sessions)]
        frames = (random.integers(len(session)) + np.arange(_CROP_FRAMES)) % len(session)
        power = degraded(session.power(frames), random, strength=0.3)
        speech = Speech(frames, power, session.pitch_hz[frames], session.periodicity[frames], 0, False)
        crops.append(view.features(speech, random.choice(WARPS[:3]))[::_FRAME_STRIDE])
    features = np.concatenate(crops)
    mixture = fit_mixture(features, seed_mixture(features, components), iterations=20)
    return {name: array.astype(np.float32) for name, array in asdict(mixture).items()}


def fit_whitener(part: str, excerpts: Sequence[Excerpt], directions: int) -> dict[str, np.ndarray]:
    """Bring the strongest directions of variation within a voice down to the level of the weakest of them."""
    vectors = np.concatenate([each.vectors[part] for each in excerpts])
    numbers = {voice: number for number, voice in enumerate(dict.fromkeys(each.voice for each in excerpts))}
    voices = np.repeat([numbers[each.voice] for each in excerpts], [len(each.vectors[part]) for each in excerpts])
    centres = np.stack([vectors[voices == voice].mean(axis=0) for voice in numbers.values()])
    vectors -= centres[voices]
    basis, variances = _principal_directions(vectors, min(directions, (len(vectors) - len(centres)) // 4))
    nuisance = basis * np.sqrt(1 - np.sqrt(variances[-1] / variances))[:, None]
    return {"mean": centres.mean(axis=0), **shrunk("nuisance", nuisance)}


def fit_doubt(excerpts: Sequence[Excerpt], directions: int) -> dict[str, np.ndarray]:
    vectors = np.concatenate([each.vectors[NETWORK] for each in excerpts])
    mean = vectors.mean(axis=0)
    basis, variances = _principal_directions(vectors - mean, min(directions, len(vectors) // 4))
    sphering = basis / np.sqrt(len(basis) * variances)[:, None]
    sphered = [(each.vectors[NETWORK] - mean) @ sphering.T for each in excerpts]
    fleeting = np.mean([pieces.var(axis=0, ddof=1).sum() for pieces in sphered if len(pieces) > 1] or 0.5)
    features = np.array([[*pieces.mean(axis=0), 1] for pieces in sphered])
    degraded, free = np.array([each.degraded for each in excerpts]), np.zeros(features.shape[1], bool)
    degradation = fit_logistic(features, degraded, free, np.eye(len(free)) / (10 * len(excerpts)))
    arrays = {"mean": mean, "fleeting": min(fleeting, 0.9), "degradation": degradation}
    return {name: np.array(array, np.float32) for name, array in arrays.items()} | shrunk("sphering", sphering)


def cohort_of(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    return [excerpts[index] for index in np.random.default_rng(0).permutation(len(excerpts))[:_MOST_MEMBERS]]


def fit_cohort(part: str, members: Sequence[Excerpt], whiten: Whitener, directions: int) -> dict[str, np.ndarray]:
    vectors = np.stack([whiten(each.vectors[part].mean(axis=0)) for each in members])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    basis, _ = _principal_directions(vectors, min(directions, len(vectors) // 2))
    return {**shrunk("basis", basis), **shrunk("members", vectors @ basis.T)}


def _principal_directions(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows (count, length) and their variances, largest first, by subspace iteration."""
    subspace = np.random.default_rng(0).standard_normal((vectors.shape[1], count + 30), np.float32)
    for _ in range(3):
        subspace, _ = np.linalg.qr(vectors.T @ (vectors @ subspace))
    coordinates = vectors @ subspace
    variances, rotation = np.linalg.eigh(coordinates.T @ coordinates / len(vectors))
    return (subspace @ rotation).T[::-1][:count], np.maximum(variances[::-1][:count], 1e-12)
