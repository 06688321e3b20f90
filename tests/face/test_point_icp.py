import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from visavox.demo import faces
from visavox.face import paper, point_icp


def plain_partial_icp(probe, gallery, p_rate, iterations):
    tree, errors = KDTree(gallery), []
    for _ in range(iterations + 1):
        distances, partners = tree.query(probe)
        kept = np.argsort(distances)[: int(p_rate * len(probe) + 1e-9)]
        errors.append(np.mean(distances[kept] ** 2))
        source, target = probe[kept], gallery[partners[kept]]
        turn, _ = Rotation.align_vectors(target - target.mean(axis=0), source - source.mean(axis=0))
        probe = turn.apply(probe - source.mean(axis=0)) + target.mean(axis=0)
    return errors, distances, kept


@pytest.fixture(scope="module")
def prepared():
    return [paper.prepare(scan) for scan in (faces.scan(0, 1, smile=True), faces.scan(0), faces.scan(1))]


@pytest.mark.parametrize("p_rate", [0.2, 0.6, 0.8, 1.0])
def test_agrees_with_scipy_and_the_error_never_rises(prepared, p_rate):
    probe, gallery = prepared[0].probe_points.astype(float), prepared[2].gallery_points
    errors, distances, kept = plain_partial_icp(probe, gallery.points, p_rate, 20)
    result = point_icp.register(probe, gallery, p_rate, 20, tolerance=-np.inf)
    np.testing.assert_allclose(result.errors_mm2, errors, rtol=1e-7)
    np.testing.assert_allclose(result.distances_mm, distances, atol=1e-6)
    assert set(np.flatnonzero(result.kept)) == set(kept)
    assert np.all(np.diff(result.errors_mm2) <= 1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_neighbours_are_exact_in_any_cloud(seed):
    rng = np.random.default_rng(seed)
    gallery = rng.normal(size=(rng.integers(1, 400), 3)) * rng.choice([0, 1, 50], 3)
    probe = rng.normal(size=(90, 3)) * 60
    result = point_icp.register(probe, point_icp.bucket(gallery), 0.7, iterations=0)
    np.testing.assert_allclose(result.distances_mm, KDTree(gallery).query(probe)[0])
    assert result.error_mm2 == pytest.approx(np.mean(np.sort(result.distances_mm)[:63] ** 2))


def test_equal_distances_keep_exactly_the_share():
    points = np.random.default_rng(0).normal(size=(50, 3))
    assert point_icp.register(points, point_icp.bucket(points), 0.5, iterations=0).kept.sum() == 25


def test_never_reflects_or_scales():
    gallery = np.random.default_rng(0).normal(size=(60, 3)) * [50, 50, 1]
    turn = point_icp.register(gallery * [1.01, 1.01, -1], point_icp.bucket(gallery), 1.0).gallery_from_probe[:, :3]
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(turn) == pytest.approx(1)


@pytest.mark.parametrize("p_rate", [0, 1.5])
def test_refuses_an_impossible_p_rate(prepared, p_rate):
    with pytest.raises(ValueError, match="p-rate"):
        paper.error(prepared[0], prepared[1], p_rate)


def test_discarding_the_smile_lowers_the_error_below_a_strangers(prepared):
    smile, own, other = prepared
    assert paper.error(smile, own, 0.6) < paper.error(smile, own, 1.0) / 2
    assert paper.error(smile, own, 0.6) < paper.error(smile, other, 0.6)
