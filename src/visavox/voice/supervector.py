"""A voice as the way it shifts the means of a background mixture."""

from dataclasses import dataclass

import numpy as np

from visavox.voice.mixture import Mixture, powers
from visavox.voice.spectra import cosine_basis, deltas, filter_bank, log_energies
from visavox.voice.speech import VOICED, Speech


@dataclass(frozen=True)
class View:
    """One choice of frame features. Different views err differently, so their scores are worth adding."""

    bands: int
    low_hz: float
    high_hz: float
    knee_hz: float
    cepstra: int
    centred: int  # this many cepstra lose their mean, and with it the broad shape of the microphone's response
    floor: float = 1e-4  # of band energies, against their mean
    relevance: float = 6  # MAP adaptation trusts the background model as much as this many frames

    def features(self, speech: Speech, warp: float = 1) -> np.ndarray:
        """Cepstra, their deltas, log pitch and periodicity: (frames, 2 cepstra + 2)."""
        bank = filter_bank(self.bands, self.low_hz, self.high_hz, self.knee_hz, warp)
        cepstra = log_energies(speech.power, bank, self.floor) @ cosine_basis(self.bands, self.cepstra)
        cepstra[:, : self.centred] -= cepstra[:, : self.centred].mean(axis=0)
        columns = [cepstra, deltas(cepstra), _log_pitch(speech) + np.log(warp), speech.periodicity]
        return np.column_stack(columns).astype(np.float32)

    def supervector(self, background: Mixture, speech: Speech, warp: float = 1) -> np.ndarray:
        """The MAP shift of every mean, in standard deviations: (components x features,)."""
        features = self.features(speech, warp)
        moments, _ = background.moments(powers(features))
        counts, sums = moments[:, :1], moments[:, 1 : 1 + features.shape[1]]
        shifts = (sums - counts * background.means) / (counts + self.relevance)
        return (shifts / np.sqrt(background.variances)).ravel().astype(np.float32)


def _log_pitch(speech: Speech) -> np.ndarray:
    """Drawn straight across unvoiced frames."""
    voiced = np.flatnonzero(speech.periodicity >= min(VOICED, speech.periodicity.max()))
    return np.interp(np.arange(len(speech.pitch_hz)), voiced, np.log(speech.pitch_hz[voiced]))
