"""The face detector and the landmark network, on LiteRT."""

import cmath
import io
import threading
import zipfile
from typing import Any, NamedTuple

import numpy as np

from visavox.core import require
from visavox.core.model_files import PinnedFile
from visavox.media.video.pictures import Picture, Square

LANDMARKER = PinnedFile(
    "the face landmark model",
    "face_landmarker.task",
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/face_landmarker.task",
    "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
)
FILES = (LANDMARKER,)

MARGIN = 1.5  # a crop's side over the face's
_SURELY_UPRIGHT = 1.7  # the detector's logit: about 2.5 for a face, and up to 1.3 for one upside down
_EYE_CORNERS = [33, 263]
_DETECTOR_PIXELS, _LANDMARK_PIXELS = 128, 256


def _anchors(cells: int, repeats: int) -> np.ndarray:
    centres = (np.arange(cells) + 0.5) / cells
    return np.repeat((centres + 1j * centres[:, None]).ravel(), repeats)


_ANCHORS = np.concatenate([_anchors(16, 2), _anchors(8, 6)])  # (896,) from 0 to 1 across the crop
_of_thread = threading.local()


class Face(NamedTuple):
    landmarks: np.ndarray  # (478, 3) in shown pixels, with z away from the camera
    crop: Square  # for the next frame


class Networks:
    """An interpreter holds its own tensors, so each thread has its own."""

    def __init__(self, litert: Any, bundle: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
            self._detector = _Network(litert, archive.read("face_detector.tflite"), black=-1.0)
            self._landmarker = _Network(litert, archive.read("face_landmarks_detector.tflite"), black=0.0)

    @classmethod
    def of_this_thread(cls) -> "Networks":
        litert, path = require("ai_edge_litert.interpreter", "video"), LANDMARKER.find()
        if getattr(_of_thread, "path", None) != path:
            _of_thread.networks = cls(litert, LANDMARKER.read())
            _of_thread.path = path
        return _of_thread.networks

    def detect(self, picture: Picture, window: Square) -> list[Square]:
        """A landmark crop for each face in a window, surest first."""
        regressions, logits = (output[0] for output in self._detector.run(picture, window))
        faces: list[Square] = []
        for anchor in sorted(np.flatnonzero(logits[:, 0] > 0), key=lambda anchor: -logits[anchor, 0]):
            offset, extent, left_eye, right_eye = regressions[anchor, :8].view(np.complex64) / _DETECTOR_PIXELS
            size = MARGIN * float(max(extent.real, extent.imag)) * abs(window.side)
            face = Square.around(
                complex(window.place(_ANCHORS[anchor] + offset)), size, (right_eye - left_eye) * window.side
            )
            if size > 0 and not any(same_face(face, other) for other in faces):
                faces.append(face)
        return faces

    def upright(self, picture: Picture, crop: Square) -> Square:
        """The crop, or a new one if the detector is surer of the face turned. Landmarks fit it upside down too."""

        def sureness(window: Square) -> float:
            return float(self._detector.run(picture, window)[1].max())

        windows = [Square(crop.centre, 1.3 * crop.side * 1j**quarters) for quarters in range(4)]
        if sureness(windows[0]) > _SURELY_UPRIGHT or (best := max(windows, key=sureness)) is windows[0]:
            return crop
        return next(iter(self.detect(picture, best)), crop)

    def face_in(self, picture: Picture, crop: Square) -> Face | None:
        points, presence_logit, _ = self._landmarker.run(picture, crop)
        if not presence_logit.item() > 0:
            return None
        x, y, z = points.reshape(-1, 3).T.astype(np.float64) / _LANDMARK_PIXELS
        places = crop.place(x + 1j * y)
        return Face(np.array([places.real, places.imag, z * abs(crop.side)]).T, _crop_around(places))


def _crop_around(places: np.ndarray) -> Square:
    """Centred on the face, and turned so that the eyes are level."""
    level = cmath.rect(1, cmath.phase(places[_EYE_CORNERS[1]] - places[_EYE_CORNERS[0]]))
    upright = places / level
    low, high = complex(upright.real.min(), upright.imag.min()), complex(upright.real.max(), upright.imag.max())
    return Square((low + high) / 2 * level, MARGIN * max((high - low).real, (high - low).imag) * level)


def same_face(first: Square, second: Square) -> bool:
    """Whether one's centre lies within the other face."""
    return abs(first.centre - second.centre) < max(abs(first.side), abs(second.side)) / MARGIN / 2


class _Network:
    def __init__(self, litert: Any, graph: bytes, black: float) -> None:
        self._interpreter = litert.Interpreter(model_content=graph, num_threads=1)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._black = black

    def run(self, picture: Picture, square: Square) -> list[np.ndarray]:
        picture.crop(square, self._input()[0], self._black)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]
