"""Model files from Hugging Face."""

import os
from pathlib import Path

from visavox.core.errors import InputError


def hub_file(repository: str, file: str, revision: str | None, local_name: str) -> Path:
    """`local_name` in the folder `VISAVOX_MODELS` if it is there, or else the download."""
    folder = os.environ.get("VISAVOX_MODELS")
    if folder and (local := Path(folder, local_name).expanduser()).is_file():
        return local
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read at import
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        remedy = f"put {local_name} in the folder named by VISAVOX_MODELS"
        raise InputError(repository, f"could not be downloaded ({type(error).__name__}); {remedy}") from error
