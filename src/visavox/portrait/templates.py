"""A portrait's template: a direction, the part of a cosine that conditions may explain, and its weight in a pool."""

from collections.abc import Sequence

import numpy as np

from visavox.core import Template

CONDITION = "picture"
_SHARED, _WEIGHT, DIRECTION = 0, 1, np.s_[2:]
_MOST_SHARED = 0.6


def template(direction: np.ndarray, shared: float, quality: float, remarks: tuple[str, ...] = ()) -> Template:
    return Template(np.r_[shared, quality**2, direction].astype(np.float32), quality, CONDITION, remarks=remarks)


def pooled(templates: Sequence[Template]) -> Template:
    vectors = np.array(sorted((each.vector for each in templates), key=np.ndarray.tobytes), np.float64)
    mean = np.average(vectors, axis=0, weights=vectors[:, _WEIGHT])
    length = np.linalg.norm(mean[DIRECTION])
    shared = min(mean[_SHARED] / length**2, _MOST_SHARED)  # a mean loses each picture's noise, but not what they share
    return template(mean[DIRECTION] / length, shared, max(each.quality for each in templates))


def scores(probe: Template, vectors: np.ndarray) -> np.ndarray:
    """The signed square of the cosine beyond what both pictures' conditions may explain.

    Strangers' cosines are normal about 0, so the log-likelihood ratio is a straight line in the square.
    """
    cosines = np.einsum("pl,l->p", vectors[:, DIRECTION], probe.vector[DIRECTION]).astype(np.float64)
    shared = np.sqrt(vectors[:, _SHARED] * probe.vector[_SHARED])
    beyond = np.maximum((cosines - shared) / (1 - shared), -1)
    return beyond * np.abs(beyond)
