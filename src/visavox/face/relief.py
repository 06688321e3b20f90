"""Whether a posed surface is a face. A skull or a shoulder fits the mean face well enough, but has no features."""

import numpy as np

from visavox.face import grid
from visavox.face.fitting import Fit
from visavox.face.rendering import Rendering

LIKELY, CERTAIN = 0.0, 4.0  # of `face_evidence`

_NOSE = grid.ellipse(8, 26, 28)
_SOCKETS = [np.hypot((grid.X_MM - x_mm) / 28, (grid.Y_MM - 36) / 22) < 1 for x_mm in (-25, 25)]
_FINE_MM, _BROAD_MM = 2.5, 12.0  # relief is the shape between these scales
_MIN_FEATURES = 0.75
_UNMISTAKABLE_FEATURES = 0.88  # above those of any other surface tried
_MIN_CELLS = 15


def face_evidence(face: Rendering, fit: Fit) -> float:
    """Roughly the log odds of a face: it has a nose and an eye socket, is mostly seen, and has an ordinary shape.

    The weights are a logistic regression of simulated faces against ears, chins, necks, shoulders and lumps.
    """
    features = _features(face, fit.face)
    coverage = np.isfinite(face.depth).sum() / np.isfinite(fit.face).sum()
    evidence = 25.6 * features + 18.0 * coverage - 6.4 * np.log1p(fit.strangeness) - 7.4
    evidence += 80 * max(0.0, features - _UNMISTAKABLE_FEATURES)  # however strange the rest, as in a broad grin
    return float(evidence) if features >= _MIN_FEATURES else -np.inf


def _features(face: Rendering, fitted: np.ndarray) -> float:
    """How well the relief of the nose and of the better eye socket agrees with the fitted face's; 1 at best."""
    sampled, seen = np.isfinite(face.sampled), np.isfinite(face.depth)
    images = np.where(sampled, [face.sampled, fitted, np.ones_like(fitted)], np.float32(0))
    fine, broad = grid.blur(images, _FINE_MM), grid.blur(images, _BROAD_MM)
    reliefs = fine[:2] / (fine[2] + 1e-6) - broad[:2] / (broad[2] + 1e-6)

    def found(region: np.ndarray, share_needed: float) -> float:
        return _concordance(reliefs, region & sampled) * min(1.0, seen[region].mean() / share_needed)

    return (found(_NOSE, 0.35) + max(found(socket, 0.5) for socket in _SOCKETS)) / 2


def _concordance(reliefs: np.ndarray, region: np.ndarray) -> float:
    """Like a correlation of two images (2, rows, columns) without their tilts, but also needing equal heights."""
    if region.sum() < _MIN_CELLS:
        return 0.0
    tilts, values = np.stack([np.ones(region.sum()), grid.X_MM[region], grid.Y_MM[region]], 1), reliefs[:, region].T
    one, other = (values - tilts @ np.linalg.lstsq(tilts, values)[0]).T
    return float(2 * (one @ other) / (one @ one + other @ other + 1e-9))
