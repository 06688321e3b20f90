"""Training the residual network to name the training people, each in five warps."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from visavox.core import Progress
from visavox.training.voice.augment import WARPS, band_limited, degraded
from visavox.training.voice.corpus import Session
from visavox.voice.network import BANDS, STAGES, network_input

_WIDTHS = (24, 48, 96)
_EMBEDDING = 192
_BATCH, _CROP_FRAMES = 48, 160
FRAMES_PER_STEP = _BATCH * _CROP_FRAMES
_SCALE, _MARGIN = 24, 0.2
_MATRIX_RATE, _OTHER_RATE = 0.02, 0.01


class _Stage(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.shrink = _normalised_convolution(inputs, width, size=5 if inputs == 1 else 3, stride=2)
        self.first = _normalised_convolution(width, width)
        self.second = _normalised_convolution(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.shrink(maps).relu_()
        return (maps + self.second(self.first(maps).relu_())).relu_()


class Network(nn.Module):
    """What `visavox.voice.network` runs, and an embedding layer."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.Sequential(*map(_Stage, (1, *_WIDTHS), _WIDTHS))
        pooled = 2 * _WIDTHS[-1] * (BANDS >> STAGES)
        self.embedding = nn.Sequential(
            nn.BatchNorm1d(pooled, affine=False),
            nn.Linear(pooled, _EMBEDDING, bias=False),
            nn.BatchNorm1d(_EMBEDDING, affine=False),
        )

    def forward(self, energies: Tensor) -> Tensor:
        """(batch, frames, bands) to the pooled activations."""
        maps = self.stages(energies[:, None].contiguous(memory_format=torch.channels_last)).permute(0, 2, 3, 1)
        mean = maps.mean(dim=1)
        return torch.cat([mean, ((maps - mean[:, None]).square().mean(dim=1) + 1e-4).sqrt()], dim=1).flatten(1)

    def layers(self) -> dict[str, np.ndarray]:
        """The stages as `pooled_activations` reads them."""
        layers = {}
        for number, stage in enumerate(self.eval().stages):
            for name, pair in stage.named_children():
                fused = fuse_conv_bn_eval(*cast(Any, pair))
                layers[f"{number}.{name}.kernel"] = fused.weight.detach().permute(2, 3, 1, 0).contiguous().numpy()
                layers[f"{number}.{name}.bias"] = fused.bias.detach().numpy()
        return layers


def train_network(people: Sequence[Sequence[Session]], steps: int, progress: Progress) -> Network:
    """Additive-margin softmax on short degraded crops."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = Network()
        centres = nn.Parameter(0.1 * torch.randn(len(people) * len(WARPS), _EMBEDDING))
    network.stages.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    matrices = {each: torch.zeros_like(each) for each in network.parameters() if each.ndim > 1}
    adam = torch.optim.Adam([centres, *(each for each in network.parameters() if each.ndim == 1)])
    for step, (crops, classes) in zip(range(steps), _batches(people), strict=False):
        pace = min((step + 1) / 30, 1, 1.5 * (1 - step / steps))
        cosines = functional.normalize(network.embedding(network(crops))) @ functional.normalize(centres).T
        margins = _MARGIN * min(1, 2 * step / steps) * functional.one_hot(classes, len(centres))
        functional.cross_entropy(_SCALE * (cosines - margins), classes).backward()
        adam.param_groups[0]["lr"] = pace * _OTHER_RATE
        adam.step()
        adam.zero_grad()
        _muon_step(matrices.items(), pace * _MATRIX_RATE)
        progress("Training the network", step + 1, steps)
    return network.eval()


def _normalised_convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


def _batches(people: Sequence[Sequence[Session]]) -> Iterator[tuple[Tensor, Tensor]]:
    random = np.random.default_rng(0)
    sessions = [(person, session) for person, days in enumerate(people) for session in days]
    odds = np.sqrt([len(session) for _, session in sessions])  # long sessions count for more, but do not swamp
    while True:
        chosen = [sessions[index] for index in random.choice(len(sessions), _BATCH, p=odds / odds.sum())]
        warps = random.integers(len(WARPS), size=_BATCH)
        crops = [_crop(session, WARPS[warp], random) for (_, session), warp in zip(chosen, warps, strict=True)]
        classes = len(WARPS) * np.array([person for person, _ in chosen]) + warps
        yield torch.from_numpy(np.stack(crops)), torch.from_numpy(classes)


def _crop(session: Session, warp: float, random: np.random.Generator) -> np.ndarray:
    power = degraded(session.power((random.integers(len(session)) + np.arange(_CROP_FRAMES)) % len(session)), random)
    energies = network_input(band_limited(power, random) if random.random() < 0.12 else power, warp)
    hidden = random.integers(BANDS)
    energies[:, hidden : hidden + random.integers(8)] = 0
    return energies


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
