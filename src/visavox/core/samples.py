"""What a sensor recorded, in memory."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, ClassVar, Literal

if TYPE_CHECKING:
    import numpy as np


class Modality(StrEnum):
    FACE = "face"
    VOICE = "voice"
    LIPS = "lips"


@dataclass(frozen=True, eq=False)
class Scan:
    """A point cloud or mesh in any pose. Without a unit, the face's size settles it."""

    modality: ClassVar[Modality] = Modality.FACE
    points: np.ndarray  # (points, 3)
    unit: Literal["m", "cm", "mm"] | None = None
    triangles: np.ndarray | None = None  # (triangles, 3) indices into points


@dataclass(frozen=True, eq=False)
class Audio:
    """A recording. Floats are in [-1, 1]; integers use their type's full range."""

    modality: ClassVar[Modality] = Modality.VOICE
    samples: np.ndarray  # (samples,) or (samples, channels)
    rate: int  # samples a second


@dataclass(frozen=True, eq=False)
class LipTrack:
    """Timed 3D landmarks of one talking face. The number of landmarks gives the layout."""

    modality: ClassVar[Modality] = Modality.LIPS
    points: np.ndarray  # (frames, landmarks, 3)
    times: np.ndarray | None = None  # (frames,) seconds; 30 frames a second if absent
    source: str = "unmarked"  # the kind of sensor, which picks the calibration


Sample = Scan | Audio | LipTrack


@dataclass(frozen=True)
class SetAside:
    """A readable capture that gave no evidence for a modality, and why."""

    source: str
    modality: Modality
    reason: str


@dataclass(frozen=True)
class Capture:
    """All that one file holds: a video gives a recording and a lip track."""

    source: str
    samples: tuple[Sample, ...]
    set_aside: tuple[SetAside, ...] = ()
