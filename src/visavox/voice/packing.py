"""Long vectors kept small: four bits a number in templates, and eight in a model's matrices."""

from collections.abc import Mapping

import numpy as np

from visavox.core.kernels import kernel

_DIGITS = 6  # of four bits each: a float32 holds any whole number below 2**24 exactly
_SHIFTS = 4 * np.arange(_DIGITS, dtype=np.int32)[:, None]
_MIDDLE = 7.5
_STEP = 0.4  # standard deviations: a little wider than is best for normal numbers, since these have longer tails


def packed_length(length: int) -> int:
    return 1 + -(-length // _DIGITS)


def pack(vector: np.ndarray) -> np.ndarray:
    """The vector's direction as (packed_length,) float32: the scale that gives unit length, then the digits."""
    padded = np.concatenate([vector, np.zeros(-len(vector) % _DIGITS, vector.dtype)])
    step = _STEP * np.sqrt(np.mean(np.square(padded))) + 1e-30
    digits = np.clip(np.floor(padded / step + 8), 0, 15).astype(np.int32).reshape(_DIGITS, -1)
    return np.concatenate([[1 / np.linalg.norm(digits - _MIDDLE)], (digits << _SHIFTS).sum(axis=0)], dtype=np.float32)


def unpack(packed: np.ndarray) -> np.ndarray:
    """A unit vector, with up to five numbers of padding at its end."""
    digits = (packed[1:].astype(np.int32) >> _SHIFTS) & 15
    return ((digits - _MIDDLE) * packed[0]).astype(np.float32).ravel()


def packed_cosines(unit: np.ndarray, vectors: np.ndarray, start: int) -> np.ndarray:
    """(people,) between an unpacked vector and the packed ones that begin at one column of `vectors`."""
    rows = np.ascontiguousarray(vectors, np.float32).view()
    rows.flags.writeable = False  # one signature for the kernel, whoever owns the array
    return _cosines(unit.reshape(_DIGITS, -1), rows, start)


@kernel
def _cosines(unit: np.ndarray, vectors: np.ndarray, start: int) -> np.ndarray:
    cosines, offset = np.empty(len(vectors)), _MIDDLE * unit.sum()
    for person in range(len(vectors)):
        numbers = vectors[person, start + 1 :]
        total = np.float32(0)
        for column in range(unit.shape[1]):
            number = np.int32(numbers[column])
            for digit in range(_DIGITS):
                total += np.float32(np.int32((number >> 4 * digit) & 15)) * unit[digit, column]
        cosines[person] = (total - offset) * vectors[person, start]
    return cosines


def in_bytes(name: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    """A matrix as a model's arrays: int8, and a scale for each row."""
    scales = (np.abs(matrix).max(axis=1, keepdims=True) / 127 + 1e-30).astype(np.float32)
    return {name: np.round(matrix / scales).astype(np.int8), f"{name}.scales": scales}


class ByteMatrix:
    """A matrix from `in_bytes`, multiplied as it is: reading it takes longer than the arithmetic."""

    def __init__(self, arrays: Mapping[str, np.ndarray], name: str) -> None:
        self._codes, self._scales = np.array(arrays[name], order="C"), arrays[f"{name}.scales"].ravel()

    def times(self, vector: np.ndarray) -> np.ndarray:
        """(rows,). The vector may be longer than a row, as `unpack` leaves it."""
        return self._scales * _row_products(self._codes, np.array(vector, np.float32))

    def mixed(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the rows."""
        return _row_sum(self._codes, (self._scales * weights).astype(np.float32))


@kernel
def _row_products(codes: np.ndarray, vector: np.ndarray) -> np.ndarray:
    products = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for column in range(codes.shape[1]):
            total += np.float32(codes[row, column]) * vector[column]
        products[row] = total
    return products


@kernel
def _row_sum(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros(codes.shape[1], np.float32)
    for row in range(len(codes)):
        weight = weights[row]
        for column in range(codes.shape[1]):
            total[column] += np.float32(codes[row, column]) * weight
    return total
