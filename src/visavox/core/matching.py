"""The contract between a modality and the rest of the product."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True, eq=False)
class Template:
    """What is kept of one capture, or of several pooled. Probes and enrolled people have the same form."""

    vector: np.ndarray  # (length,) float32, finite; held in memory for a whole gallery
    quality: float  # 0 to 1; the calibration reads a pair's score in the light of both qualities
    condition: str  # the kind of sensor or channel; a pair's conditions pick the calibration curve
    details: tuple[bytes, ...] = ()  # one packed array a capture, read only for shortlisted people


class Matcher(Protocol):
    """One modality's algorithm, built from a `Model`. Safe to call from several threads at once."""

    def extract(self, sample: Any) -> Template:
        """The template of one sample, or `UnusableCaptureError` with the reason."""

    def pool(self, templates: Sequence[Template]) -> Template:
        """One template for one or more captures of a person, whatever their order."""

    def score(
        self, probe: Template, vectors: np.ndarray, details: Sequence[Sequence[bytes]] | None = None
    ) -> np.ndarray:
        """Finite raw scores (people,) of a pooled probe against pooled vectors (people, length); higher is more alike.

        Each score depends on its own pair alone. Without `details` it is a quick estimate on the same scale.
        """
