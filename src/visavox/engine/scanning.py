"""The inner loop of a search among very many people. It is apart so that smaller galleries need not load Numba."""

import numpy as np

from visavox.core.kernels import kernel


@kernel
def scaled_products(probe: np.ndarray, rows: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    """Each row (rows, length) times the probe (length,), both int8, and times its scale."""
    for row in range(len(rows)):
        total = np.int32(0)
        for column in range(rows.shape[1]):
            total = np.int32(total + np.int32(rows[row, column]) * np.int32(probe[column]))  # or Numba widens it
        out[row] = total * scales[row]
