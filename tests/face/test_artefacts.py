"""A small version of benchmarks/artefacts_face.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from visavox.core import Scan, UnusableCaptureError
from visavox.demo import faces
from visavox.face.grid import points_of
from visavox.media import read

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module")
def bench(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        return SimpleNamespace(**runpy.run_path(str(BENCHMARKS / "artefacts_face.py")))


def averaged(scan, neighbours):
    return Scan(scan.points[KDTree(scan.points).query(scan.points, neighbours)[1]].mean(axis=1))


@pytest.mark.parametrize("person", range(3))
def test_heavy_smoothing_is_set_aside_and_light_smoothing_matches(matcher, matches, four_people, person):
    assert matches(matcher.extract(averaged(faces.scan(person, 1), 20)), four_people) == [person]
    with pytest.raises(UnusableCaptureError, match="smoothed"):
        matcher.extract(averaged(faces.scan(person, 1), 200))


def test_the_average_face_is_nobody(matcher, face_model):
    with pytest.raises(UnusableCaptureError, match="generic face"):
        matcher.extract(Scan(points_of(face_model.arrays["mean_face"])))


@pytest.mark.parametrize(
    ("artefact", "reason"),
    [
        ("MediaPipe's landmarks", "landmarks"),
        ("MediaPipe's landmarks, subdivided", "landmarks|smoothed"),
        ("Gaussian smoothing, 5 mm, then noise", "smoothed"),
        ("Morphable model of 5 modes", "generic face"),
    ],
)
def test_what_strangers_would_share_is_set_aside(matcher, bench, artefact, reason):
    for scan in bench.ARTEFACTS[artefact](0):
        with pytest.raises(UnusableCaptureError, match=reason):
            matcher.extract(scan)


@pytest.mark.parametrize("name", ["lee_perry_smith/lps.obj", "menpo3d/james.obj"])
def test_a_real_mesh_still_matches_when_lightly_filtered_or_decimated(matcher, matches, shared, name):
    scan = read(shared / "data/formats/scans" / name)
    mesh = trimesh.Trimesh(scan.points, scan.triangles)
    _, kept, merged = np.unique(scan.points // 6, axis=0, return_index=True, return_inverse=True)
    smoothed = trimesh.smoothing.filter_laplacian(mesh, iterations=2, volume_constraint=False)
    for probe in (Scan(smoothed.vertices, None, smoothed.faces), Scan(scan.points[kept], None, merged[scan.triangles])):
        assert matches(matcher.extract(read(probe)), [matcher.extract(scan)]) == [0]
