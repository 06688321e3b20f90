"""The few shared types and the errors. Importing this loads nothing heavy, not even NumPy."""

from visavox.core.decision import Candidate, Decision, Enrolment, Outcome
from visavox.core.errors import (
    GalleryError,
    InputError,
    MissingExtraError,
    UnknownPersonError,
    UnusableCaptureError,
    require,
)
from visavox.core.matching import Matcher, Template
from visavox.core.model import Model
from visavox.core.progress import Progress, no_progress
from visavox.core.samples import Audio, Capture, LipTrack, Modality, Sample, Scan, SetAside

__all__ = [
    "Audio",
    "Candidate",
    "Capture",
    "Decision",
    "Enrolment",
    "GalleryError",
    "InputError",
    "LipTrack",
    "Matcher",
    "MissingExtraError",
    "Modality",
    "Model",
    "Outcome",
    "Progress",
    "Sample",
    "Scan",
    "SetAside",
    "Template",
    "UnknownPersonError",
    "UnusableCaptureError",
    "no_progress",
    "require",
]
