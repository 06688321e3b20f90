"""The table of modalities. Each one's code loads when first needed."""

import importlib

from visavox.core import Matcher, Modality, Model

_MODULES = {
    Modality.FACE: "visavox.face.matcher",
    Modality.VOICE: "visavox.voice.matcher",
    Modality.LIPS: "visavox.lips.matcher",
}


def load_matcher(model: Model) -> Matcher:
    return importlib.import_module(_MODULES[model.modality]).load_matcher(model)
