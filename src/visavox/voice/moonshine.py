"""The Moonshine speech recogniser (Jeffries et al. 2024), asked how likely given words are, never to write freely."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from visavox.core.inference import onnx_session
from visavox.voice.files import MOONSHINE
from visavox.voice.words import DIGITS

_START, _END = 1, 2
_WORD_START = "▁"
STATE_SAMPLES = 384  # of sound to each of the encoder's states
_LEVEL = 0.05


class Moonshine:
    def __init__(self, encoder: bytes, decoder: bytes, tokenizer: bytes) -> None:
        self._encoder, self._decoder = onnx_session(encoder), onnx_session(decoder)
        pieces = json.loads(tokenizer)["model"]
        self._tokens: dict[str, int] = pieces["vocab"]
        self._merges = {tuple(merge): rank for rank, merge in enumerate(pieces["merges"])}
        # Where it would put punctuation says nothing of the words, so only words and the end are rivals.
        self._rivals = np.array([_END, *(token for piece, token in self._tokens.items() if piece[-1].isalnum())])
        past = [each.name for each in self._decoder.get_inputs() if each.name.startswith("past")]
        self._no_past = dict.fromkeys(past, np.zeros((1, 8, 0, 36), np.float32))

    def pieces(self, word: str) -> list[str]:
        """The word as the model spells it, by byte-pair encoding."""
        pieces = [_WORD_START, *word]
        while joins := [(self._merges[pair], at) for at, pair in enumerate(pairwise(pieces)) if pair in self._merges]:
            at = min(joins)[1]
            pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
        return pieces

    def states(self, samples: np.ndarray) -> np.ndarray:
        """What the encoder makes of 16 kHz sound: (states, 288)."""
        return self._encoder.run(None, {"input_values": (samples * (_LEVEL / samples.std()))[None]})[0][0]

    def costs(self, states: np.ndarray, words: Sequence[str]) -> np.ndarray:
        """Minus the log of each word's chance, given the sound and the words before it: (words,)."""
        spelt = [self.pieces(w.capitalize() if not at or len(w) == 1 else w) for at, w in enumerate(words)]
        tokens = [self._tokens[piece] for pieces in spelt for piece in pieces]
        chances = self._chances(states, tokens)
        rows = np.cumsum([0, *map(len, spelt)])
        own = np.minimum(chances[np.arange(len(tokens)), tokens], 1)
        totals = [
            chances[first, self._cases(pieces[0])].sum().clip(max=1) * own[first + 1 : last].prod()
            + chances[first, self._whole(word, pieces)].sum()
            for word, pieces, (first, last) in zip(words, spelt, pairwise(rows), strict=True)
        ]
        return -np.log(np.clip(totals, 1e-30, 1))

    def _chances(self, states: np.ndarray, tokens: Sequence[int]) -> np.ndarray:
        """Of every token at each place, in one pass: (tokens, vocabulary). The rivals' add up to 1."""
        inputs = {"input_ids": np.array([[_START, *tokens[:-1]]]), "encoder_hidden_states": states[None]}
        logits = self._decoder.run(["logits"], {**inputs, **self._no_past, "use_cache_branch": np.array([False])})[0][0]
        logits[0, _END] = -np.inf  # it is apt to drop a whole clip
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        return chances / chances[:, self._rivals].sum(axis=1, keepdims=True)

    def _cases(self, text: str) -> list[int]:
        """The tokens that spell this, in any case, with or without a space before."""
        bare = text.removeprefix(_WORD_START)
        forms = {space + case for space in ("", _WORD_START) for case in (bare.lower(), bare.title(), bare.upper())}
        return sorted(self._tokens[form] for form in forms if form in self._tokens)

    def _whole(self, word: str, pieces: Sequence[str]) -> list[int]:
        """The other tokens that are the whole word."""
        numeral = self._cases(str(DIGITS.index(word))) if word in DIGITS else []
        return numeral + (self._cases(word) if len(pieces) > 1 else [])


@cache
def moonshine() -> Moonshine:
    return Moonshine(*(file.read() for file in MOONSHINE))
