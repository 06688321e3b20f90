"""ResNet-34 after its first convolution, at any width. Parameters are named as in the ImageNet checkpoints."""

from torch import Tensor, nn

_BLOCKS = (3, 4, 6, 3)


def scaled(channels: int, width: float) -> int:
    """An even number, so that two streams can share it."""
    return 2 * max(1, round(channels * width / 2))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)
        nn.init.zeros_(self.bn2.weight)  # each block starts as the identity, so a deep trunk learns like a shallow one

    def forward(self, x: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return residual.add_(self.downsample(x)).relu_()


class Trunk(nn.Module):
    """From the first convolution's maps (clips, 64 x width, frames, points) to features (clips, 512 x width)."""

    def __init__(self, width: float) -> None:
        super().__init__()
        self.inputs = channels = scaled(64, width)
        self.bn1, self.pool = nn.BatchNorm2d(channels), nn.MaxPool2d(3, 2, 1)
        stages = []
        for stage, blocks in enumerate(_BLOCKS):
            outputs = scaled(64 << stage, width)
            first = Block(channels, outputs, 2 if stage else 1)
            stages.append(nn.Sequential(first, *(Block(outputs, outputs, 1) for _ in range(blocks - 1))))
            channels = outputs
        self.layer1, self.layer2, self.layer3, self.layer4 = stages
        self.outputs = channels

    def forward(self, x: Tensor) -> Tensor:
        x = self.pool(self.bn1(x).relu_())
        return self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean(dim=(2, 3))
