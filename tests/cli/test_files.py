import shutil

import av
import numpy as np
import pytest
from scipy.io import wavfile

from visavox.core import LipTrack
from visavox.media import read_as


@pytest.fixture
def files(synthetic, tmp_path):
    """A scan, a recording and a lip track; a silence; and a file cut short."""
    (folder := tmp_path / "ada").mkdir()
    good = [folder / path.name for path in synthetic["ada", "enroll"]]
    for path in synthetic["ada", "enroll"]:
        shutil.copy(path, folder)
    wavfile.write(folder / "silence.wav", 16_000, np.zeros(32_000, np.int16))
    (folder / "cut.ply").write_bytes(good[0].read_bytes()[:1000])
    (folder / "notes.txt").write_text("Recorded on Monday")
    return good, folder / "silence.wav", folder / "cut.ply"


def test_check_says_what_each_file_feeds(cli, files):
    ran = cli("check", *files[0], "--json")
    assert (ran.status, ran.json["usable"]) == (0, 3)
    for report, modality in zip(ran.json["files"], ("face", "voice", "lips"), strict=True):
        assert list(report["modalities"]) == [modality] and 0 < report["modalities"][modality]["quality"] <= 1


def test_check_tells_unusable_from_unreadable(cli, files):
    good, silence, cut = files
    unusable, unreadable = cli("check", good[0], silence), cli("check", cut, silence, good[0])
    assert unusable.status == 3 and "2.0 s of sound; set aside" in unusable.out
    assert unreadable.status == 2 and f"{cut}: unreadable: the file is cut short" in unreadable.out
    assert unreadable.out.endswith("1 usable, 1 unusable, 1 unreadable.\n")


def test_check_expands_folders_and_manifests(cli, files, tmp_path):
    for folder in (tmp_path, tmp_path / "ada"):
        assert [cli("check", folder, "--json").json[status] for status in ("usable", "unusable")] == [3, 1]
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(f"path,person,session,role\nada/{files[0][0].name},ada,1,enroll\nlost.wav,ada,1,probe\n")
    assert [each["problem"] for each in cli("check", manifest, "--json").json["files"]] == [None, "no such file"]
    manifest.write_text("path,person,session,role\nlost.wav,ada,1,guest\n")
    ran = cli("check", manifest)
    assert ran.status == 2 and "line 2" in ran.out


def test_track_writes_landmarks_and_draws_them(cli, shared, tmp_path):
    out, preview = tmp_path / "track.npz", tmp_path / "preview.mp4"
    ran = cli("track", shared / "data/video/grid/s1/bbaf2n.mpg", "--out", out, "--preview", preview)
    assert ran.status == 0 and "75 frames" in ran.out
    assert read_as(out, LipTrack).points.shape == (75, 478, 3) and read_as(out, LipTrack).source == "video"
    with av.open(preview) as container:
        frames = list(container.decode(video=0))
    np.testing.assert_allclose([frame.time for frame in frames], read_as(out, LipTrack).times, atol=1e-3)
    red, green, _ = frames[30].to_ndarray(format="rgb24")[:, 480:].astype(int).transpose(2, 0, 1)
    assert (green > red + 30).sum() > 500  # no skin is as green as the upper lip's lines


def test_track_writes_nothing_without_a_face_or_over_its_input(cli, shared, files, tmp_path):
    faceless = shutil.copy(shared / "data/formats/audio/audiofile/video.mp4", tmp_path)
    ran = cli("track", faceless, "--out", tmp_path / "track.npz")
    assert ran.status == 3 and "no face" in ran.err and not (tmp_path / "track.npz").exists()
    assert "no video" in cli("track", files[1], "--out", tmp_path / "track.npz").err
    ran = cli("track", faceless, "--out", tmp_path / "track.npz", "--preview", faceless)
    assert ran.status == 2 and "a place of its own" in ran.err
