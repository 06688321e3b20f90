import numpy as np
import pytest

from visavox.core import Modality, Model, load_matcher
from visavox.lips.layouts import LAYOUTS


@pytest.fixture(scope="session")
def matcher():
    return load_matcher(Model.shipped(Modality.LIPS))


@pytest.fixture(scope="session")
def talking_face():
    """Builds landmarks (frames, N, 3) in mm whose lip contours are parabolas, 50 mm wide, under eyes 90 mm apart."""

    def arc(across, height):
        bulge = 1 - across**2
        return np.stack(np.broadcast_arrays(25 * across, height[:, None] * bulge, 10 * bulge), axis=2)

    def build(landmarks, frames=60):
        gap = 5 + 4 * np.sin(np.arange(frames) / 2)
        heights = [np.full(frames, 9.0), np.full(frames, 1.0), -gap, -gap - 9]
        points = np.random.default_rng(0).uniform(40, 70, (1, landmarks, 3)).repeat(frames, axis=0)
        layout = LAYOUTS[landmarks]
        if landmarks == 1347:  # unnamed vertices that cover both lips
            rows = [*np.linspace(*heights[:2], 9), *np.linspace(*heights[2:], 9)]
            points[:, 100:1000] = np.concatenate([arc(np.linspace(-1, 1, 50), row) for row in rows], axis=1)
        for edge, height in zip(layout.contours, heights, strict=True):
            points[:, edge] = arc(np.linspace(-1, 1, len(edge)), height)
        rigid = [[-45, 70, -9], [45, 70, -9], [-16, 70, 0], [16, 70, 0], [0, 75, 12], [0, 35, 30], [0, 22, 15]]
        points[:, layout.rigid] = rigid
        return points

    return build
