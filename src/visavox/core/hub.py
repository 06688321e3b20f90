"""Model files from the user's folder, or from Hugging Face."""

import os
from pathlib import Path

from visavox.core.errors import InputError


def local_model(name: str) -> Path | None:
    """The file of this name in the folder `VISAVOX_MODELS`, if it is there."""
    folder = os.environ.get("VISAVOX_MODELS")
    return path if folder and (path := Path(folder, name).expanduser()).is_file() else None


def hub_file(repository: str, file: str, revision: str | None, local_name: str) -> Path:
    """`local_name` in the folder `VISAVOX_MODELS` if it is there, or else the download."""
    if local := local_model(local_name):
        return local
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read at import
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        remedy = f"put {local_name} in the folder named by VISAVOX_MODELS"
        raise InputError(repository, f"could not be downloaded ({type(error).__name__}); {remedy}") from error
