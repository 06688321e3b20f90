"""Turned and scaled crops. Places are complex numbers x + iy in pixels, with y down and (0, 0) at the corner."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

_BRIGHT_ENOUGH = 160  # of 255, for the lightest parts of a picture
_MOST_GAIN = 8


class Similarity(NamedTuple):
    """Takes a crop's places to the picture's."""

    step: complex  # one pixel to the right in the crop
    origin: complex

    @classmethod
    def fitted(cls, in_crop: np.ndarray, in_picture: np.ndarray) -> "Similarity":
        """By least squares."""
        centred = in_crop - in_crop.mean()
        step = np.vdot(centred, in_picture) / np.vdot(centred, centred)
        return cls(complex(step), complex(in_picture.mean() - step * in_crop.mean()))

    def place(self, in_crop: np.ndarray) -> np.ndarray:
        return self.step * in_crop + self.origin


def crop(image: Image.Image, view: Similarity, side: int) -> np.ndarray:
    """RGB (side, side, 3) uint8; black outside the picture."""
    step, origin = view
    if (factor := int(abs(step) / 1.2)) > 1:  # bilinear samples that lie further apart would alias
        corners = view.place(side * np.array([0, 1, 1j, 1 + 1j]))
        left, top = (min(max(int(each.min()), 0), size - 1) for each, size in _by_axis(corners, image))
        right, bottom = (min(max(int(each.max()) + 1, 1), size) for each, size in _by_axis(corners, image))
        image = image.reduce(factor, (left, top, right, bottom))
        step, origin = step / factor, (origin - complex(left, top)) / factor
    matrix = (step.real, -step.imag, origin.real, step.imag, step.real, origin.imag)
    return np.asarray(image.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR))[..., :3]


def shrunk(image: Image.Image, longest: int) -> tuple[np.ndarray, int]:
    """The whole picture within `longest` pixels a side, and the factor by which it shrank."""
    factor = math.ceil(max(image.size) / longest)
    return np.asarray(image.reduce(factor))[..., :3], factor


def brightened(pixels: np.ndarray) -> np.ndarray:
    """As float32, with a dim picture raised to an ordinary exposure."""
    gain = min(max(_BRIGHT_ENOUGH / max(quantile(pixels[::4, ::4], 0.98), 1), 1), _MOST_GAIN)
    return pixels.astype(np.float32) if gain == 1 else np.minimum(pixels * np.float32(gain), 255)


def quantile(values: np.ndarray, share: float) -> float:
    """Without interpolation, and in a tenth of NumPy's time for a small picture."""
    return float(np.partition(values, rank := int(values.size * share), axis=None)[rank])


def blocks(values: np.ndarray, side: int) -> np.ndarray:
    """The means of squares of that side."""
    return _averaging(len(values), side).T @ values @ _averaging(values.shape[1], side)


@cache
def _averaging(length: int, side: int) -> np.ndarray:
    return np.eye(length // side, dtype=np.float32).repeat(side, axis=0) / side


def _by_axis(places: np.ndarray, image: Image.Image) -> list[tuple[np.ndarray, int]]:
    return [(places.real, image.width), (places.imag, image.height)]
