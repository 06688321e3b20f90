"""Numbers: a caller's arrays, and runs of them in text, read at NumPy's speed."""

import re
from typing import Any, NamedTuple

import numpy as np

from visavox.media import limits
from visavox.media.refusal import RefusalError, excerpt

_NOT_A_NUMBER = re.compile(
    rb"(?<!\S)(?![-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)(?!\S))\S+", re.IGNORECASE
)


class Rows(NamedTuple):
    """Lines of numbers that may differ in length: line i is `values[starts[i]:ends[i]]`."""

    values: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def part(self, first: int, count: int) -> "Rows":
        return Rows(self.values, self.starts[first : first + count], self.ends[first : first + count])

    def take(self, offsets: np.ndarray | int, lengths: np.ndarray | int, what: str) -> np.ndarray:
        """From each line, `lengths` values from `offsets` on, end to end."""
        lengths = np.broadcast_to(lengths, self.starts.shape)
        short = (lengths < 0) | (self.starts + offsets + lengths > self.ends)
        if short.any():
            raise RefusalError(f"{what} {short.argmax() + 1:,} lacks numbers, so the file is damaged or cut short")
        return self.values[ranges(self.starts + offsets, lengths)]


def numbers(values: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise RefusalError(f"{what} must be a rectangular array of numbers") from error
    if array.dtype.kind not in "fiu":
        raise RefusalError(f"{what} must be real numbers, not {array.dtype.name}")
    return array


def parse_rows(text: bytes) -> Rows:
    """The lines that are not blank, of text that holds only numbers."""
    letters = np.frombuffer(text, np.uint8)
    words = np.flatnonzero(_word_starts(letters))
    breaks = (letters == ord("\n")) | (letters == ord("\r"))
    limits.NUMBERS.check(int(np.count_nonzero(breaks)))
    bounds = np.concatenate([[0], np.searchsorted(words, np.flatnonzero(breaks)), [len(words)]])
    filled = bounds[1:] > bounds[:-1]
    return Rows(_convert(text, len(words)), bounds[:-1][filled], bounds[1:][filled])


def parse_numbers(text: bytes) -> np.ndarray:
    """Every number, as float64, of text that holds only numbers."""
    return _convert(text, count_words(text))


def count_words(text: bytes) -> int:
    return int(np.count_nonzero(_word_starts(np.frombuffer(text, np.uint8))))


def as_indices(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        indices = values.astype(np.int32)
        if (indices != values).any():
            raise RefusalError("an index or a count is out of range, or is not a whole number")
    return indices.astype(np.int64)


def ranges(starts: np.ndarray, lengths: np.ndarray, step: int = 1) -> np.ndarray:
    """For each i, `lengths[i]` steps from `starts[i]`, end to end."""
    return np.repeat(starts - step * (np.cumsum(lengths) - lengths), lengths) + step * np.arange(lengths.sum())


def _word_starts(letters: np.ndarray) -> np.ndarray:
    starts = letters > ord(" ")
    starts[1:] &= letters[:-1] <= ord(" ")
    limits.NUMBERS.check(int(np.count_nonzero(starts)))
    return starts


def _convert(text: bytes, count: int) -> np.ndarray:
    pointed = text if b"." in text else text.replace(b",", b".")  # some exporters follow the computer's language
    try:
        values = np.fromstring(pointed, sep=" ") if count else np.empty(0)  # NumPy reads blank text as one number
    except (ValueError, DeprecationWarning):  # older NumPy only warns, and stops early
        values = np.empty(0)
    if len(values) != count:
        word = _NOT_A_NUMBER.search(pointed)
        raise RefusalError(f"'{excerpt(text[slice(*word.span())] if word else text)}' stands where a number should")
    return values
