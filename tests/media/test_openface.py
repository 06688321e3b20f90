import numpy as np
import pytest

from visavox import media
from visavox.core import Modality, UnusableCaptureError

FRAMES = np.arange(20)
POINTS = np.random.default_rng(0).uniform(-50, 50, (20, 68, 3)).round(1)


@pytest.fixture
def openface(write):
    """A file with pixels before the millimetres, as OpenFace writes it."""

    def written(points=POINTS, respell=str, **columns):
        columns = {"frame": FRAMES + 1, "face_id": 0, "timestamp": FRAMES / 25, "success": 1, **columns}
        columns |= {f"{axis}_{i}": 7 for axis in "xy" for i in range(68)}
        columns |= {f"{axis}_{i}": points[:, i, k] for k, axis in enumerate("XYZ") for i in range(68)}
        rows = zip(*(np.broadcast_to(values, 20).astype(str) for values in columns.values()), strict=True)
        return write("openface.csv", respell("\n".join(map(", ".join, [columns, *rows]))))

    return written


@pytest.mark.parametrize(
    "change",
    [
        {"respell": str.lower},
        {"respell": str.upper},
        {"respell": str.title},
        {"respell": lambda text: text.replace(", ", ";").replace(".", ",")},
        {"face_id": FRAMES // 10},
        *({"timestamp": np.where(np.isin(FRAMES, blank), "", (FRAMES / 25).astype(str))} for blank in (0, 7, 19)),
    ],
)
def test_the_same_track_however_it_was_saved(openface, change):
    track = Modality.LIPS.declaration.sample(media.read(openface(**change)))
    np.testing.assert_allclose(track.points, POINTS, atol=1e-5)
    np.testing.assert_allclose(track.times, FRAMES / 25, atol=1e-9)


@pytest.mark.parametrize("stamps", [0, "", FRAMES / 1000])
def test_impossible_timestamps_give_thirty_frames_a_second(openface, stamps):
    np.testing.assert_allclose(media.read(openface(timestamp=stamps)).times, FRAMES / 30)


def test_rounded_timestamps_lose_no_frame(openface):
    np.testing.assert_allclose(media.read(openface(timestamp=(FRAMES / 25).round(1))).times, FRAMES / 25, atol=0.03)


def test_failed_frames_are_dropped(openface):
    np.testing.assert_allclose(media.read(openface(success=FRAMES % 2)).points, POINTS[1::2], atol=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"face_id": FRAMES % 2, "frame": FRAMES // 2, "timestamp": FRAMES // 2 / 25},
        {"face_id": FRAMES // 10, "points": POINTS + 300 * (FRAMES // 10)[:, None, None]},
    ],
    ids=["in one frame", "one after another"],
)
def test_two_faces(openface, change):
    with pytest.raises(UnusableCaptureError, match="more than one face"):
        Modality.LIPS.declaration.sample(media.read(openface(**change)))


def test_output_without_3d_landmarks_names_the_option(openface, write, cause):
    assert "-3Dfp" in cause(openface(respell=lambda text: text.replace("Z_", "p_")))
    assert "-3Dfp" in cause(write("units.csv", "frame,timestamp,confidence,success,AU25_r\n" + "1,0.1,0.9,1,0.2\n" * 9))


@pytest.mark.parametrize("separator", [",", ", "])
def test_commas_that_also_mark_the_decimals(openface, cause, separator):
    assert "mark its decimals" in cause(openface(respell=lambda text: text.replace(", ", separator).replace(".", ",")))
