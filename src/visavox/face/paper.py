"""Face matching as the face-and-voice paper publishes it: prepare each scan once, then compare pairs."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from visavox.core import Modality, Model, Scan
from visavox.face import grid, point_icp
from visavox.face.posing import Poser
from visavox.face.sampling import even_pairs

CROP_MM = 80.0  # about the nose tip
_PROBE_SPACING_MM = 4.0


@dataclass(frozen=True, eq=False)
class PaperFace:
    """A posed face, resampled at fixed spacings so that the scan's density cannot change a score."""

    depth: np.ndarray  # (rows, columns), see `grid`
    probe_points: np.ndarray  # (points, 3) that move when this face is the probe
    gallery_points: point_icp.Buckets  # that stay when it is in the gallery

    @classmethod
    def from_depth(cls, depth: np.ndarray) -> "PaperFace":
        # Off the lattice: points on the gallery's own would hold point-to-point ICP at its starting pose.
        x, y = (2 * even_pairs(int((2 * CROP_MM / _PROBE_SPACING_MM) ** 2)) - 1) * CROP_MM
        points = np.stack([x, y, grid.depth_at(depth, x, y)], axis=1)[np.argsort(grid.cells_of(x, y), kind="stable")]
        return cls(depth, points[np.linalg.norm(points, axis=1) < CROP_MM], point_icp.bucket(grid.points_of(depth)))


def prepare(scan: Scan) -> PaperFace:
    """Find, pose, crop and resample the face, or raise `UnusableCaptureError`."""
    return PaperFace.from_depth(_poser().pose(scan).depth)


def compare(probe: PaperFace, gallery: PaperFace, p_rate: float) -> point_icp.Registration:
    """The registration: its E, and the distance and kept flag of each of `probe.probe_points`."""
    return point_icp.register(probe.probe_points, gallery.gallery_points, p_rate)


def error(probe: PaperFace, gallery: PaperFace, p_rate: float) -> float:
    """The dissimilarity E in square millimetres. Runs without the GIL."""
    return compare(probe, gallery, p_rate).error_mm2


@cache
def _poser() -> Poser:
    return Poser(Model.shipped(Modality.FACE).arrays)
