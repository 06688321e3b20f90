"""The table of modalities, and the contract between each of them and the rest of the product."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

if TYPE_CHECKING:
    import numpy as np


class Modality(StrEnum):
    """Each member names a folder of this package, whose `__init__.py` holds its `DECLARATION`."""

    FACE = "face"
    PORTRAIT = "portrait"
    VOICE = "voice"
    LIPS = "lips"

    @cached_property
    def declaration(self) -> Declaration:
        return importlib.import_module(f"visavox.{self}").DECLARATION


@dataclass(frozen=True)
class Declaration:
    """All that the product knows of a modality. Code is named as "module:name", and loads when first needed."""

    takes: Mapping[type, str | None]
    """The media that it reads. One that the matcher cannot take as it is names a function that converts it."""
    kinds: Mapping[str, str]
    """What builds a `Matcher` from a `Model` of each kind."""
    builtin: str | None = None
    """The file of the model that ships in the package, within `models/`."""
    pretrained: str | None = None
    """What makes a better default `Model` from downloaded files, or raises `ModelUnavailableError`."""
    downloads: str | None = None
    """The `PinnedFile`s that the modality can use."""
    veto: float | None = 0.98
    """The share of impostors whom this modality stops whatever the others say. None for one that is often weak."""
    sees: str | None = None
    """Modalities that see the same thing are not added together: the strongest of them counts."""
    sensors: Mapping[type, str] | None = None
    """Given if conditions are sensors, whose captures are pooled apart. It names that of each converted medium."""
    challenge: str | None = None
    """What gives the part of a sample that shows a phrase being said, from both, or raises `UnusableCaptureError`."""
    presence: str | None = None
    """What raises `UnusableCaptureError` unless a medium shows that its person is the one speaking."""
    picture: str | None = None
    """What draws it: (sample, its template, the best candidate's template or None) to images or JSON, by name."""

    def sample(self, medium: Any) -> Any:
        """What the matcher reads of a medium that this modality takes, or `UnusableCaptureError`."""
        convert = self.takes[type(medium)]
        return load(convert)(medium) if convert else medium


def load(name: str) -> Callable[..., Any]:
    return pkgutil.resolve_name(name)


@dataclass(frozen=True, eq=False)
class Template:
    """What is kept of one capture, or of several pooled. Probes and enrolled people have the same form."""

    vector: np.ndarray  # (length,) float32, finite; held in memory for a whole gallery
    quality: float  # 0 to 1; the calibration reads a pair's score in the light of both qualities
    condition: str  # the kind of sensor or channel; a pair's conditions pick the calibration curve
    details: tuple[bytes, ...] = ()  # one packed array a capture, read only for shortlisted people
    remarks: tuple[str, ...] = ()  # what lowers the quality, as clauses for whoever enrols; never stored


class Family(NamedTuple):
    """Templates of one family are pooled. Two families compare if one model made both."""

    modality: Modality
    model_id: str
    sensor: str = ""  # for a modality that declares sensors

    @classmethod
    def of(cls, modality: Modality, model_id: str, condition: str) -> Family:
        return cls(modality, model_id, "" if modality.declaration.sensors is None else condition)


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


@runtime_checkable
class Embedding(Protocol):
    """A matcher that has this is searched in compact form in large galleries."""

    def embeddings(self, vectors: np.ndarray) -> np.ndarray:
        """(people, axes) from pooled vectors (people, length). Their cosines rank pairs roughly as `score` does.

        It is linear: a part of each vector, perhaps with weights.
        """
