"""What an aligned face's pixels say of how it was pictured."""

import numpy as np

from visavox.portrait.finding import AlignedFace

_FACE = np.s_[24:104, 24:88]  # from the forehead to below the mouth, between the cheeks
_CELL = 16  # pixels


def cues(face: AlignedFace) -> np.ndarray:
    """Light, and detail at three scales, in each of 20 cells; then a few for the whole face. Exposure cancels out."""
    colours = face.pixels[_FACE].astype(np.float32)
    grey = colours.mean(axis=2)
    light = np.log(grey / (grey.mean() + 1) + 0.1)
    edges = [np.abs(np.diff(light, axis=axis, append=light.take([-1], axis))) for axis in (0, 1)]
    grain = np.abs(light - _blocks(light, 2).repeat(2, 0).repeat(2, 1))
    shapes = np.abs(_blocks(light, 4) - _blocks(light, 8).repeat(2, 0).repeat(2, 1))
    cells = [*(_blocks(each, _CELL) for each in (*edges, grain)), _blocks(shapes, _CELL // 4)]
    tint = (colours[..., 0] - colours[..., 2]) / (grey + 20)
    whole = [
        *(np.mean(grey > 245), np.mean(light < -1), tint.std(), np.log(grey.std() + 1), np.log(min(face.scale, 1))),
        *(np.log(np.quantile(each, [0.25, 0.95]) + 0.003) for each in edges),
        face.confidence,
    ]
    return np.hstack([_blocks(light, _CELL).ravel(), np.log(np.ravel(cells) + 0.003), *whole], dtype=np.float32)


def _blocks(values: np.ndarray, side: int) -> np.ndarray:
    return values.reshape(len(values) // side, side, -1, side).mean(axis=(1, 3))
