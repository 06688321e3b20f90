import numpy as np
import pytest

from visavox.core import LipTrack, UnusableCaptureError
from visavox.lips.layouts import LAYOUTS, in_millimetres, lattice
from visavox.lips.sequence import speaking_windows


def test_the_lattice_interpolates_the_contours_as_numpy_does():
    points = np.random.default_rng(0).normal(size=(2, 68, 3))
    grid = lattice(points).reshape(2, 10, 20, 3)
    edges = {0: range(48, 55), 4: range(60, 65), 5: [60, 67, 66, 65, 64], 9: [48, 59, 58, 57, 56, 55, 54]}
    for row, edge in edges.items():
        expected = np.interp(np.linspace(0, 1, 20), np.linspace(0, 1, len(edge)), points[1, list(edge), 2])
        assert grid[1, row, :, 2] == pytest.approx(expected)
    assert grid[:, 2] == pytest.approx((grid[:, 0] + grid[:, 4]) / 2)


@pytest.mark.parametrize("landmarks", LAYOUTS)
def test_every_layout_of_one_mouth_gives_the_same_posed_lattice(talking_face, landmarks):
    (expected,) = speaking_windows(LipTrack(talking_face(478)))
    (found,) = speaking_windows(LipTrack(talking_face(landmarks)))
    assert np.abs(found - expected).mean() < 0.3


@pytest.mark.parametrize("unit_mm", [1, 10, 1000])
def test_a_metric_track_keeps_its_size_in_any_decimal_unit(talking_face, unit_mm):
    large = 1.2 * talking_face(68)
    for points in (large, lattice(large)):
        assert in_millimetres(LipTrack(points / unit_mm))[0] == pytest.approx(lattice(large), abs=1e-3)


def test_another_unit_gets_a_typical_mouth(talking_face):
    lips = lattice(talking_face(68))
    assert in_millimetres(LipTrack(lips / 25.4))[0] == pytest.approx(lips, abs=1e-3)


def test_video_is_scaled_by_the_eyes_in_every_frame(talking_face):
    points = talking_face(478)
    leaning_in = points * np.linspace(2, 5, len(points))[:, None, None]
    assert in_millimetres(LipTrack(leaning_in, source="video"))[0] == pytest.approx(lattice(points), abs=1e-3)


@pytest.mark.parametrize(
    "factors",
    [1 / np.array([640, 360, 640]), 1 / np.array([640, 480, 640]), [1, 16 / 9, 1], [1, 9 / 16, 1], [1, 1, 1 / 640]],
    ids=["normalised 16:9", "normalised 4:3", "all by the width", "upright picture", "z left as it was"],
)
def test_stretched_landmarks_are_set_aside(talking_face, factors):
    pixels = talking_face(478) * [1, -1, -1] + [300, 220, 0]
    assert in_millimetres(LipTrack(pixels))[1] is not None
    with pytest.raises(UnusableCaptureError, match=r"stretched.*picture's width"):
        in_millimetres(LipTrack(pixels * factors))


@pytest.mark.parametrize("centre", [(0, 0, 0), (0.1, 0.1, 0.6)])
def test_metres_are_not_taken_for_normalised_units(talking_face, centre):
    points = talking_face(478)
    assert in_millimetres(LipTrack(points / 1000 + centre))[0] == pytest.approx(
        lattice(points) + 1000 * np.array(centre), abs=0.01
    )


def test_crowded_timestamps_are_blamed(talking_face):
    with pytest.raises(UnusableCaptureError, match="timestamps crowd 60 frames"):
        speaking_windows(LipTrack(talking_face(68), np.arange(60) / 1000))


def test_a_face_with_only_its_lips_filled_in_is_read_as_lips(talking_face):
    points = talking_face(68)
    points[:, :48] = 0
    lips, rigid = in_millimetres(LipTrack(points))
    assert rigid is None
    assert lips == pytest.approx(lattice(points), abs=1e-3)


def test_an_unknown_layout_is_refused():
    with pytest.raises(UnusableCaptureError, match="99 points"):
        lattice(np.ones((30, 99, 3)))
