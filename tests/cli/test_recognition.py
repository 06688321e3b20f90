import shlex
import subprocess
import sys

import pytest

from visavox import Gallery
from visavox.demo.story import write_wav


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_exit_statuses_and_json(cli, enrolled, synthetic):
    write_wav("silence.wav", [0.0] * 32_000, 16_000)
    visitor = cli("identify", *synthetic["ada", "visit"], "--json")
    with Gallery(enrolled) as gallery:
        assert (visitor.status, visitor.json) == (0, gallery.identify(synthetic["ada", "visit"]).to_json())
    assert cli("verify", "ben", *synthetic["ada", "visit"]).status == 1
    assert cli("verify", "zed", *synthetic["ada", "visit"]).status == 2
    silent = cli("identify", "silence.wav")
    assert (silent.status, "silence.wav" in silent.out) == (3, True)


def test_enrol_list_and_remove(cli, synthetic, monkeypatch):
    monkeypatch.setenv("VISAVOX_GALLERY", "elsewhere.db")
    assert cli("people", "--json").json == []
    assert (
        cli("enroll", "[bold]ada", *synthetic["ada", "enroll"]).out == "Enrolled [bold]ada: 1 face, 1 voice, 1 lips.\n"
    )
    assert cli("people", "--json", "--gallery", "elsewhere.db").json == ["[bold]ada"]
    assert cli("identify", *synthetic["ada", "visit"]).out.count("[bold]ada") == 2
    assert cli("remove", "[bold]ada").status == 0
    assert [(each["action"], each["person"]) for each in cli("audit", "--json").json] == [
        ("enroll", None),
        ("remove", None),
    ]


@pytest.mark.parametrize("name", ["broken.ply", "missing.wav"])
def test_an_unreadable_file_gives_one_line_and_changes_nothing(cli, enrolled, synthetic, tmp_path, name):
    (tmp_path / "broken.ply").write_bytes(synthetic["dev", "enroll"][0].read_bytes()[:5000])
    before = enrolled.read_bytes()
    ran = cli("enroll", "dev", *synthetic["dev", "enroll"], name)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert ran.err.startswith(f"visavox: {name}: ")
    assert enrolled.read_bytes() == before


def test_a_mistyped_gallery_is_an_error_and_not_a_no_match(cli, synthetic, tmp_path):
    ran = cli("identify", *synthetic["ada", "visit"], "--gallery", "typo.db")
    assert (ran.status, "no gallery here" in ran.err, list(tmp_path.iterdir())) == (2, True, [])


def test_enrol_from_a_manifest_takes_its_enrolment_rows(cli, synthetic):
    manifest = synthetic["ada", "enroll"][0].parent.parent / "manifest.csv"
    assert cli("enroll", "--from", manifest, "--json").json["enrolled"] == ["ada", "ben", "cleo", "dev"]
    assert cli("enroll", "--from", manifest).out == "Enrolled 0 of 4 people; 4 unchanged, 0 failed, 0 bad files.\n"


def test_settings_backup_export_and_import(cli, enrolled, synthetic):
    assert cli("settings", "--require", "Face, voice", "--verify-rate", "1e-4").status == 0
    assert cli("settings", "--verify-rate", "5").status == 2
    assert cli("backup", "copy.db").status == 0
    assert cli("backup", "copy.db").status == 2
    assert cli("export", "ben", "--out", "ben.db", "--gallery", "copy.db").status == 0
    assert cli("import", "ben.db", "--gallery", "new.db", "--json").json == {"imported": ["ben"]}
    described = cli("settings", "--gallery", "new.db", "--json").json
    assert (described["required"], described["verify_rate"]) == (["face", "voice"], 1e-4)
    assert cli("verify", "ben", *synthetic["ben", "visit"], "--gallery", "new.db").status == 0


def test_the_demo_and_the_commands_that_it_suggests(cli):
    demo = cli("demo")
    assert demo.status == 0
    assert all(words in demo.out for words in ("synthetic", "MATCH: ada", "NO MATCH"))
    suggested = [shlex.split(line.split("visavox ", 1)[1]) for line in demo.out.split("Try next:\n")[1].splitlines()]
    assert [cli(*command).status for command in suggested if command[0] != "serve"] == [0, 1, 0, 0]


def test_help_and_people_load_nothing_heavy(enrolled):
    for arguments in (["--help"], ["people"]):
        command = [sys.executable, "-X", "importtime", "-m", "visavox", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "typer" in imports
        assert "numpy" not in imports
