"""The front end of the `voice-supervectors` kind, for the galleries and model files that carry one."""

from dataclasses import dataclass

import numpy as np

from visavox.core import Model
from visavox.voice.mixture import Mixture, powers
from visavox.voice.network import pooled, residual_stages
from visavox.voice.parts import Parts, arrays_of
from visavox.voice.spectra import cosine_basis, deltas, filter_bank, log_energies
from visavox.voice.speech import Speech

KIND = "voice-supervectors"
_STRIDES = ((2, 2),) * 3


@dataclass(frozen=True)
class View:
    bands: int
    low_hz: float
    high_hz: float
    knee_hz: float
    cepstra: int
    centred: int  # this many cepstra lose their mean
    floor: float = 1e-4
    relevance: float = 6

    def features(self, speech: Speech) -> np.ndarray:
        bank = filter_bank(self.bands, self.low_hz, self.high_hz, self.knee_hz)
        cepstra = log_energies(speech.power, bank, self.floor) @ cosine_basis(self.bands, self.cepstra)
        cepstra[:, : self.centred] -= cepstra[:, : self.centred].mean(axis=0)
        return np.column_stack([cepstra, deltas(cepstra), speech.log_pitch(), speech.periodicity]).astype(np.float32)

    def supervector(self, background: Mixture, speech: Speech) -> np.ndarray:
        """The MAP shift of every mean, in standard deviations: (components x features,)."""
        features = self.features(speech)
        moments, _ = background.moments(powers(features))
        counts, sums = moments[:, :1], moments[:, 1 : 1 + features.shape[1]]
        shifts = (sums - counts * background.means) / (counts + self.relevance)
        return (shifts / np.sqrt(background.variances)).ravel().astype(np.float32)


class Supervectors:
    """MAP supervectors of several views, and a network's pooled activations, each averaged over the pieces."""

    ambience = "network"

    def __init__(self, model: Model) -> None:
        self._views = {
            name: (View(**view), Mixture(**arrays_of(model, f"{name}.background")))
            for name, view in model.settings["views"].items()
        }
        self._layers = {name: array.astype(np.float32) for name, array in arrays_of(model, "network.layers").items()}

    def one_speaker(self, speech: Speech) -> Speech:
        return speech  # these features cannot tell voices apart in a second or two

    def sums(self, piece: Speech) -> Parts:
        energies = log_energies(piece.power, filter_bank(64, 60, 7600))
        activations = residual_stages(self._layers, energies - energies.mean(axis=0), _STRIDES)
        views = {name: view.supervector(background, piece) for name, (view, background) in self._views.items()}
        return {**views, self.ambience: pooled(activations)}

    def vectors(self, sums: Parts, pieces: int) -> Parts:
        return {name: array / pieces for name, array in sums.items()}
