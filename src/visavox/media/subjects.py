"""Which of the faces in a picture it is of. Places are complex numbers x + iy in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

SEVERAL_FACES = "more than one face in view"
_CLEARLY_SMALLER = 0.75  # of the largest face's size
_EDGE = 0.02  # of a face's size; a detector ends a cut face's box at about the edge


class Box(NamedTuple):
    centre: complex
    extent: complex  # width + i height

    @property
    def size(self) -> float:
        return (self.extent.real * self.extent.imag) ** 0.5

    def is_clearly_smaller(self, other: "Box") -> bool:
        return self.size < _CLEARLY_SMALLER * other.size

    def is_cut_off(self, picture: complex) -> bool:
        before, after = self.centre - self.extent / 2, picture - self.centre - self.extent / 2
        return min(before.real, before.imag, after.real, after.imag) < _EDGE * self.size


def subjects(faces: Sequence[Box], picture: complex) -> list[int]:
    """Which faces are about as large as the largest; and of those the whole ones, if any are.

    Size comes first, so that someone in the background never stands in for a visitor who is too close.
    """
    large = [index for index, face in enumerate(faces) if not any(map(face.is_clearly_smaller, faces))]
    return [index for index in large if not faces[index].is_cut_off(picture)] or large
