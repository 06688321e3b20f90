"""Whether a posed surface is a face. A skull or a shoulder fits the mean face well enough, but has no features."""

from typing import NamedTuple

import numpy as np

from visavox.face import grid
from visavox.face.rendering import Rendering

_NOSE = grid.ellipse(8, 26, 28)
_SOCKETS = [np.hypot((grid.X_MM - x_mm) / 28, (grid.Y_MM - 36) / 22) < 1 for x_mm in (-25, 25)]
_UPPER_FACE = (np.abs(grid.X_MM) < 56) & (np.abs(grid.Y_MM - 20) < 42)
_FINE_MM, _BROAD_MM = 2.5, 12.0  # relief is the shape between these scales
_AGREES_MM = 3.0
_MIN_CELLS = 15


class Likeness(NamedTuple):
    """Each is 1 at best."""

    features: float  # of the relief of the nose and the better eye socket to the mean face's
    closeness: float  # to the mean face, where that stands out from a dome
    coverage: float  # of the upper face

    @property
    def certain(self) -> bool:
        return self.features >= 0.85 and self.coverage >= 0.35

    @property
    def likely(self) -> bool:
        """Weak features (a flat nose, a blurred or covered eye) pass only on a face that is whole and close."""
        return self.certain or self.evidence >= _ENOUGH_EVIDENCE

    @property
    def evidence(self) -> float:
        return self.features + self.closeness + 0.5 * self.coverage


_ENOUGH_EVIDENCE = 1.75


class Relief:
    def __init__(self, mean_face: np.ndarray) -> None:
        self._mean_face = mean_face
        self._upright = grid.planes_of(mean_face)[..., 2]
        self.salience = _height_over_dome(mean_face)

    def likeness(self, face: Rendering) -> Likeness:
        sampled, seen = np.isfinite(face.sampled), np.isfinite(face.depth)
        images = np.where(sampled, [face.sampled, self._mean_face, np.ones_like(face.depth)], np.float32(0))
        fine, broad = grid.blur(images, _FINE_MM), grid.blur(images, _BROAD_MM)
        reliefs = fine[:2] / (fine[2] + 1e-6) - broad[:2] / (broad[2] + 1e-6)

        def found(region: np.ndarray, share_needed: float) -> float:
            return _concordance(reliefs, region & sampled) * min(1.0, seen[region].mean() / share_needed)

        features = (found(_NOSE, 0.35) + max(found(socket, 0.5) for socket in _SOCKETS)) / 2
        distances = ((face.depth - self._mean_face) * self._upright)[seen]
        return Likeness(features, float(closeness(distances, self.salience[seen], 50)), seen[_UPPER_FACE].mean())


def closeness(distances_mm: np.ndarray, salience: np.ndarray, doubt: float) -> np.ndarray:
    """The salient share of points (..., points) near the mean face. `doubt` counts against, so a scrap cannot win."""
    near = np.nansum(salience / (1 + (distances_mm / _AGREES_MM) ** 2), axis=-1)
    return near / (np.nansum(salience, axis=-1) + doubt)


def _concordance(reliefs: np.ndarray, region: np.ndarray) -> float:
    """Like a correlation of two images (2, rows, columns) without their tilts, but also needing equal heights."""
    if region.sum() < _MIN_CELLS:
        return 0.0
    tilts, values = np.stack([np.ones(region.sum()), grid.X_MM[region], grid.Y_MM[region]], 1), reliefs[:, region].T
    one, other = (values - tilts @ np.linalg.lstsq(tilts, values)[0]).T
    return float(2 * (one @ other) / (one @ one + other @ other + 1e-9))


def _height_over_dome(mean_face: np.ndarray) -> np.ndarray:
    x, y, seen = grid.X_MM / 50, grid.Y_MM / 50, np.isfinite(mean_face)
    terms = np.stack([np.ones_like(x), y, x * x, y * y, x**4, x * x * y], axis=-1)
    dome = terms @ np.linalg.lstsq(terms[seen], mean_face[seen])[0]
    return np.abs(mean_face - dome) * grid.planes_of(dome)[..., 2]
