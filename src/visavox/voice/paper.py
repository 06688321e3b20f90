"""The face-and-voice paper's speaker recogniser: one Gaussian mixture a person, over MFCCs.

    people = MixtureSet([fit_person([features(audio) for audio in recordings]) for recordings in enrolments])
    scores = people.score(features(probe))  # (people,); Eq. 6 with equal priors picks the highest

A probe of several recordings is `np.concatenate` of their features.
"""

from collections.abc import Sequence

import numpy as np

from visavox.core import Audio
from visavox.voice.mixture import Mixture, MixtureSet, fit_mixture, seed_mixture
from visavox.voice.spectra import cosine_basis, deltas, filter_bank, log_energies
from visavox.voice.speech import find_speech

__all__ = ["Mixture", "MixtureSet", "features", "fit_person"]

COMPONENTS = 32
_BANDS, _CEPSTRA = 40, 20


def features(audio: Audio) -> np.ndarray:
    """MFCCs and their deltas (speech frames, 40) of mono 16 kHz audio, or `UnusableCaptureError`."""
    cepstra = log_energies(find_speech(audio).power, filter_bank(_BANDS, 20, 7600)) @ cosine_basis(_BANDS, _CEPSTRA)
    return np.hstack([cepstra, deltas(cepstra)])


def fit_person(recordings: Sequence[np.ndarray]) -> Mixture:
    """One person's mixture, from the `features` of each of their recordings."""
    frames = np.concatenate(recordings)
    return fit_mixture(frames, seed_mixture(frames, COMPONENTS))
