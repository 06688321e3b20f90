import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from visavox import InputError
from visavox.core.outputs import MODEL, PICTURE, PREVIEW, TRACK, holds_report, output_file, output_folder

WRITER = """
import sys, time
from visavox.core import outputs
with getattr(outputs, sys.argv[1])(sys.argv[2]) as draft:
    (draft / "report.html" if draft.is_dir() else draft).write_text("half")
    print(flush=True)
    time.sleep(60)
"""


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def draw(path, shade=0, inputs=()):
    with output_file(path, PICTURE, inputs) as draft:
        Image.new("L", (4, 4), shade).save(draft, "PNG")


def report(folder, *names, inputs=()):
    with output_folder(folder, inputs=inputs) as draft:
        for name in names:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(name)


def test_an_earlier_output_is_replaced_and_still_opens(tmp_path):
    for shade in (10, 20):
        draw(tmp_path / "a.png", shade)
        with output_file(tmp_path / "t", TRACK) as draft, draft.open("wb") as file:
            np.savez(file, points=[shade])
    with Image.open(tmp_path / "a.png") as picture, np.load(tmp_path / "t") as track:
        assert picture.getpixel((0, 0)) == track["points"][0] == 20
    assert set(contents(tmp_path)) == {"a.png", "t"}


@pytest.mark.parametrize("kind", [PICTURE, PREVIEW, TRACK, MODEL, None])
def test_no_other_file_is_replaced(tmp_path, kind):
    draw(tmp_path / "ours.png")
    Image.open(tmp_path / "ours.png").save(tmp_path / "edited.png")
    np.savez(tmp_path / "hers.npz", points=np.zeros((9, 200, 3)), times=np.arange(9), source="video")
    (tmp_path / "empty").touch()
    (tmp_path / "link").symlink_to("hers.npz")
    (tmp_path / "dangling").symlink_to("nothing")
    before = contents(tmp_path)
    for name in ["edited.png", "hers.npz", "empty", "link", "dangling", ".", "no/folder", "x" * 300]:
        with pytest.raises(InputError), output_file(tmp_path / name, kind):
            pytest.fail("the work started")
    assert contents(tmp_path) == before


def test_an_input_is_never_replaced_under_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw("a.png")
    os.link("a.png", "hard.png")
    (tmp_path / "soft.png").symlink_to("a.png")
    for name in ("a.png", "hard.png", "soft.png", f"../{tmp_path.name}/a.png"):
        with pytest.raises(InputError, match="already uses this file"):
            draw(name, inputs=[np.zeros(3), tmp_path / "a.png"])


def test_a_failure_leaves_what_was_there(tmp_path):
    draw(tmp_path / "a.png")
    report(tmp_path / "old", "report.html")
    before = contents(tmp_path)
    for output in output_file(tmp_path / "a.png", PICTURE), *(output_folder(tmp_path / n) for n in ("old", "a/b")):
        with pytest.raises(InputError, match="cannot write here: No space"), output as draft:
            (draft / "report.html" if draft.is_dir() else draft).write_text("half")
            raise OSError(28, "No space left on device")
    assert contents(tmp_path) == before
    assert not (tmp_path / "a").exists()


def test_a_private_file_is_its_owners_alone(tmp_path):
    with output_file(tmp_path / "copy.db", private=True) as draft:
        draft.write_text("people")
    assert (tmp_path / "copy.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("output", [output_file, output_folder])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_second_writer_is_refused_and_a_stopped_one_leaves_nothing(tmp_path, output, stop):
    command = [sys.executable, "-c", WRITER, output.__name__, tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(InputError, match="being written"), output(tmp_path / "out"):
            pass
        draw(tmp_path / "beside.png")
        assert b"half" in contents(tmp_path).values()
        writer.send_signal(stop)
    assert writer.returncode == -stop
    if stop == signal.SIGKILL:
        with output(tmp_path / ("out" if output is output_folder else "another")):
            pass
    assert set(contents(tmp_path)) == {"beside.png"}


def test_a_rerun_leaves_its_own_files_and_other_peoples(tmp_path):
    report(tmp_path, "report.html", "tables/rules.csv", "tables/summary.csv", "bob/face.csv", "bob/voice.csv")
    (tmp_path / "tables/mine.csv").write_text("mine")
    (tmp_path / "bob/voice.csv").write_text("edited")
    report(tmp_path, "report.html", "tables/summary.csv")
    kept = {".visavox-report", "report.html", "tables/summary.csv", "tables/mine.csv", "bob/voice.csv"}
    assert set(contents(tmp_path)) == kept
    assert holds_report(tmp_path)
    with pytest.raises(InputError, match=r"voice\.csv: the report would replace"):
        report(tmp_path, "bob/voice.csv")
    with pytest.raises(InputError, match="already uses this file"):
        report(tmp_path, inputs=[tmp_path / "tables/summary.csv"])


@pytest.mark.parametrize("name", ["report.html", "scores.csv", "tables/summary.tex"])
def test_a_file_in_the_way_is_refused_before_the_work(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("hers")
    with pytest.raises(InputError, match=name), output_folder(tmp_path):
        pytest.fail("the work started")
    assert contents(tmp_path) == {name: b"hers"}
