"""The front end of the default model: a voice as the way its frames depart from the sounds that all people make."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from visavox.core import Model
from visavox.voice.mixture import exponentiate
from visavox.voice.network import pooled, residual_stages
from visavox.voice.parts import Parts, arrays_of
from visavox.voice.spectra import cosine_basis, filter_bank, log_energies, unit
from visavox.voice.speech import Speech
from visavox.voice.turns import BLOCK_FRAMES, MOST_FRAMES, Turns, in_blocks

KIND = "voice-codebooks"
LEARNT, AMBIENCE = "learnt", "ambience"
BANDS = 48
STRIDES = ((2, 2), (1, 2))
_OVERSHOOT = 1.7  # soft clusters absorb part of an offset, so their residuals understate it
_TURNS_PART = "wide"  # it shows a change of speaker nearly as well as all the parts, and needs no network


@dataclass(frozen=True)
class Cepstra:
    """One choice of frame features. Different choices err differently, so their scores are worth adding."""

    bands: int
    low_hz: float
    high_hz: float
    knee_hz: float
    count: int
    slopes: int  # this many also give their change over three frames
    centred: int  # this many lose their mean, and with it the broad shape of the microphone's response
    floor: float  # of band energies, against their mean

    def frames(self, speech: Speech, warp: float = 1) -> np.ndarray:
        """Cepstra, slopes, log pitch and periodicity: (frames, count + slopes + 2)."""
        bank = filter_bank(self.bands, self.low_hz, self.high_hz, self.knee_hz, warp)
        cepstra = log_energies(speech.power, bank, self.floor, denoised=True) @ cosine_basis(self.bands, self.count)
        cepstra[:, : self.centred] -= cepstra[:, : self.centred].mean(axis=0)
        # Noise, gates and compressors change how loud a frame is, but seldom its rank.
        ranks = (cepstra[:, 0].argsort().argsort() + 0.5) / len(cepstra)
        cepstra[:, 0] = np.log(ranks / (1 - ranks))
        slopes = np.gradient(cepstra[:, : self.slopes], axis=0)
        return np.column_stack([cepstra, slopes, speech.log_pitch() + np.log(warp), speech.periodicity]).astype("f")


def network_input(power: np.ndarray, warp: float = 1) -> np.ndarray:
    """Log band energies (frames, 48) less their means, which removes any fixed filter."""
    energies = log_energies(power, filter_bank(BANDS, 60, 7600, 1500, warp), floor=3e-4, denoised=True)
    return energies - energies.mean(axis=0)


class FrameFeatures:
    """Every part's frames: the cepstra, what the network makes of each 20 ms, and the activations behind that."""

    def __init__(self, model: Model) -> None:
        self.cepstra = {name: Cepstra(**fields) for name, fields in model.settings["cepstra"].items()}
        self._layers = {name: array.astype(np.float32) for name, array in arrays_of(model, "network").items()}

    def __call__(self, piece: Speech, warp: float = 1) -> Parts:
        activations = residual_stages(self._layers, network_input(piece.power, warp), STRIDES)
        learnt = activations @ self._layers["features.kernel"] + self._layers["features.bias"]
        cepstra = {name: choice.frames(piece, warp) for name, choice in self.cepstra.items()}
        return {**cepstra, LEARNT: learnt, AMBIENCE: activations}


def shares_of(scaled: np.ndarray, centres: np.ndarray, softness: float) -> np.ndarray:
    """How each frame is shared among the clusters: (clusters, frames), each column summing to 1."""
    terms = (centres @ scaled.T - np.square(centres).sum(axis=1, keepdims=True) / 2) / softness
    sums, _ = exponentiate(terms)
    return terms / sums


class Codebook:
    """Clusters of frames. Each frame is shared among the nearest, and each cluster sums its frames' residuals."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._scales = arrays["scales"]  # (features,) make the clusters round, with a spread of 1
        self._centres = arrays["centres"]  # (clusters, features), scaled
        self._means = arrays["means"]  # likewise, of the frames as they are shared
        self._softness = float(arrays["softness"])

    def sums(self, frames: np.ndarray, centred: int = 0) -> np.ndarray:
        """Each cluster's count of frames, then its summed residuals: (clusters, 1 + features).

        The first `centred` features have lost their mean. Over a few seconds that mean depends on the words, so they
        are moved again, to where they fit the clusters.
        """
        scaled = frames * self._scales
        if centred:
            misfit = scaled.mean(axis=0) - shares_of(scaled, self._centres, self._softness).mean(axis=1) @ self._means
            scaled[:, :centred] -= _OVERSHOOT * misfit[:centred]
        shares = shares_of(scaled, self._centres, self._softness)
        counts = shares.sum(axis=1, keepdims=True)
        return np.hstack([counts, shares @ scaled - counts * self._means])

    def block_sums(self, frames: np.ndarray, length: int) -> np.ndarray:
        """The same for each run of so many frames: (blocks, clusters, 1 + features)."""
        scaled, padding = frames * self._scales, ((0, -len(frames) % length), (0, 0))
        shares = shares_of(scaled, self._centres, self._softness).T
        shares, scaled = (np.pad(each, padding).reshape(-1, length, each.shape[1]) for each in (shares, scaled))
        counts = shares.sum(axis=1)[..., None]
        return np.concatenate([counts, shares.swapaxes(1, 2) @ scaled - counts * self._means], axis=2)


class Codebooks:
    ambience = AMBIENCE

    def __init__(self, model: Model) -> None:
        self._features = FrameFeatures(model)
        self._centred = {name: choice.centred for name, choice in self._features.cepstra.items()}
        self._relevance: Mapping[str, float] = model.settings["relevance"]  # a cluster's own mean, worth so many frames
        self._codebooks = {name: Codebook(arrays_of(model, f"{name}.codebook")) for name in self._relevance}
        self._usual = model.arrays.get(f"{_TURNS_PART}.mean", 0)  # absent while the model is being trained

    def one_speaker(self, speech: Speech) -> Speech:
        def embed(sums: np.ndarray) -> np.ndarray:
            shifts = sums[..., 1:] / (sums[..., :1] + self._relevance[_TURNS_PART])
            return unit(shifts.reshape(len(sums), -1) - self._usual)

        sampled = speech.thinned(MOST_FRAMES)
        blocks = self._codebooks[_TURNS_PART].block_sums(
            self._features.cepstra[_TURNS_PART].frames(sampled), BLOCK_FRAMES
        )
        kept = Turns(embed, half_s=3, slope=0.5, offset=-0.205).one_speaker(blocks)
        return speech if len(kept) == len(blocks) else in_blocks(sampled, kept)

    def sums(self, piece: Speech, warp: float = 1) -> Parts:
        frames = self._features(piece, warp)
        sums = {name: each.sums(frames[name], self._centred.get(name, 0)) for name, each in self._codebooks.items()}
        return {**sums, AMBIENCE: pooled(frames[AMBIENCE])}

    def vectors(self, sums: Parts, pieces: int) -> Parts:
        """Each cluster's mean residual, shrunk as in MAP adaptation."""
        shifts = {
            name: (sums[name][:, 1:] / (sums[name][:, :1] + relevance * pieces**0.5)).ravel()
            for name, relevance in self._relevance.items()
        }
        return {**shifts, AMBIENCE: sums[AMBIENCE] / pieces}
