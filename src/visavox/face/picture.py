"""The paper's deformation image: darker where two faces differ more, red where partial ICP discards the surface."""

from itertools import product

import numpy as np
from PIL import Image

from visavox.core import Scan, Template
from visavox.face import grid, paper, point_icp
from visavox.face.paper import PaperFace

_BLACK_AT_MM = 4.0
_RED, _BACKGROUND = (214, 39, 40), (226, 234, 243)
_PIXELS_PER_CELL = 5


def deformation_image(probe: PaperFace, gallery: PaperFace, p_rate: float = 0.8) -> Image.Image:
    """The probe's face from the front, after the paper's registration to the gallery's."""
    pose = paper.compare(probe, gallery, p_rate).gallery_from_probe
    shown = np.sqrt(grid.X_MM**2 + grid.Y_MM**2 + probe.depth**2) < paper.CROP_MM
    points = grid.points_of(np.where(shown, probe.depth, np.nan)) @ pose[:, :3].T + pose[:, 3]
    # The finer gallery keeps its lattice from showing as a moire pattern.
    pairs = point_icp.register(points, point_icp.bucket(_finely_sampled(gallery.depth)), p_rate, iterations=0)
    grey = 255 * (1 - np.minimum(pairs.distances_mm / _BLACK_AT_MM, 1))
    pixels = np.full((*shown.shape, 3), _BACKGROUND, np.uint8)
    pixels[shown] = np.where(pairs.kept[:, None], grey[:, None], _RED)
    size = (grid.COLUMNS * _PIXELS_PER_CELL, grid.ROWS * _PIXELS_PER_CELL)
    return Image.fromarray(pixels[::-1]).resize(size, Image.Resampling.BILINEAR)


def draw(scan: Scan, probe: Template, reference: Template | None) -> dict[str, Image.Image]:
    return {"deformation": template_image(probe, reference)} if reference else {}


def template_image(probe: Template, reference: Template, p_rate: float = 0.8) -> Image.Image:
    """The same from two face templates, which need their details. Of several captures, the closest pair is drawn."""
    probes, references = (
        grid.unpack(b"".join(each.details)).reshape(-1, *grid.X_MM.shape) for each in (probe, reference)
    )
    either_way = [*references, *references[..., ::-1]]  # as the matcher allows for a file with one axis reversed
    pairs = product(map(PaperFace.from_depth, probes), map(PaperFace.from_depth, either_way))
    return deformation_image(*min(pairs, key=lambda pair: paper.error(pair[0], pair[1], p_rate)), p_rate)


def _finely_sampled(depth: np.ndarray) -> np.ndarray:
    shifts = np.arange(4) * grid.CELL_MM / 4
    x, y = np.meshgrid(np.add.outer(grid.X_MM[0], shifts), np.add.outer(grid.Y_MM[:, 0], shifts))
    points = np.stack([x, y, grid.depth_at(depth, x, y)], axis=-1)
    return np.concatenate([points[np.isfinite(points[..., 2])], grid.points_of(depth)])
