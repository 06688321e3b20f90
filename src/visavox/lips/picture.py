"""The lip track that the page animates beside a decision."""

from typing import Any

import numpy as np

from visavox.core import LipTrack, Template
from visavox.lips.layouts import lattice
from visavox.lips.posture import correct_posture

_MOST_FRAMES = 90


def draw(track: LipTrack, probe: Template, reference: Template | None) -> dict[str, Any]:
    """(frames, 200, 2) from the front, in hundredths of the mouth's width, with y up."""
    flat = correct_posture(lattice(track.points[:_MOST_FRAMES]))[..., :2]
    return {"lips": np.round(100 * flat.astype(float) / np.ptp(flat[..., 0]), 1).tolist()}
