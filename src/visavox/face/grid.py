"""The depth image of a posed face: millimetres, nose tip near the origin, +y up, +z out of the face, NaN unseen."""

from functools import cache

import numpy as np

CELL_MM = 2.0
ROWS, COLUMNS = 88, 80
LEFT_MM, BOTTOM_MM = -80.0, -80.0  # the image's outer corner; columns are symmetric about x = 0
X_MM, Y_MM = np.meshgrid(
    (LEFT_MM + CELL_MM * (np.arange(COLUMNS) + 0.5)).astype(np.float32),
    (BOTTOM_MM + CELL_MM * (np.arange(ROWS) + 0.5)).astype(np.float32),
)

_STEPS_PER_MM = 100
_UNSEEN = np.iinfo(np.int16).min


def ellipse(centre_y_mm: float, half_width_mm: float, half_height_mm: float) -> np.ndarray:
    """A mask of the cells inside an ellipse on the face's midline."""
    return np.hypot(X_MM / half_width_mm, (Y_MM - centre_y_mm) / half_height_mm) < 1


def cells_of(x_mm: np.ndarray, y_mm: np.ndarray) -> np.ndarray:
    """The flat index of the cell under each position. Those off the image land on its rim, where no face is."""
    rows = np.clip((y_mm - BOTTOM_MM) / CELL_MM, 0, ROWS - 1).astype(np.intp)
    return rows * COLUMNS + np.clip((x_mm - LEFT_MM) / CELL_MM, 0, COLUMNS - 1).astype(np.intp)


def points_of(depth: np.ndarray) -> np.ndarray:
    """The seen cells as (points, 3)."""
    return np.stack([X_MM, Y_MM, depth], axis=-1)[np.isfinite(depth)]


def depth_at(depth: np.ndarray, x_mm: np.ndarray, y_mm: np.ndarray) -> np.ndarray:
    """Bilinear interpolation; NaN beside an unseen cell."""
    row, up = np.divmod(np.clip((y_mm - BOTTOM_MM) / CELL_MM - 0.5, 0, ROWS - 1.001), 1)
    column, right = np.divmod(np.clip((x_mm - LEFT_MM) / CELL_MM - 0.5, 0, COLUMNS - 1.001), 1)
    row, column = row.astype(np.intp), column.astype(np.intp)
    below, above = ((1 - right) * depth[r, column] + right * depth[r, column + 1] for r in (row, row + 1))
    return (1 - up) * below + up * above


def planes_of(depth: np.ndarray) -> np.ndarray:
    """Each cell's tangent plane (rows, columns, 4): unit normal n and offset d, with n . p + d the height above it."""
    slope_y, slope_x = np.gradient(np.pad(depth, 1, constant_values=np.nan), CELL_MM)
    slope_y, slope_x = slope_y[1:-1, 1:-1], slope_x[1:-1, 1:-1]
    planes = np.stack([-slope_x, -slope_y, np.ones_like(depth), slope_x * X_MM + slope_y * Y_MM - depth], axis=-1)
    planes /= np.sqrt(1 + slope_x**2 + slope_y**2)[..., None]
    planes[np.isnan(depth)] = np.nan
    return planes.astype(np.float32)


def blur(images: np.ndarray, sigma_mm: float) -> np.ndarray:
    """Gaussian sums over the last two axes, with weight 1 at the centre."""
    return _gaussian(ROWS, sigma_mm) @ images @ _gaussian(COLUMNS, sigma_mm)


def dilate(mask: np.ndarray, cells: int) -> np.ndarray:
    return _box(ROWS, cells) @ mask.astype(np.float32) @ _box(COLUMNS, cells) > 0


def close(mask: np.ndarray, cells: int) -> np.ndarray:
    """Fill gaps up to twice `cells` wide without growing the outline."""
    return ~dilate(~dilate(mask, cells), cells)


def halved(images: np.ndarray) -> np.ndarray:
    return (images[..., ::2, ::2] + images[..., 1::2, ::2] + images[..., ::2, 1::2] + images[..., 1::2, 1::2]) / 4


def doubled(images: np.ndarray) -> np.ndarray:
    return images.repeat(2, axis=-2).repeat(2, axis=-1)


def pack(depth: np.ndarray) -> bytes:
    return np.nan_to_num(np.round(depth * _STEPS_PER_MM), nan=_UNSEEN).astype("<i2").tobytes()


def unpack(packed: bytes, cells: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The depths (images, cells) of one or more packed images laid end to end."""
    steps = np.frombuffer(packed, "<i2").reshape(-1, ROWS * COLUMNS)[:, cells]
    return np.where(steps == _UNSEEN, np.float32(np.nan), steps / np.float32(_STEPS_PER_MM))


@cache
def _gaussian(size: int, sigma_mm: float) -> np.ndarray:
    sigmas = _gaps(size) * CELL_MM / sigma_mm
    return np.where(sigmas < 4, np.exp(-0.5 * sigmas**2), 0).astype(np.float32)  # the cut avoids slow denormals


@cache
def _box(size: int, cells: int) -> np.ndarray:
    return (_gaps(size) <= cells).astype(np.float32)


def _gaps(size: int) -> np.ndarray:
    return np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
