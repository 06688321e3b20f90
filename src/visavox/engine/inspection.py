"""What a file holds and how well it would serve, or what is wrong with it."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from visavox import media
from visavox.core import Audio, InputError, Medium, Modality, Scan, UnusableCaptureError, Video
from visavox.core.media import LAYOUT_NAMES
from visavox.engine.recogniser import Recogniser
from visavox.media.refusal import naming
from visavox.scoring.trials import pair_condition


class Status(StrEnum):
    USABLE = "usable"  # for at least one modality
    UNUSABLE = "unusable"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Finding:
    """What one file gives one modality: a quality, or else a problem."""

    holds: str | None = None
    quality: float | None = None  # 0 to 1
    condition: str | None = None
    calibrated: bool = False  # whether this kind of capture counts in a decision
    problem: str | None = None


@dataclass(frozen=True)
class Inspection:
    path: str
    status: Status
    modalities: dict[Modality, Finding] = field(default_factory=dict)
    problem: str | None = None  # why the file cannot be read

    @classmethod
    def unreadable(cls, path: Path, error: InputError) -> "Inspection":
        return cls(str(path), Status.UNREADABLE, problem=error.cause if Path(error.source) == path else str(error))


def inspect(recogniser: Recogniser, path: Path) -> Inspection:
    """Runs the readers and quality gates that an enrolment would."""
    try:
        medium = media.read(path)
        with naming(path):
            findings = {m: _finding(recogniser, m, medium) for m in Modality if type(medium) in m.declaration.takes}
    except InputError as error:
        return Inspection.unreadable(path, error)
    usable = any(finding.problem is None for finding in findings.values())
    return Inspection(str(path), Status.USABLE if usable else Status.UNUSABLE, findings)


def _finding(recogniser: Recogniser, modality: Modality, medium: Medium) -> Finding:
    sample = None
    try:
        template = recogniser.matcher(modality).extract(sample := modality.declaration.sample(medium))
    except UnusableCaptureError as error:
        return Finding(sample and describe(sample), problem=str(error))
    curve = recogniser.curve(modality, pair_condition(template.condition, template.condition))
    return Finding(describe(sample), float(template.quality), template.condition, calibrated=curve is not None)


def describe(sample: Medium) -> str:
    if isinstance(sample, Video):
        return f"{sample.frames:,} frames of video"
    if isinstance(sample, Audio):
        return f"{len(sample.samples) / sample.rate:.1f} s of sound"
    if isinstance(sample, Scan):
        triangles = "" if sample.triangles is None else f", {len(sample.triangles):,} triangles"
        return f"{len(sample.points):,} points{triangles}"
    frames, landmarks, _ = sample.points.shape
    seconds = np.ptp(sample.times) if frames and sample.times is not None else 0
    return f"{frames:,} frames in {seconds:.1f} s, {landmarks} landmarks ({LAYOUT_NAMES[landmarks]})"
