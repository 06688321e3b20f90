"""Which of the faces in a picture it is of. Places are complex numbers x + iy in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

SEVERAL_FACES = "more than one face in view"
_CLEARLY_SMALLER, _BACKGROUND = 0.75, 0.55  # of the largest face's size
_EDGE = 0.02  # of a face's size; a detector ends a cut face's box at about the edge


class Box(NamedTuple):
    centre: complex
    extent: complex  # width + i height

    @property
    def size(self) -> float:
        return (self.extent.real * self.extent.imag) ** 0.5

    def is_cut_off(self, picture: complex) -> bool:
        before, after = self.centre - self.extent / 2, picture - self.centre - self.extent / 2
        return min(before.real, before.imag, after.real, after.imag) < _EDGE * self.size


def subjects(faces: Sequence[Box], picture: complex) -> list[int]:
    """Which faces are whole, and about as large as the largest whole one.

    Someone in the background never stands in for a visitor who is so close as to be cut off.
    """
    largest = max((face.size for face in faces), default=0)
    near = [index for index, face in enumerate(faces) if face.size >= _BACKGROUND * largest]
    whole = [index for index in near if not faces[index].is_cut_off(picture)] or near
    return [
        index for index in whole if all(faces[index].size >= _CLEARLY_SMALLER * faces[other].size for other in whole)
    ]
