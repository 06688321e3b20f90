"""Training the embedder with an additive-margin loss against the other people in each batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from visavox.core import Progress
from visavox.training.lips.embedder import Embedder
from visavox.training.optimising import one_cycle

_PEOPLE, _CLIPS = 48, 3  # in a batch; clips are a person's
_PIECES, _PIECE_FRAMES = 4, 18
_MARGIN, _SCALE = 0.1, 10.0
_PEAK_RATE, _WEIGHT_DECAY = 0.02, 0.3
_TEMPO_SPREAD, _DISTORTION = 0.05, 0.1


class Splicer:
    """Makes sentences that nobody spoke, by joining short pieces of a person's windows, forwards or backwards.

    Each drawn person also gets a tempo and a slight linear distortion of their own, which makes a new person of them.
    Without both, the network learns the training sentences and people by heart.
    """

    def __init__(self, people: Sequence[Sequence[np.ndarray]], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._frames = torch.from_numpy(np.concatenate([window for person in people for window in person]))
        self._lengths = np.array([len(window) for person in people for window in person])
        self._starts = self._lengths.cumsum() - self._lengths
        self._owned = np.split(np.arange(len(self._lengths)), np.cumsum([len(person) for person in people])[:-1])

    def batch(self) -> Tensor:
        """Motion (people, clips, frames, components)."""
        people = self._random.choice(len(self._owned), min(_PEOPLE, len(self._owned)), replace=False)
        position = self._positions(np.stack([self._windows(self._owned[person]) for person in people]))
        before = torch.from_numpy(position.astype(int).ravel())
        share = torch.from_numpy(position.ravel() % 1).float()[:, None]
        motion = self._frames.index_select(0, before).lerp_(self._frames.index_select(0, before + 1), share)
        size = motion.shape[1]
        distortion = np.eye(size) + self._random.normal(0, _DISTORTION / size**0.5, (len(people), size, size))
        distorted = motion.view(len(people), -1, size) @ torch.from_numpy(distortion).float()
        return distorted.view(len(people), _CLIPS, -1, size)

    def _windows(self, owned: np.ndarray) -> np.ndarray:
        """The window of each piece (clips, pieces). Clips share none if there are enough, or matching is too easy."""
        usable = len(owned) - len(owned) % _CLIPS or len(owned)
        return np.resize(self._random.permutation(owned)[:usable], (_PIECES, _CLIPS)).T

    def _positions(self, windows: np.ndarray) -> np.ndarray:
        """Fractional frame numbers (people, clips, pieces, frames) for windows (people, clips, pieces)."""
        last = self._lengths[windows][..., None] - 1.001
        tempo = np.exp(self._random.normal(0, _TEMPO_SPREAD, (len(windows), 1, 1, 1)))
        start = self._random.random(last.shape) * np.maximum(0, last - _PIECE_FRAMES * tempo)
        forwards = np.minimum(start + np.arange(_PIECE_FRAMES) * tempo, last)
        backwards = self._random.random(last.shape) < 0.5
        return self._starts[windows][..., None] + np.where(backwards, last - forwards, forwards)


def margin_loss(embeddings: Tensor) -> Tensor:
    """Each of (people, clips, length) must be nearer its person's other clips than anyone else's, by a margin."""
    people, clips, _ = embeddings.shape
    unit = functional.normalize(embeddings, dim=2)
    totals = unit.sum(dim=1, keepdim=True)
    to_everyone = unit @ functional.normalize(totals[:, 0], dim=1).T
    to_own = (unit * functional.normalize(totals - unit, dim=2)).sum(dim=2, keepdim=True)
    cosines = torch.where(torch.eye(people, dtype=torch.bool)[:, None], to_own - _MARGIN, to_everyone)
    return functional.cross_entropy(_SCALE * cosines.flatten(0, 1), torch.arange(people).repeat_interleave(clips))


def fit_embedder(people: Sequence[Sequence[np.ndarray]], steps: int, seed: int, progress: Progress) -> Embedder:
    """Train on each person's windows of motion (frames, components). The network is too small to gain from a GPU."""
    torch.manual_seed(seed)
    splicer, embedder = Splicer(people, seed), Embedder(people[0][0].shape[1])
    optimiser = torch.optim.AdamW(embedder.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _PEAK_RATE * one_cycle((step + 0.5) / steps)
        batch = splicer.batch()
        optimiser.zero_grad()
        margin_loss(embedder(batch.flatten(0, 1)).unflatten(0, batch.shape[:2])).backward()
        optimiser.step()
        progress("Training the lip embedding", step + 1, steps)
    return embedder.eval()
