"""What a file holds and how well it would serve, or what is wrong with it."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from visavox.core import Audio, InputError, Medium, Modality, Photo, Scan, Video
from visavox.core.media import LAYOUT_NAMES
from visavox.engine.recogniser import Recogniser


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
    remarks: tuple[str, ...] = ()  # what lowers the quality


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
        found = recogniser.extract(path, keep_samples=True)
    except InputError as error:
        return Inspection.unreadable(path, error)
    holds = {modality: describe(sample) for modality, sample in found.samples.items()}
    findings = {each.modality: Finding(holds.get(each.modality), problem=each.reason) for each in found.set_aside}
    for family, template in found.templates.items():
        counts = recogniser.model(family).covers(template.condition)
        findings[family.modality] = Finding(
            holds[family.modality], float(template.quality), template.condition, counts, remarks=template.remarks
        )
    ordered = {modality: findings[modality] for modality in Modality if modality in findings}
    return Inspection(str(path), Status.USABLE if found.templates else Status.UNUSABLE, ordered)


def describe(sample: Medium) -> str:
    if isinstance(sample, Video):
        return f"{sample.frames:,} frames of video"
    if isinstance(sample, Photo):
        return "a photo"
    if isinstance(sample, Audio):
        return f"{len(sample.samples) / sample.rate:.1f} s of sound"
    if isinstance(sample, Scan):
        triangles = "" if sample.triangles is None else f", {len(sample.triangles):,} triangles"
        return f"{len(sample.points):,} points{triangles}"
    frames, landmarks, _ = sample.points.shape
    seconds = np.ptp(sample.times) if frames and sample.times is not None else 0
    return f"{frames:,} frames in {seconds:.1f} s, {landmarks} landmarks ({LAYOUT_NAMES[landmarks]})"
