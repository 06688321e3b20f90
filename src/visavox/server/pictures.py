"""What the page draws beside a decision."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from PIL import Image

from visavox.core import Decision, Medium, UnknownPersonError
from visavox.core.modality import load
from visavox.engine.recogniser import Extraction
from visavox.gallery.gallery import Gallery


def pictures(
    gallery: Gallery, decision: Decision, captures: Sequence[Medium], extractions: Sequence[Extraction]
) -> dict[str, Any]:
    drawn: dict[str, Any] = {}
    for capture, extraction in zip(captures, extractions, strict=True):
        for modality, template in extraction.templates.items():
            reference = None
            with suppress(UnknownPersonError, IndexError):  # removed meanwhile, or enrolled without this modality
                reference = gallery.samples(decision.candidates[0].person, modality)[0]
            if draw := modality.declaration.picture:
                drawn |= load(draw)(modality.declaration.sample(capture), template, reference)
    return {name: _data_url(each) if isinstance(each, Image.Image) else each for name, each in drawn.items()}


def _data_url(image: Any) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
