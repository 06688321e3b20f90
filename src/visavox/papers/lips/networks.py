"""3LMNet and the paper's three baselines. Each maps (clips, axes, frames, points) to logits (clips, people)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from visavox.lips.layouts import POINTS
from visavox.papers.lips.resnet import Conv3x3, Trunk, scaled

_VGG_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels, convolutions


@dataclass(frozen=True)
class Architecture:
    axes: int  # 3, or 2 without depth
    people: int
    width: float = 1.0  # the share of the published channels
    centred: bool = False  # standardise the features before the head
    points: int = POINTS


def _head(features: int, architecture: Architecture) -> nn.Module:
    """Centring has no parameters and, once trained, folds into the first layer. It only makes learning faster."""
    layers = [nn.Linear(features, 1024), nn.Linear(1024, 256), nn.Linear(256, architecture.people)]
    for layer in layers:
        nn.init.kaiming_normal_(layer.weight)
        nn.init.zeros_(layer.bias)
    nn.init.zeros_(layers[2].weight)  # random logits are soonest silenced by switching the rectifiers off for good
    centring = nn.BatchNorm1d(features, affine=False) if architecture.centred else nn.Identity()
    return nn.Sequential(centring, layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])


class LipMotionNetwork(nn.Module):
    """3LMNet. `feedback` (points,) is where the regional feedback vector starts (Eq. 8); None leaves the module out."""

    def __init__(self, architecture: Architecture, feedback: Tensor | None = None) -> None:
        super().__init__()
        self.trunk = Trunk(architecture.width)
        channels = self.trunk.inputs // 2
        self.feedback = None if feedback is None else nn.Parameter(feedback.clone())  # learnt by Eq. 10
        self.landmark_stream = nn.Sequential(nn.Conv2d(architecture.axes, channels, 5, padding=2), nn.ReLU(True))
        self.position = nn.Conv2d(architecture.axes, channels, 1)  # the frame stream: these two in turn
        self.change = nn.Conv2d(channels, channels, (3, 1), padding=(1, 0))
        self.head = _head(self.trunk.outputs, architecture)

    def forward(self, x: Tensor) -> Tensor:
        attended = x if self.feedback is None else x * (1 + self.feedback)  # Eq. 9
        merged = torch.cat([self.landmark_stream(attended), self.change(self.position(x))], dim=1)
        return self.head(self.trunk(merged))


class ResNet34(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.trunk = Trunk(architecture.width)
        self.conv1 = nn.Conv2d(architecture.axes, self.trunk.inputs, 7, 2, 3, bias=False)
        self.head = _head(self.trunk.outputs, architecture)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.trunk(self.conv1(x)))


class Vgg16(nn.Module):
    """With batch normalisation, without which sixteen layers do not train from scratch."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = architecture.axes
        for channels, convolutions in _VGG_STAGES:
            outputs = scaled(channels, architecture.width)
            for _ in range(convolutions):
                layers += [Conv3x3(inputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU(True)]
                inputs = outputs
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
        self.features, self.head = nn.Sequential(*layers), _head(inputs, architecture)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.features(x).mean(dim=(2, 3)))


class Lstm(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.recurrent = nn.LSTM(
            architecture.axes * architecture.points, scaled(512, architecture.width), num_layers=2, batch_first=True
        )
        self.head = _head(self.recurrent.hidden_size, architecture)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # not every CPU has a 16-bit LSTM
            states, _ = self.recurrent(x.permute(0, 2, 3, 1).flatten(2))
        return self.head(states[:, -1])
