"""No command harms a user's files."""

import shutil

import numpy as np
import pytest

from visavox import InputError
from visavox.core import Modality, Model

SCORES = "a a a1 0.9\nb a a1 0.2\na b b1 0.3\nb b b1 0.8\n"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def data(synthetic, tmp_path, monkeypatch):
    """The working folder: three people's lip tracks, and a score file."""
    monkeypatch.chdir(tmp_path)
    for name in ("ada", "ben", "cleo"):
        (tmp_path / name).mkdir()
        for session in ("enroll", "visit"):
            shutil.copy(synthetic[name, session][2], tmp_path / name)
    (tmp_path / "iris.txt").write_text(SCORES)
    return tmp_path


def test_inputs_galleries_and_other_files_are_refused(cli, data, enrolled):
    assert cli("scores", "iris.txt", "--out", "report").status == 0
    for name in ("scores.csv", "mine/manifest.csv", "ben/demo.db"):
        (data / name).parent.mkdir(exist_ok=True)
        (data / name).write_text(SCORES)
    before = contents(data)
    for command, named in [
        ("scores scores.csv --out .", "scores.csv"),
        ("scores iris.txt --out .", "scores.csv"),
        ("scores report/scores.csv --out ada/../report", "scores.csv"),
        ("scores iris.txt --out people.db", "people.db"),
        ("evaluate . --out ada", "ada"),
        ("reproduce fusion . --out .", "scores.csv"),
        ("track absent.mp4 --out people.db", "people.db"),
        ("track absent.mp4 --out ada/visit.npz", "visit.npz"),
        ("track absent.mp4 --out new.npz --preview people.db", "people.db"),
        ("track absent.mp4 --out new --preview ./new", "new"),
        ("train face . --out people.db", "people.db"),
        ("train face . --out ada/enroll.npz", "enroll.npz"),
        ("demo --out mine", "manifest.csv"),
        ("demo --out ben", "demo.db"),
    ]:
        ran = cli(*command.split())
        assert (ran.status, f"{named}: " in ran.err) == (2, True), command
    assert contents(data) == before


def test_a_model_replaces_only_a_model(data, enrolled):
    model = Model.shipped(Modality.LIPS)
    model.save("model.npz")
    model.save("model.npz")
    np.savez("hers.npz", **{"header.json": np.zeros(3)})
    for name in (enrolled, "hers.npz"):
        with pytest.raises(InputError, match="not a model that Visavox wrote"):
            model.save(name)


@pytest.mark.parametrize("out", ["report", "ada/reports/first", "."])
def test_a_report_is_not_read_as_data(cli, data, out):
    first, second = (cli("evaluate", ".", "--out", out, "--json").json for _ in range(2))
    assert first == second
    assert (first["metrics"]["lips"]["gallery_size"], first["problems"]) == (3, [])


@pytest.mark.parametrize("ledger", [True, False])
def test_a_rerun_leaves_only_its_own_files(cli, data, ledger):
    cli("scores", "iris.txt", "--out", "fresh")
    cli("scores", "iris.txt", "--out", "report", "--bob", "--threshold", 0.5)
    if not ledger:  # as the first release wrote its reports
        (data / "report/.visavox-report").unlink()
    hers = dict.fromkeys(("notes.txt", "tables/mine.csv", "bob/mine.csv"), b"hers")
    for name, content in hers.items():
        (data / "report" / name).write_bytes(content)
    assert cli("scores", "iris.txt", "--out", "report").status == 0
    assert contents(data / "report") == contents(data / "fresh") | hers
