import json
import re

import numpy as np
import pytest
from PIL import Image
from scipy.interpolate import griddata
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from visavox.core import Scan, UnusableCaptureError
from visavox.demo import faces
from visavox.face import grid
from visavox.media import read

FACE = faces.scan(2, take=1).points
CENTRED = FACE + np.array([0, 0, 650])
RNG = np.random.default_rng(0)


def wall(size_mm, spacing_mm, z_mm):
    x, y = np.mgrid[-size_mm / 2 : size_mm / 2 : spacing_mm, -size_mm / 2 : size_mm / 2 : spacing_mm].reshape(2, -1)
    return np.column_stack([x, y, RNG.normal(z_mm, 0.5, len(x))])


def ball(radii_mm, count=12_000):
    directions = RNG.normal(size=(count, 3))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * radii_mm


def coarse_mesh():
    vertices = FACE[:1500]
    triangles = Delaunay(vertices[:, :2]).simplices
    return Scan(vertices, triangles=RNG.permuted(triangles, axis=1))


def with_hand(points):
    return points + np.outer(np.hypot((points[:, 0] - 10) / 45, (points[:, 1] - 68) / 28) < 1, [0, 0, 12])


SAME_FACE = {
    "metres": Scan(FACE / 1000),
    "centimetres": Scan(FACE / 10),
    "stated metres": Scan(FACE / 1000, "m"),
    "camera axes": Scan(FACE * [1, -1, -1] / 1000),
    "z reversed alone": Scan(FACE * [1, 1, -1]),
    "y reversed alone": Scan(FACE * [1, -1, 1]),
    "z up": Scan(FACE[:, [0, 2, 1]] * [1, -1, 1]),
    **{f"any turn {seed}": Scan(Rotation.random(random_state=seed).apply(FACE)) for seed in range(4)},
    "survey coordinates": Scan(FACE / 1000 + 5e6),
    "a quarter of the points": Scan(FACE[: len(FACE) // 4]),
    "forty times the points": Scan(np.repeat(FACE, 40, axis=0) + RNG.normal(0, 0.4, (40 * len(FACE), 3))),
    "coarse mesh wound at random": coarse_mesh(),
    "spikes": Scan(FACE + np.outer(RNG.normal(0, 20, len(FACE)) * (RNG.random(len(FACE)) < 0.02), [0, 0, 1])),
    "a stray point far away": Scan(np.vstack([FACE, [1e300, 0, 0]])),
    "holes": Scan(FACE[np.hypot(np.abs(FACE[:, 0]) - 32, FACE[:, 1] - 34) > 9]),
    "one cheek unseen": Scan(FACE[FACE[:, 0] < 22]),
    "a hand": Scan(with_hand(FACE)),
    "a second layer": Scan(np.concatenate([FACE, FACE[FACE[:, 1] < -20] - [0, 0, 12]])),
    "a room": Scan(np.concatenate([FACE, wall(1200, 8, -1500), ball(90) + np.array([300, 0, -800])]) / 1000),
}
NOT_FACES = {
    "wall": wall(400, 3, 0),
    "sphere": ball(90),
    "egg": ball([75, 110, 95]),
    "cone": np.array([[x, y, -np.hypot(x, y)] for x, y, _ in wall(160, 2, 0)]),
    "noise": RNG.uniform(-100, 100, (10_000, 3)),
    "line": np.outer(np.arange(1000), [1.0, 0, 0]),
    "one point repeated": np.ones((1000, 3)),
    "forehead": FACE[FACE[:, 1] > 45],
    "mouth and chin": FACE[FACE[:, 1] < -15],
}


@pytest.mark.parametrize("name", SAME_FACE)
def test_one_face_however_it_is_scanned(matcher, matches, four_people, name):
    assert matches(matcher.extract(SAME_FACE[name]), four_people) == [2]


def test_a_third_of_the_points_missing_and_one_infinite(matcher, matches, four_people):
    points = np.where(RNG.random((len(FACE), 1)) < 0.3, np.nan, FACE)
    points[0] = np.inf
    assert matches(matcher.extract(read(Scan(points))), four_people) == [2]


def test_size_is_identity(matcher, matches, four_people):
    assert matches(matcher.extract(Scan(CENTRED * 1.15)), four_people) == []


def test_a_hand_is_cut_out_and_lowers_the_quality(matcher):
    bare, covered = matcher.extract(Scan(FACE)), matcher.extract(SAME_FACE["a hand"])
    forehead = grid.ellipse(68, 20, 10).ravel()
    assert np.isfinite(grid.unpack(bare.details[0])[0, forehead]).all()
    assert np.isnan(grid.unpack(covered.details[0])[0, forehead]).all()
    assert covered.quality < 0.9 * bare.quality


@pytest.mark.parametrize("name", NOT_FACES)
def test_rejects_what_is_not_a_face(matcher, name):
    with pytest.raises(UnusableCaptureError, match="no face"):
        matcher.extract(Scan(NOT_FACES[name]))


@pytest.mark.parametrize("factor", [1 / 25.4, 0.0037, 0.45, 2.5], ids=["inches", "no unit", "doll", "statue"])
def test_a_face_of_another_size_is_blamed_on_the_scale(matcher, factor):
    with pytest.raises(UnusableCaptureError, match="scale is wrong") as problem:
        matcher.extract(Scan(CENTRED * factor))
    assert float(re.search(r"roughly (\S+) mm", str(problem.value))[1]) == pytest.approx(1 / factor, rel=0.2)


def test_a_stated_unit_is_believed(matcher):
    with pytest.raises(UnusableCaptureError, match="scale is wrong"):
        matcher.extract(Scan(FACE / 1000, "mm"))


def test_intrinsics_of_a_larger_picture_are_blamed_and_a_cropped_image_is_not(matcher, matches, four_people, tmp_path):
    x, y, z = (FACE * [1, -1, -1]).T
    seen, pixels = np.column_stack([x, y]) * 600 / z[:, None] + [160, 120], np.indices((320, 240)).T
    depth = np.nan_to_num(griddata(seen, z, pixels)).round().astype(np.uint16)

    def extracted(image, f, cx, cy):
        Image.fromarray(image).save(tmp_path / "depth.png")
        (tmp_path / "depth.json").write_text(json.dumps({"fx": f, "fy": f, "cx": cx, "cy": cy}))
        return matcher.extract(read(tmp_path / "depth.png"))

    assert matches(extracted(np.pad(depth, (0, 300)), 600, 160, 120), four_people) == [2]
    with pytest.raises(UnusableCaptureError, match=r"intrinsics .* cx 640 and cy 480"):
        extracted(depth, 2400, 640, 480)


@pytest.mark.parametrize("count", [0, 20])
def test_rejects_a_patch(matcher, count):
    with pytest.raises(UnusableCaptureError, match=f"too few points for a face: {count}"):
        matcher.extract(Scan(FACE[:count]))


@pytest.mark.parametrize("shift_mm", [(170, 0, 0), (-400, 50, -500)])
@pytest.mark.parametrize("other", [2, 3, 4, 5])
def test_rejects_two_faces(matcher, other, shift_mm):
    with pytest.raises(UnusableCaptureError, match="more than one face"):
        matcher.extract(Scan(np.concatenate([FACE, faces.scan(other, 2, True).points[:4000] + shift_mm])))
