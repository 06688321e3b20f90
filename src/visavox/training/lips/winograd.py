"""3 x 3 convolutions by Winograd's minimal filtering, for CPUs without 16-bit arithmetic.

There a float32 convolution already runs near the processor's peak, so only fewer multiplications can help. A tile of
4 x 4 outputs is Y = A^T [(G g G^T) * (B^T d B)] A: 36 products for each pair of channels instead of 144. The three
transforms are one operation with different matrices (`_spread`), and their gradients are its adjoint (`_collect`).
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.polynomial.polynomial import polyfromroots
from torch import Tensor, nn

from visavox.core.kernels import kernel

_SIDE = 6  # of the largest tile, with its border
_NODES = (0.0, 1.0, -1.0, 0.5, -2.0)  # with infinity; chosen to keep the rounding error small
_MIN_CHANNELS, _MIN_WORK = 64, 10**6  # work: channels squared x positions. Below these, the transforms cost more
_MAX_THREADS = 4  # the transforms run on one
_CHUNK_TILES = 256  # tiles transformed at a time: enough for an efficient product, few enough to stay in the cache


class Conv3x3(nn.Conv2d):
    """A padded convolution without bias, which takes the short cut where it pays."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, 3, stride, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return Winograd.apply(x, self.weight) if self._pays(x) else super().forward(x)

    def _pays(self, x: Tensor) -> bool:
        plain_float32 = x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        large = self.in_channels >= _MIN_CHANNELS and self.out_channels * x.shape[1:].numel() >= _MIN_WORK
        return plain_float32 and large and self.stride == (1, 1) and torch.get_num_threads() <= _MAX_THREADS


class Winograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        images = x.permute(0, 2, 3, 1).contiguous()
        tiling, filters = _Tiling(*images.shape[1:3]), weight.permute(2, 3, 0, 1).contiguous()
        spectra = tiling.spread_filters(filters)
        result = images.new_zeros(*images.shape[:3], len(weight))
        for some, into in zip(images.split(tiling.chunk), result.split(tiling.chunk), strict=True):
            tiling.collect(tiling.spread(some, border=1) @ spectra.mT, into, border=0)
        ctx.save_for_backward(images, spectra)
        return result.permute(0, 3, 1, 2)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        images, spectra = ctx.saved_tensors
        tiling, upstream = _Tiling(*images.shape[1:3]), gradients[0].permute(0, 2, 3, 1).contiguous()
        to_images, to_spectra = torch.zeros_like(images), torch.zeros_like(spectra)
        for some, above, into in zip(
            *(each.split(tiling.chunk) for each in (images, upstream, to_images)), strict=True
        ):
            tiles = tiling.spread(above, border=0)
            to_spectra.baddbmm_(tiles.mT, tiling.spread(some, border=1))
            tiling.collect(tiles @ spectra, into, border=1)
        return to_images.permute(0, 3, 1, 2), tiling.collect_filters(to_spectra).permute(2, 3, 0, 1)


class _Tiling:
    """How images (clips, height, width, channels) become transformed tiles (products, tiles, channels) and back."""

    def __init__(self, height: int, width: int) -> None:
        rows = min(4, height)  # late stages are so low that a whole tile would be mostly padding
        self._steps, self._counts = (rows, 4), (-(-height // rows), -(-width // 4))
        self._outputs, self._inputs, self._filters = zip(_matrices(rows), _matrices(4), strict=True)
        self._products = (rows + 2) * _SIDE
        self.chunk = max(1, _CHUNK_TILES // (self._counts[0] * self._counts[1]))  # clips

    def spread(self, images: Tensor, border: int) -> Tensor:
        tiles = images.new_empty(self._products, len(images) * self._counts[0] * self._counts[1], images.shape[3])
        matrices = self._inputs if border else self._outputs
        _spread(images.detach().numpy(), *matrices, *self._steps, border, tiles.numpy())
        return tiles

    def collect(self, tiles: Tensor, images: Tensor, border: int) -> None:
        matrices = self._inputs if border else self._outputs
        _collect(tiles.numpy(), *matrices, *self._steps, border, images.numpy())

    def spread_filters(self, filters: Tensor) -> Tensor:
        """From (3, 3, outputs, inputs) to (products, outputs, inputs)."""
        return torch.tensordot(self._filter_matrix(), filters.flatten(0, 1), 1)

    def collect_filters(self, spectra: Tensor) -> Tensor:
        return torch.tensordot(self._filter_matrix().T, spectra, 1).unflatten(0, (3, 3))

    def _filter_matrix(self) -> Tensor:
        return torch.from_numpy(np.kron(*self._filters))


@cache
def _matrices(outputs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A, B^T and G for this many outputs in a row, by Toom-Cook. The first two are padded to (outputs + 2, 6)."""
    nodes = np.array(_NODES[: outputs + 1])
    a, b, g = np.zeros((outputs + 2, _SIDE)), np.zeros((outputs + 2, _SIDE)), np.zeros((outputs + 2, 3))
    for row, node in enumerate(nodes):
        others = np.delete(nodes, row)
        a[row, :outputs], g[row] = node ** np.arange(outputs), node ** np.arange(3) / np.prod(node - others)
        b[row, : outputs + 1] = polyfromroots(others)
    a[-1, outputs - 1], g[-1, 2], b[-1, : outputs + 2] = 1, 1, polyfromroots(nodes)
    return a.astype(np.float32), b.astype(np.float32), g.astype(np.float32)


@kernel
def _mix(weights: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """out = weights (6,) @ rows (6, length), written out so that it compiles to one vector loop."""
    w0, w1, w2, w3, w4, w5 = weights[0], weights[1], weights[2], weights[3], weights[4], weights[5]
    for k in range(len(out)):
        out[k] = (
            w0 * rows[0, k] + w1 * rows[1, k] + w2 * rows[2, k] + w3 * rows[3, k] + w4 * rows[4, k] + w5 * rows[5, k]
        )


@kernel
def _spread(
    images: np.ndarray, down: np.ndarray, across: np.ndarray, rows: int, columns: int, border: int, tiles: np.ndarray
) -> None:
    """tiles = down @ patch @ across^T, for a patch every `rows` and `columns`, starting `border` outside the image."""
    clips, height, width, channels = images.shape
    count = -(-width // columns)
    band = np.zeros((_SIDE, (count * columns + 2) * channels), np.float32)
    mixed = np.empty(band.shape[1], np.float32)
    tile = 0
    for clip in range(clips):
        for top in range(-border, height - border, rows):
            for row in range(rows + 2 * border):
                inside = band[row, border * channels : (border + width) * channels]
                if 0 <= top + row < height:
                    _copy(images[clip, top + row].ravel(), inside)
                else:
                    inside[:] = 0
            for i in range(len(down)):
                _mix(down[i], band, mixed)
                for column in range(count):
                    patch = mixed[column * columns * channels :][: _SIDE * channels].reshape(_SIDE, channels)
                    for j in range(_SIDE):
                        _mix(across[j], patch, tiles[i * _SIDE + j, tile + column])
            tile += count


@kernel
def _collect(
    tiles: np.ndarray, down: np.ndarray, across: np.ndarray, rows: int, columns: int, border: int, images: np.ndarray
) -> None:
    """The adjoint of `_spread`: adds down^T @ tile @ across into each patch of the images."""
    clips, height, width, channels = images.shape
    count = -(-width // columns)
    band = np.zeros((_SIDE, (count * columns + 2) * channels), np.float32)
    mixed, upright = np.empty(band.shape[1], np.float32), np.zeros((_SIDE, _SIDE), np.float32)
    upright[: len(down)] = down
    tile = 0
    for clip in range(clips):
        for top in range(-border, height - border, rows):
            band[:] = 0
            for i in range(len(down)):
                for column in range(count):
                    for j in range(columns + 2 * border):
                        at = (column * columns + j) * channels
                        _add_mix(across[:, j], tiles, i * _SIDE, tile + column, band[i, at : at + channels])
            for row in range(max(0, -top), min(rows + 2 * border, height - top)):
                _mix(upright[:, row], band, mixed)
                _add(mixed[border * channels :], images[clip, top + row].ravel())
            tile += count


@kernel
def _add_mix(weights: np.ndarray, tiles: np.ndarray, first: int, tile: int, out: np.ndarray) -> None:
    w0, w1, w2, w3, w4, w5 = weights[0], weights[1], weights[2], weights[3], weights[4], weights[5]
    r0, r1, r2 = tiles[first, tile], tiles[first + 1, tile], tiles[first + 2, tile]
    r3, r4, r5 = tiles[first + 3, tile], tiles[first + 4, tile], tiles[first + 5, tile]
    for k in range(len(out)):
        out[k] += w0 * r0[k] + w1 * r1[k] + w2 * r2[k] + w3 * r3[k] + w4 * r4[k] + w5 * r5[k]


@kernel
def _copy(values: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(out)):
        out[k] = values[k]


@kernel
def _add(values: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(out)):
        out[k] += values[k]
