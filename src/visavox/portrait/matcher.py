"""Photos and videos to templates, and templates to scores."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
from PIL import Image

from visavox.core import Model, Photo, Template, UnusableCaptureError, Video
from visavox.media.photos import in_detail
from visavox.portrait import gates, templates
from visavox.portrait.conditions import Conditions, shared_part
from visavox.portrait.cues import cues
from visavox.portrait.finding import AlignedFace, aligned_face
from visavox.portrait.networks import Detector, Embedder

_USELESS, _LEAST_FIDELITY, _POOR, _PERFECT = 0.3, 0.55, 0.72, 0.92
_LEAST_STRENGTH = 7.0
_ENOUGH_PIXELS = 0.9  # of a photo, to one of SFace's input


class PortraitMatcher:
    def __init__(self, model: Model) -> None:
        self.detector = Detector(model.arrays["detector"].tobytes())
        self._embedder = Embedder(model.arrays["embedder"].tobytes())
        self._conditions = Conditions(*(model.arrays[field.name] for field in fields(Conditions)))

    def extract(self, sample: Photo | Video) -> Template:
        if isinstance(sample, Video):
            from visavox.portrait.watching import video_template

            return video_template(sample, self.detector, self._describe)
        face = aligned_face(self.detector, Image.fromarray(sample.pixels))
        if face.scale < _ENOUGH_PIXELS and sample.original:
            face = aligned_face(self.detector, Image.fromarray(in_detail(sample).pixels))
        return self._describe(gates.admit(face))

    def pool(self, captures: Sequence[Template]) -> Template:
        return templates.pooled(captures)

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        return templates.scores(probe, vectors)

    def embeddings(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[:, templates.DIRECTION]

    def _describe(self, face: AlignedFace, mirrored: bool = False) -> Template:
        embedding = self._embedder.embed(face.pixels[:, ::-1] if mirrored else face.pixels)
        if not (made := template_of(self._conditions, embedding, cues(face))):
            raise UnusableCaptureError(gates.faults(face)[0])
        return made if made.quality > _quality(_POOR) else replace(made, remarks=gates.faults(face))


def template_of(conditions: Conditions, embedding: np.ndarray, face_cues: np.ndarray) -> Template | None:
    """None for a face that holds too little of the person."""
    fidelity = conditions.fidelity(embedding, face_cues)
    if not (fidelity >= _LEAST_FIDELITY and _LEAST_STRENGTH <= np.linalg.norm(embedding) < np.inf):
        return None
    shared = float(shared_part(embedding, fidelity))
    return templates.template(conditions.direction(embedding), shared, _quality(float(fidelity)))


def _quality(fidelity: float) -> float:
    return min((fidelity - _USELESS) / (_PERFECT - _USELESS), 1.0)
