"""Whether one person speaks throughout a recording. Otherwise its template would let in each, or whoever shares one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from visavox.core import UnusableCaptureError
from visavox.voice.spectra import FRAMES_PER_S
from visavox.voice.speech import Speech

BLOCK_FRAMES = 20
MOST_FRAMES = 6000  # longer speech is sampled
_BLOCK_S = BLOCK_FRAMES / FRAMES_PER_S
_REACH = 2  # blocks on either side, which make a window of 1 s
_LEAST_TURN = 4  # blocks
_UNSURE = 0.12  # the share of the blocks that lie between the two voices, and count for neither
_BRIEF = 0.2  # of the speech
_LEAST_REST_S = 4.5
_LEAST_REST_AT_AN_END_S = 8  # a prompt and a short reply look like a speaker and a last interjection


@dataclass(frozen=True)
class Turns:
    embed: Callable[[np.ndarray], np.ndarray]  # from the summed blocks of each of several stretches, to unit vectors
    half_s: float  # one voice's stretches of s seconds each have a cosine in proportion to s / (s + half_s)
    slope: float  # two voices have a cosine below slope x that + offset
    offset: float

    def one_speaker(self, blocks: np.ndarray) -> np.ndarray:
        """The places of the main speaker's blocks, from the sums of each, or `UnusableCaptureError`."""
        kept = np.arange(len(blocks))
        while (other := self._second_voice(blocks[kept])) is not None:
            at_an_end = other[:2].any() or other[-2:].any()
            rest = len(kept) - other.sum()
            least_s = _LEAST_REST_AT_AN_END_S if at_an_end else _LEAST_REST_S
            if rest < max((1 - _BRIEF) * len(blocks), least_s / _BLOCK_S):
                raise UnusableCaptureError(
                    "more than one voice: only one person should speak, with no recording playing"
                )
            kept = kept[np.convolve(other, np.ones(3), "same") == 0]
        return kept

    def _second_voice(self, blocks: np.ndarray) -> np.ndarray | None:
        """Whether each block is of the voice that says less, if there are two.

        The blocks are put in order along the way in which they differ most, and every cut of that order is tried.
        """
        count, unsure = len(blocks), max(1, round(_UNSURE * len(blocks)))
        cuts = np.arange(_LEAST_TURN, count - _LEAST_TURN - unsure + 1)
        if not len(cuts):
            return None
        running, places = np.cumsum(np.concatenate([0 * blocks[:1], blocks]), axis=0), np.arange(count)
        windows = self.embed(running[np.minimum(places + _REACH + 1, count)] - running[np.maximum(places - _REACH, 0)])
        centred = windows - windows.mean(axis=0)
        running = np.cumsum(blocks[np.argsort(np.linalg.eigh(centred @ centred.T)[1][:, -1])], axis=0)
        firsts, seconds = self.embed(running[cuts - 1]), self.embed(running[-1] - running[cuts - 1 + unsure])
        lengths_s = np.array([cuts, count - unsure - cuts]) * _BLOCK_S
        alike = np.sqrt(np.prod(lengths_s / (lengths_s + self.half_s), axis=0))
        cosines = np.einsum("cl,cl->c", firsts, seconds)
        best = np.argmin(cosines / alike)
        if cosines[best] >= self.slope * alike[best] + self.offset:
            return None
        first = windows @ (firsts[best] - seconds[best]) > 0
        fewer = first if first.mean() < 0.5 else ~first
        return fewer if fewer.any() else None


def in_blocks(speech: Speech, places: np.ndarray) -> Speech:
    return speech[np.isin(np.arange(len(speech.frames)) // BLOCK_FRAMES, places)]
