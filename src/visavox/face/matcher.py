"""The default face matcher: regional partial ICP and a learned vector, in one raw score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visavox.core import Model, Scan, Template, UnusableCaptureError
from visavox.face import grid
from visavox.face.artefacts import Artefacts
from visavox.face.embedding import ShapeSpace
from visavox.face.posing import Poser
from visavox.face.regions import Regions
from visavox.face.rendering import Rendering

KIND = "regional-icp"
CONDITION = "scan"
MAX_SURFACES = 8  # a person's best; each more costs time and gives a stranger another try

_TELLING = grid.ellipse(22, 58, 58)
_HALF_QUALITY_NOISE_MM = 1.8
_DISTANCE_FLOOR = 4.0  # squared; a vector's own noise is about five times this


class Measures(NamedTuple):
    """What is taken from a scan before anything about people is learned."""

    coefficients: np.ndarray  # (modes,)
    surface: bytes
    quality: float


class FaceMatcher:
    def __init__(self, model: Model) -> None:
        self._arrays, self._settings = model.arrays, model.settings
        self._poser = Poser(model.arrays)
        self._shapes = ShapeSpace(model.arrays["mean_face"], model.arrays["modes"])
        self._artefacts = Artefacts(model.arrays["modes"])
        self._regions = Regions(model.arrays["mean_face"], model.settings["regions"])

    def extract(self, sample: Scan) -> Template:
        measures = self.measure(sample)
        if reason := self._artefacts.found_in(measures.coefficients, measures.surface):
            raise UnusableCaptureError(reason)
        return self.template_of(measures)

    def measure(self, scan: Scan) -> Measures:
        return self.measure_posed(self._poser.pose(scan))

    def measure_posed(self, face: Rendering) -> Measures:
        noise_mm = face.noise_mm / np.sqrt(face.filled)  # fewer points leave more of their noise in the surface
        quality = np.isfinite(face.depth)[_TELLING].mean() / (1 + (noise_mm / _HALF_QUALITY_NOISE_MM) ** 2)
        return Measures(self._shapes.coefficients(face.depth), grid.pack(face.depth), float(quality))

    def template_of(self, measures: Measures) -> Template:
        vector = (measures.coefficients - self._arrays["centre"]) @ self._arrays["projection"]
        return Template(vector.astype(np.float32), measures.quality, CONDITION, (measures.surface,))

    def pool(self, templates: Sequence[Template]) -> Template:
        ordered = sorted(templates, key=lambda each: (-each.quality, each.vector.tobytes()))
        vector = np.average([each.vector for each in ordered], axis=0, weights=[each.quality for each in ordered])
        surfaces = tuple(dict.fromkeys(surface for each in ordered for surface in each.details))
        return Template(vector.astype(np.float32), ordered[0].quality, CONDITION, surfaces[:MAX_SURFACES])

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        if details is None or not len(vectors):
            return np.polyval(self._settings["estimate"], self._vector_scores(probe.vector, vectors))
        return self._vector_scores(probe.vector, vectors) + self._surface_scores(probe.details, details)

    def embeddings(self, vectors: np.ndarray) -> np.ndarray:
        return vectors

    def _vector_scores(self, probe: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Minus the log of a squared distance, eased for faces far from the average: fewer people resemble them.

        A `rarity` of 1 would be the cosine, under which all who share a departure from the training people look alike.
        """
        lengths = np.einsum("ij,ij->i", vectors, vectors).astype(np.float64) + probe @ probe + _DISTANCE_FLOOR
        distances = lengths - 2 * np.einsum("ij,j->i", vectors, probe)  # unlike BLAS, the same in any batch
        return self._settings["rarity"] * np.log(lengths) - np.log(distances)

    def _surface_scores(self, probe: Sequence[bytes], details: Sequence[Sequence[bytes]]) -> np.ndarray:
        """A person's best surface, averaged over the probe's, less what a stranger gains from the extra scans."""
        surfaces, counts = [surface for own in details for surface in own], np.array([len(own) for own in details])
        scores = [self._regions.similarity(surface, surfaces) for surface in probe]
        best = np.maximum.reduceat(scores, np.cumsum(counts) - counts, axis=1).mean(axis=0)
        return best - self._settings["extra_scan_cost"] * np.log(counts)
