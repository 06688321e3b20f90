"""What an aligned face's pixels say of how it was pictured."""

import numpy as np

from visavox.portrait.cropping import blocks, quantile
from visavox.portrait.finding import GREY, AlignedFace

_FACE = np.s_[24:104, 24:88]  # from the forehead to below the mouth, between the cheeks
_CELL = 16  # pixels


def cues(face: AlignedFace) -> np.ndarray:
    """Light, and detail at three scales, in each of 20 cells; then a few for the whole face. Exposure cancels out."""
    colours = face.pixels[_FACE].astype(np.float32)
    grey = colours @ GREY
    light = np.log(grey / (grey.mean() + 1) + 0.1)
    edges = [np.abs(np.diff(light, axis=axis, append=light.take([-1], axis))) for axis in (0, 1)]
    grain = np.abs(light - blocks(light, 2).repeat(2, 0).repeat(2, 1))
    shapes = np.abs(blocks(light, 4) - blocks(light, 8).repeat(2, 0).repeat(2, 1))
    cells = [*(blocks(each, _CELL) for each in (*edges, grain)), blocks(shapes, _CELL // 4)]
    tint = (colours[..., 0] - colours[..., 2]) / (grey + 20)
    whole = [
        *(np.mean(grey > 245), np.mean(light < -1), tint.std(), np.log(grey.std() + 1), np.log(min(face.scale, 1))),
        *(np.log(quantile(each, share) + 0.003) for each in edges for share in (0.25, 0.95)),
        face.confidence,
    ]
    return np.hstack([blocks(light, _CELL).ravel(), np.log(np.ravel(cells) + 0.003), *whole], dtype=np.float32)
