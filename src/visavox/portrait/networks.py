"""The two pretrained networks: YuNet finds faces (Wu et al. 2023), and SFace describes them (Zhong et al. 2021)."""

from typing import NamedTuple

import numpy as np

from visavox.core.inference import onnx_session
from visavox.media.subjects import Box
from visavox.portrait.cropping import Similarity, brightened
from visavox.portrait.graphs import runnable

SIDE = 112  # of SFace's input
# Where SFace expects the eyes, the tip of the nose and the corners of the mouth, from left to right as seen.
LAYOUT = np.array([38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j])

_STRIDES = (8, 16, 32)
_LEAST_CONFIDENCE = 0.6


class Detection(NamedTuple):
    box: Box
    points: np.ndarray  # (5,) complex, in the order of `LAYOUT`
    confidence: float

    def seen_through(self, view: Similarity) -> "Detection":
        """In the picture that the searched crop was taken from."""
        box = Box(view.step * self.box.centre + view.origin, abs(view.step) * self.box.extent)
        return Detection(box, view.place(self.points), self.confidence)


class Detector:
    def __init__(self, graph: bytes) -> None:
        self._session = onnx_session(runnable(graph, "input"), unpack_weights=True)

    def outputs(self, pixels: np.ndarray) -> list[np.ndarray]:
        """Class, objectness, box and points, each (1, cells, numbers) at the three strides. `pixels` is RGB."""
        rows, columns = pixels.shape[:2]
        padded = np.zeros((1, 3, rows + -rows % _STRIDES[-1], columns + -columns % _STRIDES[-1]), np.float32)
        padded[0, ::-1, :rows, :columns] = brightened(pixels).transpose(2, 0, 1)
        return self._session.run(None, {"input": padded})

    def detect(self, pixels: np.ndarray) -> list[Detection]:
        """Each face once, surest first."""
        outputs, width = self.outputs(pixels), pixels.shape[1] + -pixels.shape[1] % _STRIDES[-1]
        found = [each for level, stride in enumerate(_STRIDES) for each in _decoded(outputs[level::3], stride, width)]
        faces: list[Detection] = []
        for face in sorted(found, key=lambda face: -face.confidence):
            if not any(_overlap(face.box, other.box) for other in faces):
                faces.append(face)
        return faces


def _overlap(first: Box, second: Box) -> bool:
    return abs(first.centre - second.centre) < max(first.size, second.size) / 2


def _decoded(outputs: list[np.ndarray], stride: int, width: int) -> list[Detection]:
    classes, objects, boxes, points = (output[0] for output in outputs)
    confidences = np.sqrt(np.maximum(classes * objects, 0))[:, 0]
    cells = np.flatnonzero(confidences >= _LEAST_CONFIDENCE)
    if not cells.size:
        return []
    corners = cells % (width // stride) + 1j * (cells // (width // stride))
    centres = (corners + boxes[cells, 0] + 1j * boxes[cells, 1]) * stride
    extents = (np.exp(boxes[cells, 2]) + 1j * np.exp(boxes[cells, 3])) * stride
    places = (corners[:, None] + points[cells].view(np.complex64)) * stride
    return list(map(Detection, map(Box, centres.tolist(), extents.tolist()), places, confidences[cells].tolist()))


class Embedder:
    def __init__(self, graph: bytes) -> None:
        self._session = onnx_session(runnable(graph, "data"), unpack_weights=True)

    def embed(self, aligned: np.ndarray) -> np.ndarray:
        """128 numbers, not normalised, for RGB (112, 112, 3)."""
        return self._session.run(None, {"data": brightened(aligned).transpose(2, 0, 1)[None]})[0][0]
