"""Training the network to give each 20 ms of speech features that tell the speaker and ignore the channel."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from visavox.core import Progress
from visavox.training.voice.batches import CLEAN_FEATURES, batches
from visavox.training.voice.corpus import Session
from visavox.training.voice.voices import TRAITS
from visavox.voice.codebooks import BANDS, STRIDES
from visavox.voice.network import Stride

_WIDTHS = (24, 40)
_FEATURES, _HIDDEN, _EMBEDDING = 64, 384, 192
_SCALE, _MARGIN = 24, 0.2
_DECORRELATION = 0.2
_MATRIX_RATE, _OTHER_RATE = 0.02, 0.01


class _Stage(nn.Module):
    def __init__(self, inputs: int, width: int, stride: Stride) -> None:
        super().__init__()
        self.shrink = _normalised_convolution(inputs, width, size=5 if inputs == 1 else 3, stride=stride)
        self.first = _normalised_convolution(width, width)
        self.second = _normalised_convolution(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.shrink(maps).relu_()
        return (maps + self.second(self.first(maps).relu_())).relu_()


class Network(nn.Module):
    """What `FrameFeatures` runs. It hears about a quarter of a second, too little to learn a recording by heart."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.Sequential(*map(_Stage, (1, *_WIDTHS), _WIDTHS, STRIDES))
        self.stages.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.features = _normalised_linear(_WIDTHS[-1] * (BANDS >> len(STRIDES)), _FEATURES)

    def forward(self, energies: Tensor) -> Tensor:
        """(crops, frames, bands) to (crops, frames / 2, features)."""
        maps = self.stages(energies[:, None].contiguous(memory_format=torch.channels_last))
        return self.features(maps.permute(0, 2, 3, 1).flatten(2).flatten(0, 1)).unflatten(0, (len(energies), -1))

    def layers(self) -> dict[str, np.ndarray]:
        """The weights as `FrameFeatures` reads them."""
        linear, norm = cast(Any, self.eval().features)
        gains = (norm.running_var + norm.eps).rsqrt()
        layers = {"features.kernel": linear.weight.T * gains, "features.bias": -norm.running_mean * gains}
        for number, stage in enumerate(self.stages):
            for name, pair in stage.named_children():
                fused = fuse_conv_bn_eval(*cast(Any, pair))
                layers[f"{number}.{name}.kernel"] = fused.weight.permute(2, 3, 1, 0)
                layers[f"{number}.{name}.bias"] = fused.bias
        return {name: tensor.detach().contiguous().numpy() for name, tensor in layers.items()}


class _Tasks(nn.Module):
    """Used in training alone. Naming a few hundred people needs few features; the other two tasks keep the rest."""

    def __init__(self, people: int) -> None:
        super().__init__()
        hidden = [_normalised_linear(inputs, _HIDDEN, affine=True) for inputs in (_FEATURES, _HIDDEN)]
        self.frames = nn.Sequential(hidden[0], nn.ReLU(), hidden[1], nn.ReLU())
        self.embedding = nn.Sequential(nn.BatchNorm1d(_HIDDEN, affine=False), _normalised_linear(_HIDDEN, _EMBEDDING))
        self.people = nn.Parameter(0.1 * torch.randn(people, _EMBEDDING))
        self.traits = nn.Sequential(nn.Linear(TRAITS, 64), nn.GELU(), nn.Linear(64, _EMBEDDING, bias=False))
        self.cleaner = nn.Linear(_FEATURES, CLEAN_FEATURES)

    def forward(self, features: Tensor, clean: Tensor, people: Tensor, traits: Tensor, margin: float) -> Tensor:
        frames = features.flatten(0, 1)
        embeddings = self.embedding(self.frames(frames).unflatten(0, features.shape[:2]).mean(dim=1))
        naming = self._naming(functional.normalize(embeddings), people, traits, margin)
        cleaning = functional.mse_loss(self.cleaner(features), clean / clean.std(dim=(0, 1)))
        correlation = (frames.T @ frames / len(frames) - torch.eye(_FEATURES)).square().sum() / _FEATURES
        return naming + cleaning + _DECORRELATION * correlation

    def _naming(self, embeddings: Tensor, people: Tensor, traits: Tensor, margin: float) -> Tensor:
        """Additive-margin softmax over every person with every crop's traits. A voice's centre is the two added."""
        own, added = self.people, self.traits(traits)
        squares = own.square().sum(dim=1, keepdim=True) + 2 * own @ added.T + added.square().sum(dim=1)
        cosines = (((embeddings @ own.T)[:, :, None] + (embeddings @ added.T)[:, None]) * squares.rsqrt()).flatten(1)
        voices = people * len(traits) + torch.arange(len(traits))
        margins = torch.zeros_like(cosines).scatter_(1, voices[:, None], margin)
        return functional.cross_entropy(_SCALE * (cosines - margins), voices)


def train_network(people: Sequence[Sequence[Session]], steps: int, progress: Progress) -> Network:
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network, tasks = Network(), _Tasks(len(people))
    layers = nn.ModuleList([network, tasks.frames, tasks.embedding])
    matrices = {each: torch.zeros_like(each) for each in layers.parameters() if each.ndim > 1}
    adam = torch.optim.Adam(each for each in (*network.parameters(), *tasks.parameters()) if each not in matrices)
    for step, batch in enumerate(islice(batches(people), steps)):
        energies, *truth = map(torch.from_numpy, batch)
        tasks(network(energies), *truth, margin=_MARGIN * min(1, 2 * step / steps)).backward()
        pace = min((step + 1) / 30, 1, 1.5 * (1 - step / steps))
        adam.param_groups[0]["lr"] = pace * _OTHER_RATE
        adam.step()
        adam.zero_grad()
        _muon_step(matrices.items(), pace * _MATRIX_RATE)
        progress("Training the network", step + 1, steps)
    return network.eval()


def _normalised_convolution(inputs: int, outputs: int, size: int = 3, stride: Stride = (1, 1)) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


def _normalised_linear(inputs: int, outputs: int, affine: bool = False) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs, affine=affine))


@torch.no_grad()
def _muon_step(momenta: Iterable[tuple[Tensor, Tensor]], rate: float) -> None:
    """Muon: step each matrix along its momentum made orthogonal. PyTorch's own takes no convolutions."""
    for matrix, momentum in momenta:
        assert matrix.grad is not None
        direction = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.1), 0.9).reshape(len(matrix), -1)
        direction /= direction.norm() + 1e-12
        for _ in range(5):  # Newton-Schulz
            gram = direction @ direction.T
            direction = 3.4445 * direction + (2.0315 * gram @ gram - 4.775 * gram) @ direction
        matrix.mul_(1 - 0.1 * rate).sub_(direction.view(matrix.shape), alpha=rate)
        matrix.grad = None
