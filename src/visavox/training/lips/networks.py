"""3LMNet and the paper's three baselines. Each maps sequences (clips, axes, 28, 200) to logits (clips, people)."""

import torch
from torch import Tensor, nn

from visavox.lips.layouts import POINTS
from visavox.training.lips.resnet import Trunk, scaled

_VGG_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels, convolutions


def _head(features: int, people: int) -> nn.Module:
    return nn.Sequential(nn.Linear(features, 1024), nn.ReLU(), nn.Linear(1024, 256), nn.ReLU(), nn.Linear(256, people))


class LipMotionNetwork(nn.Module):
    """3LMNet. `feedback` (200,) is where the regional feedback vector starts (Eq. 8); None leaves the module out."""

    def __init__(self, axes: int, people: int, width: float, feedback: Tensor | None = None) -> None:
        super().__init__()
        self.trunk = Trunk(width)
        channels = self.trunk.inputs // 2
        self.feedback = None if feedback is None else nn.Parameter(feedback.clone())  # learnt by Eq. 10
        self.landmark_stream = nn.Sequential(nn.Conv2d(axes, channels, 5, padding=2), nn.ReLU())
        self.frame_stream = nn.Sequential(
            nn.Conv2d(axes, channels, 1), nn.Conv2d(channels, channels, (3, 1), padding=(1, 0))
        )
        self.head = _head(self.trunk.outputs, people)

    def forward(self, x: Tensor) -> Tensor:
        attended = x if self.feedback is None else x * (1 + self.feedback)  # Eq. 9
        merged = torch.cat([self.landmark_stream(attended), self.frame_stream(x)], dim=1)
        return self.head(self.trunk(merged))


class ResNet34(nn.Module):
    def __init__(self, axes: int, people: int, width: float) -> None:
        super().__init__()
        self.trunk = Trunk(width)
        self.conv1 = nn.Conv2d(axes, self.trunk.inputs, 7, 2, 3, bias=False)
        self.head = _head(self.trunk.outputs, people)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.trunk(self.conv1(x)))


class Vgg16(nn.Module):
    """With batch normalisation, without which sixteen layers do not train from scratch."""

    def __init__(self, axes: int, people: int, width: float) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = axes
        for channels, convolutions in _VGG_STAGES:
            outputs = scaled(channels, width)
            for _ in range(convolutions):
                layers += [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
                inputs = outputs
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
        self.features, self.head = nn.Sequential(*layers), _head(inputs, people)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.features(x).mean(dim=(2, 3)))


class Lstm(nn.Module):
    def __init__(self, axes: int, people: int, width: float) -> None:
        super().__init__()
        self.recurrent = nn.LSTM(axes * POINTS, scaled(512, width), num_layers=2, batch_first=True)
        self.head = _head(self.recurrent.hidden_size, people)

    def forward(self, x: Tensor) -> Tensor:
        states, _ = self.recurrent(x.permute(0, 2, 3, 1).flatten(2))
        return self.head(states[:, -1])
