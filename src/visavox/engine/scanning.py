"""The inner loop of a search among very many people. It is apart so that smaller galleries need not load Numba."""

import numpy as np

from visavox.core.kernels import kernel


@kernel
def add_products(probe: np.ndarray, codes: np.ndarray, totals: np.ndarray) -> None:
    """Add to each total (people,) its codes (bytes, people) times the probe (2, bytes). Probe and totals are int16."""
    for start in range(0, len(codes), 4):  # four bytes a pass, so that the totals are read and written less often
        a, b, c, d = codes[start], codes[start + 1], codes[start + 2], codes[start + 3]
        low_a, low_b, low_c, low_d = probe[0, start : start + 4]
        high_a, high_b, high_c, high_d = probe[1, start : start + 4]
        for at in range(len(totals)):
            lows = (a[at] & 15) * low_a + (b[at] & 15) * low_b + (c[at] & 15) * low_c + (d[at] & 15) * low_d
            highs = (a[at] >> 4) * high_a + (b[at] >> 4) * high_b + (c[at] >> 4) * high_c + (d[at] >> 4) * high_d
            totals[at] += lows + highs
