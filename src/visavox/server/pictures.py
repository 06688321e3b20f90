"""What the page draws beside a decision."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from visavox.core import Capture, Decision, LipTrack, Modality, UnknownPersonError
from visavox.face.picture import template_image
from visavox.gallery.gallery import Gallery
from visavox.gallery.recogniser import Extraction
from visavox.lips.layouts import lattice
from visavox.lips.posture import correct_posture

_MOST_FRAMES = 90


def pictures(
    gallery: Gallery, decision: Decision, captures: Sequence[Capture], extractions: Sequence[Extraction]
) -> dict[str, Any]:
    drawn: dict[str, Any] = {}
    for capture, extraction in zip(captures, extractions, strict=True):
        if Modality.FACE in extraction.templates and decision.candidates:
            with suppress(UnknownPersonError, IndexError):  # removed meanwhile, or enrolled without a face
                reference = gallery.samples(decision.candidates[0].person, Modality.FACE)[0]
                drawn["deformation"] = _data_url(template_image(extraction.templates[Modality.FACE], reference))
        for sample in capture.samples:
            if isinstance(sample, LipTrack) and Modality.LIPS in extraction.templates:
                drawn["lips"] = _front_view(lattice(sample.points[:_MOST_FRAMES]))
    return drawn


def _data_url(image: Any) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _front_view(lips: np.ndarray) -> list[Any]:
    """(frames, 200, 2) in hundredths of the mouth's width, with y up."""
    flat = correct_posture(lips)[..., :2]
    return np.round(100 * flat.astype(float) / np.ptp(flat[..., 0]), 1).tolist()
