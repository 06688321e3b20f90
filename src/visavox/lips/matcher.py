"""The lips modality: a track becomes an embedding of how the lips move, beside their mean shape."""

from collections.abc import Sequence

import numpy as np

from visavox.core import LipTrack, Model, Template, UnusableCaptureError
from visavox.core.inference import onnx_session
from visavox.lips.basis import Basis, Description
from visavox.lips.likelihood import log_likelihood_ratios
from visavox.lips.sequence import FRAME_RATE, speaking_windows

KIND = "lip-embedding"
GRAPH_INPUT = "motion"

_FULL_QUALITY_S = 3.0


class LipMatcher:
    """A template's vector is the mean over its captures, followed by their number."""

    def __init__(self, model: Model) -> None:
        arrays = model.arrays
        self._basis = Basis(arrays["centre"], arrays["directions"], arrays["shape_part"])
        self._network = onnx_session(arrays["graph"].tobytes())
        self._origin, self._axes, self._between = arrays["origin"], arrays["axes"], arrays["between"]

    def extract(self, sample: LipTrack) -> Template:
        return self.template([self._basis.describe(window) for window in speaking_windows(sample)], sample.source)

    def template(self, windows: Sequence[Description], condition: str) -> Template:
        """Windows of one track share a sitting and a tracker's fit, so together they count as one capture."""
        frames = [len(window.motion) for window in windows]
        features = np.average([self._features(window) for window in windows], axis=0, weights=frames)
        vector = np.append((features - self._origin) @ self._axes, 1).astype(np.float32)
        if not np.isfinite(vector).all():
            raise UnusableCaptureError("the landmarks do not form a mouth")
        return Template(vector, min(1.0, sum(frames) / FRAME_RATE / _FULL_QUALITY_S), condition)

    def pool(self, templates: Sequence[Template]) -> Template:
        # The same capture given twice is no further evidence. Sorting makes the sum independent of the order.
        distinct = [each for _, each in sorted({each.vector.tobytes(): each for each in templates}.items())]
        vectors = np.array([each.vector for each in distinct], np.float64)
        counts = vectors[:, -1]
        vector = np.append(np.average(vectors[:, :-1], axis=0, weights=counts), counts.sum()).astype(np.float32)
        # A mix of sensors is a condition of its own, which no curve for a single sensor covers.
        condition = "&".join(sorted({part for each in templates for part in each.condition.split("&")}))
        return Template(vector, min(1.0, sum(each.quality for each in distinct)), condition)

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        *mean, count = probe.vector.tolist()
        return log_likelihood_ratios(np.array(mean), count, vectors[:, :-1], vectors[:, -1], self._between)

    def embeddings(self, vectors: np.ndarray) -> np.ndarray:
        """Each axis counts as it does in the ratio for two single captures."""
        return vectors[:, :-1] * np.sqrt(self._between / (2 * self._between + 1)).astype(np.float32)

    def _features(self, window: Description) -> np.ndarray:
        (embedding,) = self._network.run(None, {GRAPH_INPUT: window.motion[None]})
        return np.concatenate([embedding[0], window.mean])
