"""The linear half of the model: nuisance directions, the signs of doubt and the cohort."""

from collections.abc import Sequence

import numpy as np

from visavox.scoring.logistic import fit_logistic
from visavox.training.voice.excerpts import Excerpt
from visavox.voice.codebooks import AMBIENCE
from visavox.voice.packing import in_bytes
from visavox.voice.parts import Whitener

_MOST_MEMBERS = 2400


def fit_whitener(part: str, excerpts: Sequence[Excerpt], directions: int) -> dict[str, np.ndarray]:
    """Bring the strongest directions of variation within a voice down to the level of the weakest of them."""
    vectors = np.concatenate([each.pieces[part] for each in excerpts])
    numbers = {voice: number for number, voice in enumerate(dict.fromkeys(each.voice for each in excerpts))}
    voices = np.repeat([numbers[each.voice] for each in excerpts], [len(each.pieces[part]) for each in excerpts])
    centres = np.stack([vectors[voices == voice].mean(axis=0) for voice in numbers.values()])
    vectors -= centres[voices]
    basis, variances = _principal_directions(vectors, min(directions, (len(vectors) - len(centres)) // 4))
    nuisance = basis * np.sqrt(1 - np.sqrt(variances[-1] / variances))[:, None]
    return {"mean": centres.mean(axis=0), **in_bytes("nuisance", nuisance)}


def fit_doubt(excerpts: Sequence[Excerpt], directions: int) -> dict[str, np.ndarray]:
    vectors = np.concatenate([each.pieces[AMBIENCE] for each in excerpts])
    mean = vectors.mean(axis=0)
    basis, variances = _principal_directions(vectors - mean, min(directions, len(vectors) // 4))
    sphering = basis / np.sqrt(len(basis) * variances)[:, None]
    sphered = [(each.pieces[AMBIENCE] - mean) @ sphering.T for each in excerpts]
    fleeting = np.mean([pieces.var(axis=0, ddof=1).sum() for pieces in sphered if len(pieces) > 1] or 0.5)
    features = np.array([[*pieces.mean(axis=0), 1] for pieces in sphered])
    degraded, free = np.array([each.degraded for each in excerpts]), np.zeros(features.shape[1], bool)
    degradation = fit_logistic(features, degraded, free, np.eye(len(free)) / (10 * len(excerpts)))
    arrays = {"mean": mean, "fleeting": min(fleeting, 0.9), "degradation": degradation}
    return {name: np.array(array, np.float32) for name, array in arrays.items()} | in_bytes("sphering", sphering)


def cohort_of(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    return [excerpts[index] for index in np.random.default_rng(0).permutation(len(excerpts))[:_MOST_MEMBERS]]


def fit_cohort(part: str, members: Sequence[Excerpt], whiten: Whitener, directions: int) -> dict[str, np.ndarray]:
    vectors = np.stack([whiten(each.whole[part]) for each in members])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    basis, _ = _principal_directions(vectors, min(directions, len(vectors) // 2))
    return {**in_bytes("basis", basis), **in_bytes("members", vectors @ basis.T)}


def _principal_directions(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows (count, length) and their variances, largest first, by subspace iteration."""
    subspace = np.random.default_rng(0).standard_normal((vectors.shape[1], count + 30), np.float32)
    for _ in range(3):
        subspace, _ = np.linalg.qr(vectors.T @ (vectors @ subspace))
    coordinates = vectors @ subspace
    variances, rotation = np.linalg.eigh(coordinates.T @ coordinates / len(vectors))
    return (subspace @ rotation).T[::-1][:count], np.maximum(variances[::-1][:count], 1e-12)
