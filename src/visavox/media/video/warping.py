"""An affine crop straight into a network's input. Each step is a plain loop over one row, which vectorises."""

import numpy as np

from visavox.core.kernels import kernel


@kernel
def warp(pixels: np.ndarray, centred_from_crop: np.ndarray, taps: int, black: float, out: np.ndarray) -> None:
    """Fill `out` (n, n, 3) with values from `black` to 1, from `pixels` (rows, columns) of RGBA packed in uint32.

    Each pixel is the mean of taps x taps bilinear samples, so that shrinking does not alias. Outside is black.
    `centred_from_crop` (2, 3) gives places about the picture's centre. The picture is at least 2 x 2.
    """
    height, width = pixels.shape
    (xx, xy, x0), (yx, yy, y0) = centred_from_crop[0], centred_from_crop[1]
    count = len(out) * taps
    corners, weights = np.empty((5, count), np.uint32), np.empty((3, count), np.float32)
    sums = np.zeros((3, count), np.float32)
    for row in range(count):
        u, v = 0.5 / taps, (row + 0.5) / taps
        x, y = xx * u + xy * v + x0 + (width - 1) / 2, yx * u + yy * v + y0 + (height - 1) / 2
        _gather(pixels, np.float32(x), np.float32(y), np.float32(xx / taps), np.float32(yx / taps), corners, weights)
        _blend(corners, weights, sums)
        if (row + 1) % taps == 0:
            _store(sums, taps, np.float32((1 - black) / (255 * taps * taps)), np.float32(black), out[row // taps])
            sums[:] = 0


@kernel
def _gather(
    pixels: np.ndarray,
    x0: np.float32,
    y0: np.float32,
    dx: np.float32,
    dy: np.float32,
    corners: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Along a line: each sample's four pixels and their offset, and its weights (right, down, inside)."""
    height, width = pixels.shape
    for i in range(corners.shape[1]):
        x, y = x0 + np.float32(np.int32(i)) * dx, y0 + np.float32(np.int32(i)) * dy
        inside = (x >= 0) & (x < np.float32(width - 1)) & (y >= 0) & (y < np.float32(height - 1))
        left, top = np.int32(x if inside else np.float32(0)), np.int32(y if inside else np.float32(0))
        corners[4, i] = top * np.int32(width) + left
        weights[0, i], weights[1, i], weights[2, i] = x - np.float32(left), y - np.float32(top), np.float32(inside)
    flat, one, line = pixels.reshape(-1), np.uint32(1), np.uint32(width)  # unsigned indices need no wrap-around check
    for i in range(corners.shape[1]):
        at = corners[4, i]
        corners[0, i], corners[1, i] = flat[at], flat[at + one]
        corners[2, i], corners[3, i] = flat[at + line], flat[at + line + one]


@kernel
def _blend(corners: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for colour in range(3):
        shift = np.uint32(8 * colour)
        for i in range(corners.shape[1]):
            a, b = (
                np.float32(np.int32(corners[0, i] >> shift & 255)),
                np.float32(np.int32(corners[1, i] >> shift & 255)),
            )
            c, d = (
                np.float32(np.int32(corners[2, i] >> shift & 255)),
                np.float32(np.int32(corners[3, i] >> shift & 255)),
            )
            upper, lower = a + (b - a) * weights[0, i], c + (d - c) * weights[0, i]
            sums[colour, i] += (upper + (lower - upper) * weights[1, i]) * weights[2, i]


@kernel
def _store(sums: np.ndarray, taps: int, gain: np.float32, black: np.float32, out: np.ndarray) -> None:
    for column in range(len(out)):
        red = green = blue = np.float32(0)
        for tap in range(column * taps, (column + 1) * taps):
            i = np.uint64(tap)
            red, green, blue = red + sums[0, i], green + sums[1, i], blue + sums[2, i]
        out[column, 0], out[column, 1], out[column, 2] = black + gain * red, black + gain * green, black + gain * blue
