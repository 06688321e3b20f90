"""The inner loop of a search among very many people. It is apart so that smaller galleries need not load Numba."""

import numpy as np

from visavox.core.kernels import kernel


@kernel
def add_products(probe: np.ndarray, codes: np.ndarray, totals: np.ndarray) -> None:
    """Add to each total (people,) its codes (bytes, people) times the probe (2, bytes). Probe and totals are int16."""
    for byte in range(len(codes)):
        low, high, column = probe[0, byte], probe[1, byte], codes[byte]
        for person in range(len(totals)):
            totals[person] += (column[person] & 15) * low + (column[person] >> 4) * high
