"""The paper's starting point for the trunk: ResNet-34 as trained on ImageNet."""

import os
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from visavox.core import InputError
from visavox.training.lips.resnet import Trunk

_REPOSITORY, _REVISION = "timm/resnet34.a1_in1k", "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf"
_LOCAL_NAME = "resnet34.a1_in1k.safetensors"


def imagenet_file() -> Path:
    folder = os.environ.get("VISAVOX_MODELS")
    if folder and (local := Path(folder, _LOCAL_NAME)).is_file():
        return local
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read at import
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(_REPOSITORY, "model.safetensors", revision=_REVISION))
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        remedy = f"put {_LOCAL_NAME} in the folder named by VISAVOX_MODELS"
        raise InputError(_REPOSITORY, f"could not be downloaded ({type(error).__name__}); {remedy}") from error


def load_imagenet(trunk: Trunk, path: Path) -> None:
    """Everything but the first convolution and the classifier, which lips replace."""
    try:
        weights = load_file(path)
        trunk.load_state_dict({name: weights[name] for name in weights if not name.startswith(("conv1.", "fc."))})
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(path, "not ResNet-34 weights of this width, as safetensors") from error
