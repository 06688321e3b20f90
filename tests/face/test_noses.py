import numpy as np
from scipy.spatial import KDTree

from visavox.demo import faces
from visavox.face.noses import find_peaks, front_patches
from visavox.face.rigid import moved, origins_of
from visavox.face.sampling import voxel_means


def voxels_of(points):
    return voxel_means(points.T.astype(np.float32), 7.0)


def test_directions_agree_with_scipy_neighbourhoods():
    voxels, counts = voxels_of(faces.scan(0).points)
    tree = KDTree(voxels.T)
    rising, corners = find_peaks(voxels, counts)
    around = [tree.data[near] for near in tree.query_ball_point(origins_of(rising), 45)]
    assert abs(np.linalg.eigh(np.cov(around[0].T))[1][:, 0] @ rising[0, 2, :3]) > 0.999
    for frame, near in zip(corners, tree.query_ball_point(origins_of(corners), 45), strict=True):
        offset = origins_of(frame) - tree.data[near].mean(axis=0)
        np.testing.assert_allclose(frame[2, :3], offset / np.linalg.norm(offset), atol=0.02)


def test_the_highest_peak_is_the_nose():
    frames, _ = find_peaks(*voxels_of(faces.scan(0).points))
    assert np.linalg.norm(origins_of(frames[0]) - [0, 0, -650]) < 15
    assert frames[0, 2, 2] > 0.8


def test_a_patch_holds_only_the_front_layer():
    sheet = np.mgrid[-100:100:3.0, -100:100:3.0, 0:1].reshape(3, -1).T
    voxels, _ = voxels_of(np.concatenate([sheet, sheet - [0, 0, 30]]))
    frame = np.column_stack([np.eye(3), [-10, 0, 0]])
    x, y, z = moved(frame, front_patches(voxels, frame[None])[0])
    assert np.isfinite(z).sum() > 130
    assert np.nanmax(np.abs(z)) == 0
    assert np.nanmax(np.hypot(x, y)) < 85
