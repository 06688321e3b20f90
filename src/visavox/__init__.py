"""Recognise people from 3D face shape, voice and 3D lip motion."""

import importlib
from typing import TYPE_CHECKING, Any

from visavox.core import (
    Audio,
    Candidate,
    Decision,
    DoubtfulEnrolmentError,
    Enrolment,
    GalleryError,
    InputError,
    LipTrack,
    Modality,
    Model,
    Outcome,
    Photo,
    Scan,
    SetAside,
    UnknownPersonError,
)

if TYPE_CHECKING:
    from visavox.engine.pairs import compare
    from visavox.evaluation.run import evaluate
    from visavox.gallery.gallery import Gallery
    from visavox.gallery.transfer import disclose, export_people, import_people

__all__ = [
    "Audio",
    "Candidate",
    "Decision",
    "DoubtfulEnrolmentError",
    "Enrolment",
    "Gallery",
    "GalleryError",
    "InputError",
    "LipTrack",
    "Modality",
    "Model",
    "Outcome",
    "Photo",
    "Scan",
    "SetAside",
    "UnknownPersonError",
    "compare",
    "disclose",
    "evaluate",
    "export_people",
    "import_people",
]

# These need NumPy, which `visavox --help` should not wait for.
_HOMES = {
    "Gallery": "gallery.gallery",
    "compare": "engine.pairs",
    "disclose": "gallery.transfer",
    "evaluate": "evaluation.run",
    "export_people": "gallery.transfer",
    "import_people": "gallery.transfer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'visavox' has no attribute {name!r}")
    return getattr(importlib.import_module(f"visavox.{_HOMES[name]}"), name)
