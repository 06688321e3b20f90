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


class Conv3x3(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, 3, stride, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """Where a map is one cell high or wide, as an excerpt's is, the outer weights would meet only padding."""
        rows, columns = (slice(1, 2) if size == 1 else slice(3) for size in x.shape[2:])
        weight = self.weight[..., rows, columns]
        return nn.functional.conv2d(x, weight, None, self.stride, [size // 2 for size in weight.shape[2:]])


def _open_norm(channels: int) -> nn.BatchNorm2d:
    """At first the rectifier after it passes most values, so that the input reaches the head nearly whole."""
    norm = nn.BatchNorm2d(channels)
    nn.init.ones_(norm.bias)
    return norm


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = Conv3x3(inputs, outputs, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = Conv3x3(outputs, outputs), nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, bias=False), _open_norm(outputs)] if stride > 1 else []
        self.downsample, self.stride = nn.Sequential(*shortcut), stride
        if stride == 1:  # near the identity at first, so that 34 layers learn from scratch
            nn.init.constant_(self.bn2.weight, 0.1)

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
        self.bn1, self.pool = _open_norm(channels), nn.MaxPool2d(3, 2, 1)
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
