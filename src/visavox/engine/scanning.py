"""The inner loop of a search among very many people. It is apart so that smaller galleries need not load Numba."""

import numpy as np

from visavox.core.kernels import kernel


@kernel
def add_products(probe: np.ndarray, codes: np.ndarray, totals: np.ndarray) -> None:
    """Add to each total (people,) its codes (bytes, people) times the probe (2, bytes). Probe and totals are int16."""
    # A whole byte meets the low half's weight, which spares a mask. The high half's weight makes up for that.
    high_weights = (probe[1] - 16 * probe[0]).astype(np.int16)
    for start in range(0, len(codes), 4):  # four bytes a pass, so that the totals are read and written less often
        low_a, low_b, low_c, low_d = probe[0, start : start + 4]
        high_a, high_b, high_c, high_d = high_weights[start : start + 4]
        rows_a, rows_b, rows_c, rows_d = codes[start], codes[start + 1], codes[start + 2], codes[start + 3]
        for at in range(len(totals)):
            a, b, c, d = np.uint16(rows_a[at]), np.uint16(rows_b[at]), np.uint16(rows_c[at]), np.uint16(rows_d[at])
            highs = (a >> 4) * high_a + (b >> 4) * high_b + (c >> 4) * high_c + (d >> 4) * high_d
            totals[at] += a * low_a + b * low_b + c * low_c + d * low_d + highs
