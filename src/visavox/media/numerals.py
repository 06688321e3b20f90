"""Runs of numbers in text, read at NumPy's speed."""

import re

import numpy as np

from visavox.media.refusal import RefusalError, excerpt

_NOT_A_NUMBER = re.compile(
    rb"(?<!\S)(?![-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)(?!\S))\S+", re.IGNORECASE
)


def parse_numbers(text: bytes) -> np.ndarray:
    """Every number in text that holds only numbers and white space, as float64."""
    if not text or text.isspace():  # which NumPy would read as one number
        return np.empty(0)
    try:
        return np.fromstring(text, sep=" ")
    except ValueError as error:
        word = _NOT_A_NUMBER.search(text)
        raise RefusalError(f"'{excerpt(word[0] if word else text)}' stands where a number should") from error


def as_indices(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f" and not (np.isfinite(values).all() and (np.abs(values) < 2**31).all()):
        raise RefusalError("a point's index is out of range")
    indices = values.astype(np.int64)
    if (indices != values).any():
        raise RefusalError("a point's index is not a whole number")
    return indices
