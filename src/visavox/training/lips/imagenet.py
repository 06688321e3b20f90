"""The paper's starting point for the trunk: ResNet-34 as trained on ImageNet."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from visavox.core import InputError
from visavox.core.model_files import hub_file
from visavox.training.lips.resnet import Trunk

_REPOSITORY, _REVISION = "timm/resnet34.a1_in1k", "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf"


def imagenet_file() -> Path:
    return hub_file(_REPOSITORY, "model.safetensors", _REVISION, "resnet34.a1_in1k.safetensors")


def load_imagenet(trunk: Trunk, path: Path) -> None:
    """Everything but the first convolution and the classifier, which lips replace."""
    try:
        weights = load_file(path)
        trunk.load_state_dict({name: weights[name] for name in weights if not name.startswith(("conv1.", "fc."))})
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(path, "not ResNet-34 weights of this width, as safetensors") from error
