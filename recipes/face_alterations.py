"""What software and disguises do to a scan, whoever it is of."""

from dataclasses import replace
from functools import partial

import numpy as np
from face_scans import SENSORS, Person, ict, waves
from scipy import ndimage
from scipy.spatial import Delaunay, KDTree

from visavox.core import Scan
from visavox.face.sampling import voxel_means
from visavox.media.video.pictures import Square

STUDIO = replace(SENSORS["studio"], warp_mm=0.4)
MASK, MOUTH_MASK, SUNGLASSES = (-25, 48, 6, 14), (-42, 30, -4, 6), (36, 20, -12, 2)  # for `wearing`


def studio_scans(seed, worn=None):
    """Two scans of one simulated person."""
    person = Person(np.random.default_rng(seed))
    person.face = wearing(person.face, *worn) if worn else person.face
    return [person.scan(STUDIO, "neutral", turn) for turn in (0.3, 1)]


def filtered(scan, image_filter):
    """`image_filter` runs over the scanner's own grid, with gaps filled from their nearest reading."""
    cells = tuple(np.round((scan.points - scan.points.min(axis=0))[:, :2] / STUDIO.spacing_mm).astype(int).T)
    depth = np.full(np.max(cells, axis=1) + 1, np.nan)
    depth[cells] = scan.points[:, 2]
    depth = depth[tuple(ndimage.distance_transform_edt(np.isnan(depth), None, False, True))]
    return Scan(np.column_stack([scan.points[:, :2], image_filter(depth)[cells]]), "mm")


def gaussian(scan, sigma_mm, noise_mm=0):
    scan = filtered(scan, partial(ndimage.gaussian_filter, sigma=sigma_mm / STUDIO.spacing_mm))
    return Scan(scan.points + np.random.default_rng(len(scan.points)).normal(0, noise_mm, scan.points.shape), "mm")


def unshrinking(scan, sigma_mm):
    """Like Taubin's filter, it puts back the broad shape that smoothing takes away."""
    blur = partial(ndimage.gaussian_filter, sigma=sigma_mm / STUDIO.spacing_mm)
    return filtered(scan, lambda depth: blur(2 * depth - blur(depth)))


def median(scan, width_mm):
    return filtered(scan, partial(ndimage.median_filter, size=round(width_mm / STUDIO.spacing_mm)))


def neighbours(scan, count):
    return Scan(scan.points[KDTree(scan.points).query(scan.points, count)[1]].mean(axis=1), "mm")


def thinned(scan, spacing_mm, mesh):
    kept = np.unique(scan.points[:, :2] // spacing_mm @ [1, 1j], return_index=True)[1]
    return meshed(scan.points[kept]) if mesh else Scan(scan.points[kept], "mm")


def meshed(points):
    return Scan(points, "mm", Delaunay(points[:, :2]).simplices)


def voxels(scan, size_mm):
    return Scan(voxel_means(scan.points.T, size_mm)[0].T.astype(float), "mm")


def stepped(scan, step_mm):
    return Scan(np.column_stack([scan.points[:, :2], np.round(scan.points[:, 2] / step_mm) * step_mm]), "mm")


def scaled(scan, factors):
    return Scan(scan.points * factors, "mm")


def cropped(scan, radius_mm):
    return Scan(scan.points[np.hypot(scan.points[:, 0], scan.points[:, 1] - 15) < radius_mm], "mm")


def fitted(face, rng, modes, share=1.0):
    """What a morphable model of few modes makes of a face, or of its departure from the mean shrunk to `share`."""
    basis, seen = ict().identity[:modes].reshape(modes, -1), face + waves(face, STUDIO.warp_mm, 110, rng)
    weights = share * np.linalg.solve(basis @ basis.T, basis @ (seen - ict().neutral).ravel())
    return Scan(ict().neutral + (weights @ basis).reshape(-1, 3), "mm", ict().triangles)


def landmark_scan(picture, networks):
    """MediaPipe's 468 landmarks of a picture, scaled as if they were a scan."""
    crop = networks.detect(picture, Square(picture.size / 2, max(picture.size.real, picture.size.imag)))[0]
    points = networks.face_in(picture, networks.face_in(picture, crop).crop).landmarks[:468]
    return Scan(points * 90 / np.linalg.norm(points[33] - points[263]), "mm")


def wearing(face, middle_mm, half_height_mm, front_mm, droop_mm):
    """One smooth shell, placed by the tip of the nose."""
    x, y, z = (face - face[ict().nose]).T
    shell = front_mm - x**2 / 95 - droop_mm * ((y - middle_mm) / half_height_mm) ** 2
    covered = (np.hypot(x / 75, (y - middle_mm) / half_height_mm) < 1) & (z > -90)
    return face + np.outer(covered * np.maximum(shell - z, 0), [0, 0, 1]).astype("f4")
