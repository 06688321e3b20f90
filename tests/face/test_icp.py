import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from visavox.face import grid
from visavox.face.icp import align
from visavox.face.rigid import moved, origins_of, rotation

START = np.eye(3, 4)[None, None]


@pytest.fixture(scope="module")
def surface(face_model):
    return face_model.arrays["mean_face"]


def displaced(points, seed):
    rng = np.random.default_rng(seed)
    return (Rotation.from_rotvec(rng.uniform(-0.1, 0.1, 3)).apply(points) + rng.uniform(-4, 4, 3)).T


def plain_step(cloud, planes, p_rate):
    partners = planes.reshape(-1, 4)[grid.cells_of(cloud[0], cloud[1])].astype(float)
    distances = np.sum(partners[:, :3] * cloud.T, axis=1) + partners[:, 3]
    paired = np.isfinite(distances).sum()
    kept = np.argsort(np.abs(distances))[: int(p_rate * paired)]
    rows = np.hstack([np.cross(cloud.T[kept], partners[kept, :3]), partners[kept, :3]])
    return np.linalg.lstsq(rows, -distances[kept])[0], np.mean(distances[kept] ** 2), paired


@pytest.mark.parametrize(("seed", "p_rate"), list(enumerate([0.6, 0.8, 0.9, 1.0])))
def test_error_and_step_agree_with_numpy(surface, seed, p_rate):
    cloud, planes = displaced(grid.points_of(surface)[::3], seed), grid.planes_of(surface)
    step, error, paired = plain_step(cloud, planes, p_rate)
    still, stepped = (align(cloud[None], planes, START, p_rate, iterations) for iterations in (0, 1))
    assert still.paired[0, 0] == paired
    assert still.error_mm2[0, 0] == pytest.approx(error, rel=0.01)
    np.testing.assert_allclose(stepped.target_from_cloud[0, 0, :, :3], rotation(step[:3]), atol=0.003)
    np.testing.assert_allclose(stepped.target_from_cloud[0, 0, :, 3], step[3:], atol=0.15)


@pytest.mark.parametrize("seed", range(6))
def test_undoes_a_motion_despite_outliers_and_gaps(surface, seed):
    points = grid.points_of(surface)[::3]
    cloud = displaced(points + np.outer(np.arange(len(points)) % 7 == 0, [0, 0, 12]), seed)
    cloud[:, 1::11] = np.nan
    pose = align(cloud[None], grid.planes_of(surface), START, 0.7, 15).target_from_cloud[0, 0]
    np.testing.assert_allclose(moved(pose, displaced(points, seed)), points.T, atol=0.2)
    np.testing.assert_allclose(pose[:, :3] @ pose[:, :3].T, np.eye(3), atol=1e-5)


def test_no_overlap_is_an_infinite_error(surface):
    cloud = (grid.points_of(surface) + np.array([500, 0, 0])).T
    assert align(cloud[None], grid.planes_of(surface), START, 0.8, 5).error_mm2[0, 0] == np.inf


def test_rotations_and_origins_agree_with_scipy():
    angles = np.array([0.02, -0.03, 0.01])
    pose = np.column_stack([rotation(angles), [5, 6, 7]])
    np.testing.assert_allclose(pose[:, :3], Rotation.from_rotvec(angles).as_matrix(), atol=1e-5)
    np.testing.assert_allclose(moved(pose, origins_of(pose)[:, None]), 0, atol=1e-12)
