"""Voice models from networks that were trained elsewhere: CAM++ by default, or one that the user names."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.core import InputError, Modality, Model, ModelUnavailableError
from visavox.core.download import LARGEST_BYTES
from visavox.core.model import SHIPPED
from visavox.core.model_files import PinnedFile, hub_url
from visavox.voice import campplus, cosines
from visavox.voice.files import CAMPPLUS, SILERO, WESPEAKER

BACKEND = SHIPPED / "voice_campplus.npz"  # all of the default model but its two graphs
_SAME_ANSWER = 0.999  # a cosine
_3D_SPEAKER = b"\n\tframework\x12\n3d-speaker"  # how that family marks its files

_WESPEAKER_NAMES = ("wespeaker", "wespeaker/wespeaker-voxceleb-resnet34-lm")
_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*):(?P<file>\w[\w./-]*\.onnx)(@(?P<revision>[\w.-]+))?")


def default_model() -> Model:
    """CAM++ with Silero, calibrated. Raises `ModelUnavailableError`."""
    silero, path = SILERO.read(), CAMPPLUS.find()
    with suppress(InputError):
        if model := _as_campplus(_read(path), {"silero": np.frombuffer(silero, np.uint8)}):
            return model
    cause = f"{path} does not answer as {CAMPPLUS.title} should: get it again from {CAMPPLUS.url}"
    raise ModelUnavailableError(path, cause)


def pretrained_model(name: str | os.PathLike[str]) -> Model:
    """A model that holds the whole ONNX file. It is calibrated only if the file is an export of the default CAM++.

    `name` is a path, "wespeaker", or a Hugging Face file as "owner/repository:file.onnx", optionally with "@revision".
    A file of the same name in the folder `VISAVOX_MODELS` is used in place of a download.
    """
    graph, detector = _graph_named(os.fspath(name)), {}
    with suppress(ModelUnavailableError):
        detector["silero"] = np.frombuffer(SILERO.read(), np.uint8)
    return _as_campplus(graph, detector) or _as_any(graph, detector, os.fspath(name))


def _as_campplus(graph: bytes, detector: dict[str, np.ndarray]) -> Model | None:
    """The shipped calibration fits whatever gives the known answer to a fixed input, so the runtime is checked too."""
    backend, graph = Model.load(BACKEND), campplus.opened(graph)
    try:
        answer = campplus.CamPlusPlus(graph).answer()
    except Exception:  # ONNX Runtime's errors share no other base
        return None
    if answer.shape != backend.arrays["answer"].shape or not answer @ backend.arrays["answer"] > _SAME_ANSWER:
        return None
    model = replace(backend, arrays={**backend.arrays, **detector, "graph": np.frombuffer(graph, np.uint8)})
    return replace(model, calibration={**(backend.calibration or {}), "model_id": model.id})


def _as_any(graph: bytes, detector: dict[str, np.ndarray], name: str) -> Model:
    settings = {"piece_frames": 1000, "window": campplus.WINDOW if _3D_SPEAKER in graph else "hamming"}
    model = Model(Modality.VOICE, cosines.KIND, settings, {**detector, "graph": np.frombuffer(graph, np.uint8)})
    try:
        matcher = cosines.CosineMatcher(model)
        shapes = {matcher.embed(np.ones((frames, 257), np.float32)).shape for frames in (70, 100)}
    except Exception as error:
        raise InputError(name, f"not an ONNX model that takes (batch, frames, {cosines.BANDS}) filter banks") from error
    if len(shapes) > 1 or len(shapes.pop()) != 1:
        raise InputError(name, "the model does not give one embedding a recording")
    return model


def _graph_named(name: str) -> bytes:
    if name.lower() in _WESPEAKER_NAMES:
        return WESPEAKER.read()
    if not Path(name).exists() and (hub := _HUB_NAME.fullmatch(name)):
        url = hub_url(hub["repo"], hub["revision"] or "main", hub["file"])
        return _read(PinnedFile("the voice model", Path(hub["file"]).name, url, None).find())
    return _read(Path(name))


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(path, f"larger than the limit of {LARGEST_BYTES // 10**6} MB for a voice model")
        return path.read_bytes()
    except OSError as error:
        forms = 'give an ONNX file, "wespeaker" or "owner/repository:file.onnx"'
        raise InputError(path, f"{error.strerror}; {forms}") from error
