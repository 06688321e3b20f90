"""The few directions in which lips really vary, out of a lattice's 600 coordinates."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Description:
    """One window of speech in the basis."""

    mean: np.ndarray  # (components,) mostly the shape of the lips
    motion: np.ndarray  # (frames, components) with the speaker's shape taken out


@dataclass(frozen=True, eq=False)
class Basis:
    centre: np.ndarray  # (600,) mm
    directions: np.ndarray  # (600, components)
    shape_part: np.ndarray  # (components, components) keeps what is steady within a clip but differs between clips

    def describe(self, window: np.ndarray) -> Description:
        """A window (frames, 200, 3). Only shape is subtracted, not the whole mean, so a wide-open mouth stays wide."""
        frames = (window.reshape(len(window), -1) - self.centre) @ self.directions
        mean = frames.mean(axis=0)
        return Description(mean, frames - mean @ self.shape_part)
