"""What one capture gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Self

from visavox.core import Family, Modality, SetAside, Template


@dataclass(frozen=True)
class Extraction:
    source: str  # as the caller gave it
    templates: Mapping[Family, Template]
    set_aside: tuple[SetAside, ...] = ()
    skipped: tuple[Modality, ...] = ()  # it could feed these too, but they would not have counted
    samples: Mapping[Modality, Any] = field(default_factory=dict)  # what the matchers read, if asked for
    phrase: str | None = None  # what it was checked against
    file_digest: str | None = None  # lets an interrupted batch skip the files that it finished

    @property
    def name(self) -> str:
        """What answers call it, so that a path and an upload of one file give the same answer."""
        return PurePath(self.source).name

    def without(self, reasons: Mapping[Modality, str]) -> Self:
        """With whichever of these modalities it has set aside."""
        lost = (SetAside(self.name, each, why) for each, why in reasons.items() if each in modalities_in([self]))
        templates = {family: each for family, each in self.templates.items() if family.modality not in reasons}
        return replace(self, templates=templates, set_aside=(*self.set_aside, *lost))


def modalities_in(extractions: Iterable[Extraction]) -> set[Modality]:
    return {family.modality for extraction in extractions for family in extraction.templates}


def set_aside_in(extractions: Iterable[Extraction]) -> list[SetAside]:
    return [each for extraction in extractions for each in extraction.set_aside]
