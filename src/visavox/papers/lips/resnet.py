"""ResNet-34 after its first convolution, at any width, and the ImageNet weights whose names its parameters have."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from visavox.core import InputError
from visavox.core.model_files import PinnedFile, hub_url

_BLOCKS = (3, 4, 6, 3)
_IMAGENET = PinnedFile(
    "the ImageNet ResNet-34",
    "resnet34.a1_in1k.safetensors",
    hub_url("timm/resnet34.a1_in1k", "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf", "model.safetensors"),
    "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2",
)


def scaled(channels: int, width: float) -> int:
    """An even number, so that two streams can share it."""
    return 2 * max(1, round(channels * width / 2))


def conv3x3(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = conv3x3(inputs, outputs, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = conv3x3(outputs, outputs), nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample, self.stride = nn.Sequential(*shortcut), stride
        nn.init.constant_(self.bn2.weight, 0.3)  # near the identity at first, so that 34 layers learn from scratch

    def forward(self, x: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        # Not a strided 1 x 1 convolution: on four channels, last in memory, oneDNN's gradient corrupts the heap.
        kept = x if self.stride == 1 else x[..., :: self.stride, :: self.stride]
        return residual.add_(self.downsample(kept)).relu_()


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
        x = self.pool(self.bn1(x)).relu_()  # the same as rectifying first, on a quarter of the values
        return self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean(dim=(2, 3))


def imagenet_file() -> Path:
    return _IMAGENET.find(patience_s=30)


def load_imagenet(trunk: Trunk, path: Path) -> None:
    """Everything but the first convolution and the classifier, which lips replace."""
    try:
        weights = load_file(path)
        trunk.load_state_dict({name: weights[name] for name in weights if not name.startswith(("conv1.", "fc."))})
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(path, "not ResNet-34 weights of this width, as safetensors") from error
