"""Speaker models trained elsewhere: any ONNX file that takes Kaldi filter banks as WeSpeaker's do."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from visavox.core import Audio, InputError, Modality, Model, Template, UnusableCaptureError
from visavox.core.download import LARGEST_BYTES
from visavox.core.inference import onnx_session
from visavox.core.model_files import PinnedFile, hub_url
from visavox.voice.files import WESPEAKER
from visavox.voice.quality import SpeechQuality
from visavox.voice.spectra import filter_bank
from visavox.voice.speech import find_speech

KIND = "voice-onnx"
_BANDS = 80
_WESPEAKER_NAMES = ("wespeaker", "wespeaker/wespeaker-voxceleb-resnet34-lm")
_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*):(?P<file>\w[\w./-]*\.onnx)(@(?P<revision>[\w.-]+))?")


def pretrained_model(name: str | os.PathLike[str]) -> Model:
    """An uncalibrated model that holds the whole ONNX file.

    `name` is a path, "wespeaker", or a Hugging Face file as "owner/repository:file.onnx", optionally with "@revision".
    A file of the same name in the folder `VISAVOX_MODELS` is used in place of a download.
    """
    name = os.fspath(name)
    graph = _graph_named(name)
    model = Model(Modality.VOICE, KIND, {"piece_frames": 1000}, {"graph": np.frombuffer(graph, np.uint8)})
    _check_runs(model, name)
    return model


def kaldi_log_energies(power: np.ndarray) -> np.ndarray:
    """Kaldi's 80 log mel energies (frames, 80), from `power_spectra`."""
    return np.log(np.maximum(power @ filter_bank(_BANDS, 20, 8000), np.finfo(np.float32).eps))


class PretrainedMatcher:
    """The cosine between embeddings of the speech frames."""

    def __init__(self, model: Model) -> None:
        self._session = onnx_session(model.arrays["graph"].tobytes())
        self._piece_frames: int = model.settings["piece_frames"]

    def embed(self, power: np.ndarray) -> np.ndarray:
        energies = kaldi_log_energies(power * np.float32(1e8))  # the level of speech in 16-bit samples
        inputs = {self._session.get_inputs()[0].name: (energies - energies.mean(axis=0))[None]}
        return self._session.run(None, inputs)[-1][0]

    def extract(self, sample: Audio) -> Template:
        speech = find_speech(sample)
        embeddings = [_unit(self.embed(piece.power)) for piece in speech.pieces(self._piece_frames)]
        return _template(SpeechQuality.of(speech), np.sum(embeddings, axis=0))

    def pool(self, templates: Sequence[Template]) -> Template:
        vectors = np.array(sorted((each.vector for each in templates), key=np.ndarray.tobytes))
        heard = [SpeechQuality.from_vector(vector) for vector in vectors]
        return _template(
            SpeechQuality.pooled(heard), np.array([each.seconds for each in heard]) @ vectors[:, SpeechQuality.LENGTH :]
        )

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        return np.einsum("pl,l->p", vectors[:, SpeechQuality.LENGTH :], probe.vector[SpeechQuality.LENGTH :]).astype(
            np.float64
        )


def _template(heard: SpeechQuality, embedding: np.ndarray) -> Template:
    vector = np.concatenate([heard.to_vector(), _unit(embedding)], dtype=np.float32)
    return Template(vector, float(heard.quality), heard.condition)


def _unit(embedding: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(embedding)
    if not 0 < length < np.inf:
        raise UnusableCaptureError("the voice model gave no usable embedding")
    return embedding / length


def _check_runs(model: Model, name: str) -> None:
    try:
        matcher = PretrainedMatcher(model)
        shapes = {matcher.embed(np.ones((frames, 257), np.float32)).shape for frames in (70, 100)}
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise InputError(name, f"not an ONNX model that takes (batch, frames, {_BANDS}) filter banks") from error
    if len(shapes) > 1 or len(shapes.pop()) != 1:
        raise InputError(name, "the model does not give one embedding a recording")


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
