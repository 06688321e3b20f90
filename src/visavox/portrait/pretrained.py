"""The portrait model: two downloaded networks, and the statistics and calibration that ship for them."""

import logging
from dataclasses import replace

import numpy as np

from visavox.core import Model, ModelUnavailableError
from visavox.core.model import SHIPPED
from visavox.core.model_files import PinnedFile, hub_url
from visavox.portrait.networks import SIDE, Detector, Embedder

STATISTICS = SHIPPED / "portrait.npz"
_YUNET, _SFACE = "face_detection_yunet_2023mar_int8bq.onnx", "face_recognition_sface_2021dec_int8bq.onnx"
DETECTOR = PinnedFile(
    "the face detector YuNet",
    _YUNET,
    hub_url("opencv/face_detection_yunet", "main", _YUNET),  # the hash pins it
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
)
EMBEDDER = PinnedFile(
    "the portrait model SFace",
    _SFACE,
    hub_url("opencv/face_recognition_sface", "3d7082438a6e4551e840c9b2bb60b71e8da4b524", _SFACE),
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
FILES = (DETECTOR, EMBEDDER)
_TOLERANCE = 0.02  # of an answer's length


def pretrained_model() -> Model:
    """Calibrated only if the networks answer a fixed picture as those did that the calibration was fitted with."""
    shipped, arrays, fits = Model.load(STATISTICS), {}, True
    for name, file in {"detector": DETECTOR, "embedder": EMBEDDER}.items():
        path = file.find()
        try:
            arrays[name] = np.fromfile(path, np.uint8)
            expected = shipped.arrays[f"{name}_answer"]
            miss = np.linalg.norm(answer(name, arrays[name].tobytes()) - expected) / np.linalg.norm(expected)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelUnavailableError(path, f"{file.title} is damaged: get it again from {file.url}") from error
        if not miss < _TOLERANCE:
            logging.getLogger("visavox").warning("%s is not %s as published, so needs `calibrate`.", path, file.title)
            fits = False
    model = replace(shipped, arrays={**shipped.arrays, **arrays}, calibration=None)
    return replace(model, calibration={**(shipped.calibration or {}), "model_id": model.id}) if fits else model


def answer(name: str, graph: bytes) -> np.ndarray:
    rows, columns, colours = np.indices((SIDE, SIDE, 3))
    picture = (128 + 100 * np.sin(rows * (colours + 1) / 9) * np.cos(columns / 7)).astype(np.uint8)
    return Detector(graph).outputs(picture)[-1].ravel() if name == "detector" else Embedder(graph).embed(picture)
