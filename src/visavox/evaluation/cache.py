"""Templates kept by file content and model, so that a rerun or an interrupted run is quick."""

import hashlib
import re
import tempfile
import zipfile
from collections.abc import Collection
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from visavox.core import Family, Modality, ModelUnavailableError, Template
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Probe

_ENTRY = re.compile(r"([0-9a-f]{64})-[0-9a-f]{16}\.npz|tmp\w+\.part")


class TemplateCache:
    """One file of plain arrays for each capture and modality; an empty one where the capture lacks the modality.

    Templates are biometric data: only the owner can read them.
    """

    def __init__(self, folder: Path, recogniser: Recogniser) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder, self._recogniser = folder, recogniser
        self._keys = {m: hashlib.sha256(f"{version('visavox')} {m}".encode()).hexdigest()[:16] for m in Modality}

    def load(self, digest: str, modalities: Collection[Modality]) -> dict[Modality, Probe]:
        """What is known of a capture. An entry that is damaged, or of another model, counts as unknown."""
        known = {}
        for modality in modalities:
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, ModelUnavailableError):
                found = _read(self._path(digest, modality), modality)
                if all(family.model_id == self._recogniser.models_of(modality)[-1].id for family in found):
                    known[modality] = found
        return known

    def save(self, digest: str, modality: Modality, templates: Probe) -> None:
        arrays = {name: array for entry in templates.items() for name, array in _arrays(*entry).items()}
        with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
            np.savez(file, **arrays)
        Path(file.name).replace(self._path(digest, modality))

    def keep_only(self, digests: Collection[str | None]) -> None:
        """Whoever leaves the data set leaves the cache."""
        for path in self._folder.iterdir():
            if (entry := _ENTRY.fullmatch(path.name)) and (not entry[1] or entry[1] not in digests):
                path.unlink(missing_ok=True)

    def _path(self, digest: str, modality: Modality) -> Path:
        return self._folder / f"{digest}-{self._keys[modality]}.npz"


def _arrays(family: Family, template: Template) -> dict[str, Any]:
    details = {f"detail{index}": np.frombuffer(detail, np.uint8) for index, detail in enumerate(template.details)}
    named = {"model": family.model_id, "quality": template.quality, "condition": template.condition}
    return {"vector": template.vector, **named, **details}


def _read(path: Path, modality: Modality) -> Probe:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        if not arrays.files:
            return {}
        details = tuple(arrays[name].tobytes() for name in arrays.files if name.startswith("detail"))
        template = Template(arrays["vector"], float(arrays["quality"]), str(arrays["condition"]), details)
        return {Family.of(modality, str(arrays["model"]), template.condition): template}
