"""Finding the one face that a picture is of, and aligning it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from visavox.core import UnusableCaptureError
from visavox.media.subjects import SEVERAL_FACES, Box, subjects
from visavox.portrait.cropping import Similarity, crop, shrunk
from visavox.portrait.networks import LAYOUT, SIDE, Detection, Detector

GREY = np.full(3, 1 / 3, np.float32)
_SEARCH_SIDES = (320, 1280)  # the finer search is for a picture whose faces are all small
_SMALL_FACE = 20  # pixels of a search
_CLOSE_UP_SIDE, _CLOSE_UP_FACE = 128, 80  # pixels
_LEAST_CONFIDENCE = 0.75  # in the close-up
_SURE, _SURER_BY = 0.91, 0.02  # a less sure face may lie on its side or its head
_LEVEL_RADIANS, _MOST_TURNS = 0.05, 4
_MOST_FACES_CHECKED = 6


@dataclass(frozen=True, eq=False)
class AlignedFace:
    pixels: np.ndarray  # RGB (112, 112, 3) uint8
    points: np.ndarray  # (5,) complex: the eyes, nose and mouth corners in `pixels`
    scale: float  # the picture's pixels to one of these
    confidence: float
    whole: bool  # whether those five points are all within the picture

    @cached_property
    def grey(self) -> np.ndarray:
        """(68, 60) from the brows to the mouth, between the cheeks."""
        return self.pixels[36:104, 26:86] @ GREY


def aligned_face(detector: Detector, image: Image.Image) -> AlignedFace:
    face = subject_of(detector, image)
    view = Similarity.fitted(LAYOUT, face.points)
    whole = all(0 < point.real < image.width and 0 < point.imag < image.height for point in face.points)
    points = (face.points - view.origin) / view.step
    return AlignedFace(crop(image, view, SIDE), points, abs(view.step), face.confidence, whole)


def subject_of(detector: Detector, image: Image.Image) -> Detection:
    """The largest face. Another that is neither clearly smaller nor cut off by the edge makes the picture unusable."""
    boxes, faces, size = list[Box](), list[Detection](), complex(*image.size)
    for rough in _search(detector, image)[:_MOST_FACES_CHECKED]:
        if len(boxes) in subjects([*boxes, rough.box], size) and (face := _upright(detector, image, rough)):
            boxes.append(rough.box)
            faces.append(face)
    if not faces:
        raise UnusableCaptureError("no face in view; look at the camera, with nothing covering the face")
    first, *others = subjects(boxes, size)
    if others:
        raise UnusableCaptureError(SEVERAL_FACES)
    return faces[first]


def _search(detector: Detector, image: Image.Image) -> list[Detection]:
    """Largest first."""
    for side in _SEARCH_SIDES:
        pixels, factor = shrunk(image, side)
        faces = sorted(detector.detect(pixels), key=lambda face: -face.box.size)
        if factor == 1 or (faces and faces[0].box.size >= _SMALL_FACE):
            break
    return [face.seen_through(Similarity(factor, 0)) for face in faces]


def _upright(detector: Detector, image: Image.Image, rough: Detection) -> Detection | None:
    """The detector also finds a face that is upside down, and then puts the points in the wrong places."""
    face = _close_up(detector, image, rough.box, _roll(rough))
    if face and face.confidence >= _SURE:
        return face
    turned = filter(None, (_close_up(detector, image, rough.box, turn) for turn in (1j, -1, -1j)))
    best = max(turned, key=lambda each: each.confidence, default=None)
    return best if best and best.confidence > max(_SURE, face.confidence + _SURER_BY if face else 0) else face


def _close_up(detector: Detector, image: Image.Image, box: Box, roll: complex) -> Detection | None:
    """Looks at one size, turning until the face is level, to place the points well and weed out what is no face."""
    for _ in range(_MOST_TURNS):
        step = roll * box.size / _CLOSE_UP_FACE
        view = Similarity(step, box.centre - step * _CLOSE_UP_SIDE * (0.5 + 0.5j))
        seen = (face.seen_through(view) for face in detector.detect(crop(image, view, _CLOSE_UP_SIDE)))
        face = next((face for face in seen if abs(face.box.centre - box.centre) < box.size / 3), None)
        if face is None or face.confidence < _LEAST_CONFIDENCE:
            return None
        if abs(_roll(face) - roll) < _LEVEL_RADIANS:
            break
        roll = _roll(face)
    return face


def _roll(face: Detection) -> complex:
    """A unit step across the face, by the line from eyes to mouth: the detector draws the eyes too level."""
    down = complex(face.points[3:].sum() - face.points[:2].sum())
    return down / abs(down) / 1j if down else 1
