"""What a sensor recorded, in memory. A file holds one medium; which modalities it feeds is for them to declare."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np

FRAME_RATE = 30  # of a track that has no times
LATTICE_LANDMARKS, KINECT_LANDMARKS = 200, 1347
LAYOUT_NAMES = {
    68: "Multi-PIE",
    LATTICE_LANDMARKS: "lip lattice",
    468: "MediaPipe",
    478: "MediaPipe",
    KINECT_LANDMARKS: "Kinect v2",
}


@dataclass(frozen=True, eq=False)
class Scan:
    """A point cloud or mesh in any pose. Without a unit, the face's size settles it."""

    points: np.ndarray  # (points, 3)
    unit: Literal["m", "cm", "mm"] | None = None
    triangles: np.ndarray | None = None  # (triangles, 3) indices into points
    suspicion: str | None = None  # what its reader would blame if it turns out to show nothing


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright picture. Pixels run from 0 to 255, or over all of uint16, or as floats from 0 to 1."""

    pixels: np.ndarray  # (rows, columns) grey, or (rows, columns, 3 or 4) with any alpha last; or a Pillow image
    order: Literal["RGB", "BGR"] = "RGB"  # OpenCV's arrays are "BGR"
    original: Path | None = None  # a file with more pixels than were decoded


@dataclass(frozen=True, eq=False)
class Audio:
    """A recording. Floats are in [-1, 1]; integers use their type's full range."""

    samples: np.ndarray  # (samples,) or (samples, channels)
    rate: int  # samples a second


@dataclass(frozen=True, eq=False)
class LipTrack:
    """Timed 3D landmarks of one talking face. The number of landmarks gives the layout."""

    points: np.ndarray  # (frames, landmarks, 3)
    times: np.ndarray | None = None  # (frames,) seconds; 30 frames a second if absent
    source: str = "unmarked"  # the kind of sensor, which picks the calibration
    faces: int = 1  # how many the tracker followed; the landmarks of several are no use


@dataclass(frozen=True, eq=False)
class Video:
    """A file of moving pictures, which are decoded only when asked for."""

    path: Path
    frames: int
    sound: Audio | None


Medium = Scan | Photo | Audio | LipTrack | Video
