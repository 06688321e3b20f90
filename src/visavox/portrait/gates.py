"""What makes a face unusable, or only poor, in words that a visitor can act on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from visavox.core import UnusableCaptureError
from visavox.portrait.cropping import blocks, quantile
from visavox.portrait.finding import AlignedFace
from visavox.portrait.networks import LAYOUT

UNCLEAR = "the face is covered or unclear; show all of it, in even light"


class Gate(NamedTuple):
    measure: Callable[[AlignedFace], float]  # more is better
    least: float
    good: float
    reason: str


def eyes_apart(face: AlignedFace) -> float:
    """In the picture's pixels, were the face seen from the front."""
    return face.scale * abs(LAYOUT[1] - LAYOUT[0])


def light(face: AlignedFace) -> float:
    """Of the lightest parts, which depend on the skin's tone less than the mean does."""
    return quantile(face.grey, 0.9)


def unburnt(face: AlignedFace) -> float:
    return float(np.mean(face.grey < 250))


def evenness(face: AlignedFace) -> float:
    """The darker side's light over the lighter side's."""
    darker, lighter = sorted((face.grey[:, :20].mean(), face.grey[:, -20:].mean()))
    return float(darker / (lighter + 1))


def frontal(face: AlignedFace) -> float:
    """1 with the nose midway between the eyes, and a half with it below one of them."""
    left, right, nose, *mouth = face.points
    return 1 - abs(((nose - (left + right + sum(mouth)) / 4) / (right - left)).real)


def sharpness(face: AlignedFace) -> float:
    """Curvature over slope, a few pixels wide so that grain hardly counts, along the axis that has less."""
    grey = blocks(face.grey, 2)
    return float(min(np.diff(grey, 2, axis).std() / (np.diff(grey, 1, axis).std() + 0.1) for axis in (0, 1)))


_GATES = (
    Gate(lambda face: face.whole, 1, 1, "the face is cut off by the edge; move to the middle of the picture"),
    Gate(eyes_apart, 13, 22, "the face is too small; come closer to the camera"),
    Gate(light, 20, 45, "the picture is too dark; face the light"),
    Gate(unburnt, 0.4, 0.8, "the picture is too bright; move out of the glare"),
    Gate(frontal, 0.3, 0.55, "the face is turned away; look straight at the camera"),
    Gate(evenness, 0.22, 0.4, "half of the face is in shadow; face the light"),
    Gate(sharpness, 0.41, 0.6, "the picture is blurred; hold still, and check the camera's focus"),
)


def obstacle(face: AlignedFace) -> str | None:
    return next((gate.reason for gate in _GATES if gate.measure(face) < gate.least), None)


def admit(face: AlignedFace) -> AlignedFace:
    if reason := obstacle(face):
        raise UnusableCaptureError(reason)
    return face


def faults(face: AlignedFace) -> tuple[str, ...]:
    """Why a face is poor, for one that is."""
    return tuple(gate.reason for gate in _GATES if gate.measure(face) < gate.good) or (UNCLEAR,)
