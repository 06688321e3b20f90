"""Whether given words were said, and where. Each word's cost is how far its rivals outweigh it, in natural logs."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from visavox.core import Audio, UnusableCaptureError
from visavox.voice.moonshine import STATE_SAMPLES, moonshine
from visavox.voice.spectra import HOP_SAMPLES, RATE_HZ
from visavox.voice.speech import sounding_frames

MOST_SOUND_S = 30  # not counting pauses
_KEPT_OF_PAUSE = 10  # frames at each end
_MOST_A_WORD = 12  # a wrong word costs about 9, and one odd name must not sink a sentence
_LOST = 5  # a first word that costs this much may have come later
_MOST_STARTS = 4
_STEP = 10  # states: a quarter of a second
_MISSED = 3  # the rise in cost that shows that a cut has reached the words
_SLOWEST_WORD_S = 1.0


def find_words(audio: Audio, words: Sequence[str]) -> slice:
    """The samples in which they were said."""
    recogniser, places = moonshine(), _without_pauses(audio)
    states = recogniser.states(audio.samples[places])

    pauses, end = np.flatnonzero(np.diff(places) > 1) // STATE_SAMPLES, len(states)

    @cache
    def costs(start: int, stop: int) -> np.ndarray:
        return np.minimum(recogniser.costs(states[start:stop], words), _MOST_A_WORD)

    first = _first_start(lambda start: costs(start, end), pauses, end, len(words))
    start = first + _spare(lambda cut: costs(first + cut, end).sum(), pauses - first, end - first)
    stop = end - _spare(lambda cut: costs(start, end - cut).sum(), end - pauses, end - start)
    if (stop - start) * STATE_SAMPLES / RATE_HZ > _SLOWEST_WORD_S * (len(words) + 0.5):
        raise UnusableCaptureError("the phrase was not said on its own")
    return slice(places[start * STATE_SAMPLES], places[-1 - (end - stop) * STATE_SAMPLES] + 1)


def allowance(words: int) -> float:
    """The total cost up to which a phrase counts as said."""
    return min(3 * words, 14 + words / 2)


def _without_pauses(audio: Audio) -> np.ndarray:
    """The places of the samples to listen to. Long silences make the recogniser give up."""
    sounding = np.bincount(sounding_frames(audio) + 1)
    near = np.convolve(sounding, np.ones(2 * _KEPT_OF_PAUSE + 1))[_KEPT_OF_PAUSE:] > 0
    if near.sum() * HOP_SAMPLES > MOST_SOUND_S * RATE_HZ:
        raise UnusableCaptureError(f"too long to check for the phrase: the limit is {MOST_SOUND_S} s of speech")
    return np.flatnonzero(np.repeat(near, HOP_SAMPLES)[: len(audio.samples)])


def _first_start(costs: Callable[[int], np.ndarray], pauses: np.ndarray, states: int, words: int) -> int:
    """The beginning, or else the end of a pause, from which the words are heard."""
    for start in [0, *pauses[pauses < states - _STEP * words][: _MOST_STARTS - 1]]:
        if (each := costs(start)).sum() <= allowance(words):
            return start
        if each[0] < _LOST:
            break
    raise UnusableCaptureError("the phrase was not said")


def _spare(cost_without: Callable[[int], float], pauses: np.ndarray, states: int) -> int:
    """How many states can be cut from one end, with the pauses counted from that end.

    The encoder hears a little ahead and behind. So a short cut proves nothing, and a long one falls back to a pause.
    """
    cuts, seen = range(2 * _STEP, states - _STEP, _STEP), [cost_without(0)]

    def reaches_words(cut: int) -> bool:
        seen.append(cost_without(cut))
        return seen[-1] > min(seen) + _MISSED  # other speech raises the cost too, until it is cut

    if not cuts or reaches_words(cuts[0]):
        return 0
    cut = cuts[bisect_left(cuts, True, 1, key=reaches_words) - 1]
    return max(pauses[(cut - 2 * _STEP <= pauses) & (pauses <= cut + _STEP // 2)], default=cut)
