"""What must hold wherever the package is installed. `.ci/installs` runs these on other Pythons and older libraries."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path, PureWindowsPath

import httpx
import pytest
from typer.main import get_command

import visavox
from visavox.cli.app import app
from visavox.server.uploads import plain_name
from visavox.store.sqlite import file_uri


def test_version(cli):
    ran = cli("--version")
    assert (ran.status, ran.out) == (0, f"visavox {version('visavox')}\n")


def test_every_command_has_help(cli):
    for command in ([], *([name] for name in get_command(app).commands)):
        ran = cli(*command, "--help")
        assert ran.status == 0 and "Usage:" in ran.out


def test_a_real_recording_and_a_real_scan_are_enrolled_and_recognised(cli, shared, tmp_path):
    gallery, formats = ("--gallery", tmp_path / "people.db"), shared / "data/formats"
    head, voice = formats / "scans/lee_perry_smith", formats / "audio/one_speaker"
    assert cli("enroll", "lee", head / "lps.obj", voice / "speech_s32_16k.wav", *gallery).status == 0
    assert cli("enroll", "james", formats / "scans/menpo3d/james.obj", *gallery).status == 0
    for probe in (head / "lps_made.abs", voice / "speech_opus_48k.webm"):
        assert cli("identify", probe, *gallery, "--json").json["person"] == "lee"
    assert cli("verify", "james", head / "lps.stl", *gallery).status == 1


def test_a_report_is_drawn(cli, synthetic, tmp_path):
    for (person, session), (scan, *_) in synthetic.items():
        (folder := tmp_path / "people" / person).mkdir(parents=True, exist_ok=True)
        shutil.copy(scan, folder / f"{session}.ply")
    assert cli("evaluate", tmp_path / "people", "--out", tmp_path / "report").status == 0
    assert "<svg" in (tmp_path / "report/report.html").read_text("utf-8")


def test_a_name_that_the_terminal_cannot_show(synthetic, enrolled):
    def printed(*arguments):
        command = [sys.executable, "-m", "visavox", *arguments, "--gallery", enrolled]
        return subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})

    assert rb"\u0141ukasz" in printed("enroll", "Łukasz", synthetic["dev", "enroll"][0])
    assert rb"\u0141ukasz" in printed("people")


def test_kernels_run_with_nowhere_to_cache_them(tmp_path):
    """A file stands where each cache folder would be, which stops the superuser too."""
    litter = shutil.ignore_patterns("__pycache__", "models")
    package = Path(shutil.copytree(Path(visavox.__file__).parent, tmp_path / "visavox", ignore=litter))
    (blocked := package / "face/__pycache__").touch()
    script = "import logging; logging.basicConfig(level='INFO'); from visavox.face.noses import _thinnest_axis as axis"
    script += "; print(round(axis((9.0, 9.0, 1.0), (0.0, 0.0, 0.0), (1.0, 1.0, 1.0))[2]))"
    variables = {"HOME": str(blocked), "PYTHONPATH": str(tmp_path)}
    ran = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, check=True)
    assert ran.stdout == "1\n" and "NUMBA_CACHE_DIR" in ran.stderr


@pytest.mark.parametrize(
    "sent", ["D:scan.ply", r"\\host\share\a.ply", "a.ply:x", "NUL", "com1 .wav", "..", ".. ", "a?"]
)
def test_an_upload_stays_in_its_folder_on_windows(sent):
    path = PureWindowsPath("C:/private") / (name := plain_name(sent))
    assert path.parent == PureWindowsPath("C:/private") and name == name.rstrip(". ") and not set(name) & set(":?")
    assert name.partition(".")[0].strip().upper() not in ("NUL", "COM1")


def test_a_gallery_on_a_windows_share(enrolled):
    """On Linux the share //tmp/... is the folder /tmp/..., so SQLite itself can judge the address."""
    assert file_uri(PureWindowsPath(r"C:\My people\#1.db")) == "file:///C:/My%20people/%231.db"
    share = PureWindowsPath(f"/{enrolled}")
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(f"{file_uri(share)}?mode=rw", uri=True)) as connection:
        assert connection.execute("SELECT count(*) FROM people").fetchone() == (3,)


def test_the_service_works_where_the_system_calls_scripts_plain_text(serving, enrolled, synthetic):
    """As the Windows registry may. The upload's name would be a drive there."""
    script = "import mimetypes, sys; mimetypes.add_type('text/plain', '.js'); del sys.argv[1:4]"
    before = [sys.executable, "-c", script + "; from visavox.cli import main; main()"]
    with serving(enrolled, before=before) as service:
        assert httpx.get(f"{service.url}/page/main.js").headers["content-type"].startswith("text/javascript")
        files = {"files": ("D:scan.ply", synthetic["ada", "visit"][0].read_bytes())}
        token = {"Authorization": f"Bearer {service.token}"}
        assert (
            httpx.post(f"{service.url}/v1/identify", files=files, headers=token, timeout=60).json()["person"] == "ada"
        )
