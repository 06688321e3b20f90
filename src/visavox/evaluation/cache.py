"""Templates kept by file content and model, so that a rerun or an interrupted run is quick."""

import hashlib
import re
import tempfile
import zipfile
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from visavox.core import Modality, Model, Template

_ENTRY = re.compile(r"([0-9a-f]{64})-[0-9a-f]{16}\.npz|tmp\w+\.part")


class TemplateCache:
    """One file of plain arrays for each capture and model; an empty one where the capture lacks the modality.

    Templates are biometric data: only the owner can read them.
    """

    def __init__(self, folder: Path, models: Mapping[Modality, Model]) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder = folder
        versioned = {modality: f"{version('visavox')} {model.id}" for modality, model in models.items()}
        self._model_keys = {m: hashlib.sha256(text.encode()).hexdigest()[:16] for m, text in versioned.items()}

    def load(self, digest: str, modalities: Collection[Modality]) -> dict[Modality, Template | None]:
        """What is known of a capture. A damaged entry counts as unknown."""
        known = {}
        for modality in modalities:
            try:
                known[modality] = _read(self._path(digest, modality))
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                continue
        return known

    def save(self, digest: str, modality: Modality, template: Template | None) -> None:
        with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
            np.savez(file, **(_arrays(template) if template else {}))
        Path(file.name).replace(self._path(digest, modality))

    def keep_only(self, digests: Collection[str | None]) -> None:
        """Whoever leaves the data set leaves the cache."""
        for path in self._folder.iterdir():
            if (entry := _ENTRY.fullmatch(path.name)) and (not entry[1] or entry[1] not in digests):
                path.unlink(missing_ok=True)

    def _path(self, digest: str, modality: Modality) -> Path:
        return self._folder / f"{digest}-{self._model_keys[modality]}.npz"


def _arrays(template: Template) -> dict[str, Any]:
    details = {f"detail{index}": np.frombuffer(detail, np.uint8) for index, detail in enumerate(template.details)}
    return {"vector": template.vector, "quality": template.quality, "condition": template.condition, **details}


def _read(path: Path) -> Template | None:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        if not arrays.files:
            return None
        details = tuple(arrays[name].tobytes() for name in arrays.files if name.startswith("detail"))
        return Template(arrays["vector"], float(arrays["quality"]), str(arrays["condition"]), details)
