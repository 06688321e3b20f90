"""The few shared types and the errors. Importing this loads nothing heavy, not even NumPy."""

from visavox.core.errors import InputError, MissingExtraError, UnusableCaptureError, require
from visavox.core.matching import Matcher, Template
from visavox.core.model import Model
from visavox.core.progress import Progress, no_progress
from visavox.core.samples import Audio, Capture, LipTrack, Modality, Sample, Scan, SetAside

__all__ = [
    "Audio",
    "Capture",
    "InputError",
    "LipTrack",
    "Matcher",
    "MissingExtraError",
    "Modality",
    "Model",
    "Progress",
    "Sample",
    "Scan",
    "SetAside",
    "Template",
    "UnusableCaptureError",
    "no_progress",
    "require",
]
