import numpy as np
import pytest

from visavox import media
from visavox.core import InputError, LipTrack
from visavox.media import read_as
from visavox.media.tracks import read_track, write_track

TRACK = np.arange(1, 1 + 2 * 68 * 3).reshape(2, 68, 3) / 4
KINECT = np.random.default_rng(0).normal(size=(3, 1347, 3)).round(4)


@pytest.mark.parametrize(
    ("name", "period", "source"),
    [("track.npy", 1 / 30, "unmarked"), ("track.npz", 0.04, "simulated"), ("openface.csv", 0.04, "openface")],
)
def test_formats(seeds, write, name, period, source):
    for called in (name, "blob"):
        track = read_as(write(called, seeds[name]), LipTrack)
        np.testing.assert_array_equal(track.points, TRACK)
        np.testing.assert_allclose(track.times, [0, period])
        assert track.source == source


def test_a_written_track_reads_back_under_any_name(tmp_path):
    write_track(tmp_path / "track", LipTrack(TRACK, np.array([0.5, 0.6]), "video"))
    track = read_as(tmp_path / "track", LipTrack)
    assert (track.points == TRACK).all() and track.times.tolist() == [0.5, 0.6] and track.source == "video"


def test_lost_and_repeated_frames_are_dropped_and_the_rest_keep_their_times():
    points = TRACK[[0, 0, 1, 1, 0, 1]]
    points[1, 5, 0], points[2] = np.nan, 0
    track = media.read(LipTrack(points, np.array([0, 0.1, 0.2, 0.3, 0.3, 0.4])))
    assert track.times.tolist() == [0, 0.3, 0.4]
    np.testing.assert_array_equal(track.points, TRACK[[0, 1, 1]])


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        (LipTrack(TRACK[..., :2]), "(frames, landmarks, 3)"),
        (LipTrack(TRACK[:, :50]), "this has 50"),
        (LipTrack(TRACK, np.zeros(3)), "as many times"),
        (LipTrack(TRACK, np.array([1, 0.9])), "must increase"),
        (LipTrack(TRACK, np.array([0, np.nan])), "finite"),
        (LipTrack(TRACK, np.array([0, 33])), "in seconds"),
    ],
)
def test_faulty_tracks(cause, track, expected):
    assert expected in cause(track)


def test_an_archive_names_what_it_holds_instead(tmp_path, cause):
    np.savez(tmp_path / "other.npz", landmarks=TRACK, fps=30)
    assert "only landmarks, fps" in cause(tmp_path / "other.npz")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "ada" / "001").mkdir(parents=True)
    for number, frame in zip((8, 9, 11), KINECT, strict=True):
        np.savetxt(folder / f"frame_{number}.csv", frame, "%.4f", ",")
    return folder


def test_a_frame_folder_is_ordered_and_timed_by_number(folder):
    track = read_as(folder, LipTrack)
    np.testing.assert_allclose(track.points, KINECT, atol=1e-6)
    np.testing.assert_allclose(np.diff(track.times), [1 / 30, 2 / 30])
    assert track.source == "kinect"


def test_the_users_own_lip_indices(folder, write):
    indices = list(range(1346, 946, -2))
    np.testing.assert_allclose(read_track(folder, indices).points, KINECT[:, indices], atol=1e-6)
    listed = write("lip_indices.txt", f"# mine\n{indices}")
    np.testing.assert_allclose(read_as(folder, LipTrack).points, KINECT[:, indices], atol=1e-6)
    assert [file.name for file in media.content_files(folder)][-2:] == ["frame_11.csv", listed.name]
    listed.write_text("1 2 3")
    with pytest.raises(InputError, match="200 whole numbers from 0 to 1346"):
        read_as(folder, LipTrack)


def test_an_odd_frame_is_named(folder, cause):
    np.savetxt(folder / "frame_10.csv", KINECT[0, :100], delimiter=",")
    assert "frame_10.csv has 100 points" in cause(folder)
