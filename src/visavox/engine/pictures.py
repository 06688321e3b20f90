"""What can be drawn beside a decision."""

from collections.abc import Callable, Sequence
from typing import Any

from visavox.core import Family, Template
from visavox.core.modality import load
from visavox.engine.extraction import Extraction


def pictures(extractions: Sequence[Extraction], reference: Callable[[Family], Template | None]) -> dict[str, Any]:
    """Images or JSON by name, from extractions that kept their samples. `reference` gives what they were held to."""
    drawn: dict[str, Any] = {}
    for extraction in extractions:
        for family, template in extraction.templates.items():
            if draw := family.modality.declaration.picture:
                drawn |= load(draw)(extraction.samples[family.modality], template, reference(family))
    return drawn
