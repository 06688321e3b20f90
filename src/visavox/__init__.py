"""Recognise people from 3D face shape, voice and 3D lip motion."""

from visavox.core import Audio, InputError, LipTrack, Modality, Scan

__all__ = ["Audio", "InputError", "LipTrack", "Modality", "Scan"]
