"""A fitted model as one file of plain arrays, which a gallery can carry."""

from __future__ import annotations

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from visavox.core.errors import InputError
from visavox.core.modality import Matcher, Modality, load

if TYPE_CHECKING:
    import numpy as np

SHIPPED = Path(__file__).parent.parent / "models"
_HEADER = "header.json"


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that decides a template's numbers, so that a stored template never outlives its meaning."""

    modality: Modality
    kind: str  # names the algorithm that reads the arrays
    settings: Mapping[str, Any]  # JSON
    arrays: Mapping[str, np.ndarray]  # an ONNX graph is an array of uint8
    calibration: Mapping[str, Any] | None = field(default=None, repr=False)  # `Calibration.to_json()`
    original_id: str | None = None  # of the model that this is an `anonymous` copy of

    @cached_property
    def id(self) -> str:
        """A digest of what shapes templates and raw scores. Calibrating does not change it."""
        if self.original_id:
            return self.original_id
        digest = hashlib.sha256(json.dumps([self.modality, self.kind, self.settings], sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
            digest.update(array.tobytes())
        return f"{self.kind}-{digest.hexdigest()[:12]}"

    def anonymous(self) -> Model:
        """Without its training people's names, which must not outlive their removal from a gallery."""
        if not self.settings.get("training_people"):
            return self
        return replace(self, settings={**self.settings, "training_people": []}, original_id=self.id)

    def to_bytes(self) -> bytes:
        import numpy as np

        header = {name: getattr(self, name) for name in ("modality", "kind", "settings", "calibration", "original_id")}
        entries: dict[str, Any] = {**self.arrays, _HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8)}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **entries)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, source: str | os.PathLike[str]) -> Model:
        import numpy as np

        try:
            arrays = dict(np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False))
            header = json.loads(arrays.pop(_HEADER).tobytes())
            return cls(**{**header, "modality": Modality(header["modality"])}, arrays=arrays)
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
            raise InputError(source, "not a Visavox model file, or a damaged one") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        from visavox.core.outputs import MODEL, output_file

        with output_file(path, MODEL) as draft:
            draft.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        try:
            return cls.from_bytes(Path(path).read_bytes(), path)
        except OSError as error:
            raise InputError(path, error.strerror or str(error)) from error

    @classmethod
    def shipped(cls, modality: Modality) -> Model:
        return cls.load(SHIPPED / str(Modality(modality).declaration.builtin))


def load_matcher(model: Model) -> Matcher:
    if model.kind not in (kinds := model.modality.declaration.kinds):
        cause = f"this version of Visavox does not know that kind of {model.modality} model; upgrade Visavox"
        raise InputError(model.id, cause)
    return load(kinds[model.kind])(model)
