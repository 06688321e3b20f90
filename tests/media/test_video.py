import sys
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from visavox import media
from visavox.core import Audio, Modality, UnusableCaptureError
from visavox.lips.layouts import in_millimetres
from visavox.lips.posture import correct_posture
from visavox.media.tracks import read_track
from visavox.media.video.pictures import pictures
from visavox.media.video.warping import warp

LIP_POINTS = [0, 13, 14, 17, 61, 291]


@pytest.fixture(scope="module")
def talking(shared, clips):
    return clips.frames_of(shared / "data/video/grid/s1/bbaf2n.mpg")[25:45]


@pytest.fixture
def video(clips, tmp_path, landmark_model):
    return lambda images, **options: clips.write_video(tmp_path / "clip", images, np.zeros(8_000), **options)


@pytest.fixture
def plain(video, talking):
    return read_track(video(talking[:10]))


def why_no_lips(path):
    video = media.read(path)
    assert isinstance(Modality.VOICE.declaration.sample(video), Audio)
    with pytest.raises(UnusableCaptureError) as problem:
        Modality.LIPS.declaration.sample(video)
    return str(problem.value)


@pytest.mark.parametrize("taps", [1, 2, 3])
def test_warp_agrees_with_scipy(taps):
    rng = np.random.default_rng(taps)
    rgba, matrix = rng.integers(256, size=(20, 30, 4), dtype=np.uint8), rng.normal(size=(2, 3))
    warp(rgba.view("<u4")[..., 0], matrix, taps, -1.0, out := np.empty((16, 16, 3), np.float32))
    v, u = (np.mgrid[: 16 * taps, : 16 * taps] + 0.5) / taps
    x, y = np.tensordot(matrix, [u, v, np.ones_like(u)], 1) + np.array([14.5, 9.5])[:, None, None]
    samples = np.stack([map_coordinates(rgba[..., colour] / 255, [y, x], order=1) for colour in range(3)], axis=-1)
    np.testing.assert_allclose(out, samples.reshape(16, taps, 16, taps, 3).mean(axis=(1, 3)) * 2 - 1, atol=1e-4)


@pytest.mark.parametrize("matrix", [8, 10, 14], ids=["YCgCo", "BT.2020 constant luminance", "ICtCp"])
def test_any_colour_matrix_is_shown(tmp_path, matrix):
    with av.open(tmp_path / "tagged.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=32, height=32)
        frame = av.VideoFrame.from_ndarray(np.full((48, 32), 128, np.uint8), "yuv420p")
        stream.codec_context.colorspace = frame.colorspace = matrix
        container.mux([*stream.encode(frame), *stream.encode(None)])
    with av.open(tmp_path / "tagged.mkv") as container:
        assert next(container.decode()).colorspace == matrix
    (picture,) = pictures(tmp_path / "tagged.mkv")
    np.testing.assert_allclose(picture.rgba[..., :3], 130, atol=3)


def test_a_real_clip_feeds_voice_and_lips(shared, landmark_model):
    clip = media.read(shared / "data/video/grid/s1/bbaf2n.mpg")
    audio, track = (each.declaration.sample(clip) for each in (Modality.VOICE, Modality.LIPS))
    assert len(audio.samples) == pytest.approx(48_000, rel=0.02)
    assert track.points.shape == (75, 478, 3) and track.source == "video"
    np.testing.assert_allclose(track.times, np.arange(75) / 25, atol=1e-6)
    left_eye, right_eye, nose, mouth = np.median(track.points[:, [33, 263, 1, 13]], axis=0)
    assert left_eye[0] < nose[0] < right_eye[0] and left_eye[1] < nose[1] < mouth[1] and nose[2] < left_eye[2]
    np.testing.assert_allclose(mouth[:2], [158, 213], atol=6)  # read off the picture
    assert np.ptp(track.points[:, 14, 1] - track.points[:, 13, 1]) > 4


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_rotation_tag_gives_the_plain_track(video, talking, plain, rotation):
    track = read_track(video([image.rotate(-rotation, expand=True) for image in talking[:10]], rotation=rotation))
    assert np.abs(track.points - plain.points).mean() < 0.3


@pytest.mark.parametrize("rotation", [90, 180])
def test_a_turned_video_with_no_tag_gives_the_plain_lips(video, talking, plain, rotation):
    track = read_track(video([image.rotate(rotation, expand=True) for image in talking[:10]]))
    turned, upright = (correct_posture(*in_millimetres(each)) for each in (track, plain))
    assert np.abs(turned - upright).mean() < 0.2


def test_non_square_pixels_give_the_plain_track(video, talking, plain):
    track = read_track(video([image.resize((240, 288)) for image in talking[:10]], pixel_aspect=1.5))
    assert np.abs(track.points - plain.points).mean() < 0.4


def test_browser_webm_keeps_its_uneven_times(video, talking, plain):
    times = np.cumsum([0, 0.03, 0.05, 0.02, 0.11, 0.04, 0.04, 0.01, 0.07, 0.04])
    track = read_track(video(talking[:10], times=times, live=True))
    np.testing.assert_allclose(track.times, times, atol=1e-3)
    assert np.abs(track.points - plain.points).mean() < 0.3


def test_a_small_face_in_1080p(video, clips, talking, plain):
    track = read_track(
        video(clips.on_canvas((1920, 1080), (image.resize((180, 144)), (1400, 700))) for image in talking[:4])
    )
    expected = plain.points[:4, LIP_POINTS, :2] / 2 + [1400, 700]
    assert np.abs(track.points[:, LIP_POINTS, :2] - expected).mean() < 1


def test_lost_frames_are_left_out(video, clips, talking):
    track = read_track(video([*talking[:4], *[clips.on_canvas((360, 288))] * 3, *talking[7:10]]))
    np.testing.assert_allclose(track.times * 25, [0, 1, 2, 3, 7, 8, 9], atol=1e-6)


def test_no_face(video, clips):
    assert why_no_lips(video([clips.on_canvas((360, 288))] * 10)) == "no face in view"


@pytest.mark.parametrize("enters", [0, 10])
def test_two_faces_are_never_the_best_of_several(video, clips, talking, enters):
    one, two = (clips.on_canvas((720, 288), *[(talking[0], (left, 0)) for left in lefts]) for lefts in ([0], [0, 360]))
    assert why_no_lips(video([one] * enters + [two] * 30)) == "more than one face in view"


@pytest.mark.parametrize(("scale", "corner"), [(0.6, (400, 40)), (1, (540, 0))])
def test_a_smaller_or_cut_off_face_is_ignored(video, clips, talking, plain, scale, corner):
    other = talking[0].resize((round(360 * scale), round(288 * scale)))
    track = read_track(video(clips.on_canvas((720, 288), (other, corner), (image, (0, 0))) for image in talking[:10]))
    assert np.abs(track.points - plain.points)[:, LIP_POINTS].mean() < 1


def test_threads_give_the_same_track(video, talking, plain):
    with ThreadPoolExecutor(3) as threads:
        for track in threads.map(lambda path: read_track(path), [video(talking[:10])] * 3):
            np.testing.assert_array_equal(track.points, plain.points)


def test_without_the_extra_the_voice_still_counts(video, talking, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    assert 'pip install ".[video]"' in why_no_lips(video(talking[:3]))
