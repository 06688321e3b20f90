import json
from contextlib import suppress

import numpy as np
import pytest

from visavox.core import InputError, UnusableCaptureError
from visavox.face import grid
from visavox.media import read


@pytest.fixture(scope="module")
def scans(shared):
    return shared / "data" / "formats" / "scans"


@pytest.fixture(scope="module")
def heads(matcher, scans):
    names = ["lee_perry_smith/lps.obj", "menpo3d/james.obj", "pcl/person.pcd"]
    return [matcher.extract(read(scans / name)) for name in names]


@pytest.mark.parametrize(
    "name",
    ["lps.off", "lps.stl", "lps.wrl", "lps.xyz", "lps_ascii.ply", "lps_binary.ply", "lps_made.abs", "lps_made.bnt"],
)
def test_one_head_matches_itself_in_every_format_and_nobody_else(matcher, matches, scans, heads, name):
    assert matches(matcher.extract(read(scans / "lee_perry_smith" / name)), heads) == [0]


def test_three_real_people_match_only_themselves(matches, heads):
    assert [matches(head, heads) for head in heads] == [[0], [1], [2]]


def test_a_profile_in_a_room_is_posed_from_a_depth_image_too(matcher, matches, scans, heads):
    profile = matcher.extract(read(scans / "pcl" / "person_depth16.png"))
    assert matches(profile, heads) == [2]
    depth = grid.unpack(profile.details[0]).reshape(grid.X_MM.shape)
    assert np.isfinite(depth[grid.X_MM < 0]).sum() > 5 * np.isfinite(depth[grid.X_MM > 0]).sum()  # one side was seen


def test_the_pose_agrees_with_published_landmarks(scans, heads):
    """Distances from the nose tip are the same in the file's frame and in ours."""
    published = json.loads((scans / "menpo3d" / "james.ljson").read_text())["groups"]["LJSON"]
    landmarks = np.array(published["landmarks"]["points"])
    points = grid.points_of(grid.unpack(heads[1].details[0]).reshape(grid.X_MM.shape))
    tip = points[points[:, 2].argmax()]
    assert np.linalg.norm(tip[:2]) < 6
    for eye, side in ((slice(17, 23), -1), (slice(23, 29), 1)):
        posed_eye = points[np.hypot(points[:, 0] - 31 * side, points[:, 1] - 36).argmin()]
        expected = np.linalg.norm(landmarks[eye].mean(axis=0) - landmarks[37])
        assert np.linalg.norm(posed_eye - tip) == pytest.approx(expected, abs=6)


def test_no_other_sample_file_is_a_face(matcher, scans):
    rejected = 0
    for path in [scans / "pcl" / "lamppost.pcd", *scans.glob("trimesh/*"), *scans.glob("assimp/*")]:
        with suppress(InputError):
            with pytest.raises(UnusableCaptureError):
                matcher.extract(read(path))
            rejected += 1
    assert rejected > 25
