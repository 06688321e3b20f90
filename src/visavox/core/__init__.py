"""The few shared types and the errors. Importing this loads nothing heavy, not even NumPy."""

from visavox.core.decision import Candidate, Decision, Enrolment, Outcome, SetAside
from visavox.core.errors import (
    DoubtfulEnrolmentError,
    GalleryError,
    InputError,
    MissingExtraError,
    ModelUnavailableError,
    ReadOnlyGalleryError,
    UnknownKeyError,
    UnknownPersonError,
    UnknownSampleError,
    UnusableCaptureError,
    require,
)
from visavox.core.media import Audio, LipTrack, Medium, Photo, Scan, Video
from visavox.core.modality import Declaration, Family, Matcher, Modality, Template
from visavox.core.model import Model, load_matcher
from visavox.core.progress import Progress, no_progress

__all__ = [
    "Audio",
    "Candidate",
    "Decision",
    "Declaration",
    "DoubtfulEnrolmentError",
    "Enrolment",
    "Family",
    "GalleryError",
    "InputError",
    "LipTrack",
    "Matcher",
    "Medium",
    "MissingExtraError",
    "Modality",
    "Model",
    "ModelUnavailableError",
    "Outcome",
    "Photo",
    "Progress",
    "ReadOnlyGalleryError",
    "Scan",
    "SetAside",
    "Template",
    "UnknownKeyError",
    "UnknownPersonError",
    "UnknownSampleError",
    "UnusableCaptureError",
    "Video",
    "load_matcher",
    "no_progress",
    "require",
]
