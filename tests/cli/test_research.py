import csv
import json
import shutil
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from visavox import Gallery
from visavox.core import Modality, Model
from visavox.demo import lips
from visavox.demo.story import write_wav
from visavox.engine.recogniser import Recogniser
from visavox.evaluation.rescoring import analyse_files
from visavox.media.tracks import write_track
from visavox.scoring.rules import RULES


@pytest.fixture
def rows(synthetic):
    """Four enrolled people with a probe each, and a stranger."""
    return [
        [path, name, session, "enroll" if session == "enroll" else "probe", "early" if name < "c" else "late"]
        for (name, session), paths in synthetic.items()
        for path in paths
    ]


@pytest.fixture
def lip_rows(rows):
    return [row for row in rows if row[0].suffix == ".npz"]


@pytest.fixture
def manifest(tmp_path):
    def write(rows):
        with (tmp_path / "manifest.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["path", "person", "session", "role", "shift"], *rows])
        return tmp_path / "manifest.csv"

    return write


@pytest.fixture
def evaluate(cli, manifest, tmp_path):
    return lambda rows, *options: cli("evaluate", manifest(rows), "--out", tmp_path / "out", "--json", *options)


@pytest.fixture
def extracted(monkeypatch):
    """The names of the files that have been read."""
    names, extract = [], Recogniser.extract

    def noting(self, source, *rest, **options):
        names.extend([source.name] if isinstance(source, Path) else [])
        return extract(self, source, *rest, **options)

    monkeypatch.setattr(Recogniser, "extract", noting)
    return names


@pytest.fixture(scope="module")
def unmarked_lips(tmp_path_factory):
    """A folder of tracks from a sensor that no shipped calibration covers."""
    folder = tmp_path_factory.mktemp("lips")
    for person, take in np.ndindex(10, 5):
        (folder / f"p{person}").mkdir(exist_ok=True)
        write_track(folder / f"p{person}/{take}.npz", replace(lips.track(person, take), source="unmarked"))
    return folder


def test_evaluate_gives_the_gallerys_own_scores_and_decisions(evaluate, rows, synthetic, tmp_path):
    results = evaluate(rows, "--data", "real").json
    assert results == json.loads((tmp_path / "out/results.json").read_text())
    assert list(results["metrics"]) == ["face", "voice", "lips", "fused"]
    assert results["metrics"]["fused"]["rank1"] == 1
    assert results["data"] == "Real and simulated data"
    assert set(results["breakdowns"]["shift"]) == {"early", "late"}
    with Gallery(tmp_path / "people.db") as gallery:
        for name in ("ada", "ben", "cleo", "dev"):
            gallery.enroll(name, synthetic[name, "enroll"])
        decisions = {name: gallery.identify(synthetic[name, "visit"]) for name in (*gallery.people(), "stranger")}
    with (tmp_path / "out/scores.csv").open() as file:
        for row in (row for row in csv.DictReader(file) if row["matcher"] == "fused"):
            scores = {each.person: each.score for each in decisions[row["probe_person"]].candidates}
            assert float(row["score"]) == pytest.approx(scores[row["reference"]], abs=1e-3)
    with (tmp_path / "out/decisions.csv").open() as file:
        written = {r["person"]: (r["session"], r["outcome"], r["named"], r["reason"]) for r in csv.DictReader(file)}
    assert written == {
        name: ("visit", each.outcome, each.person or "", each.reason) for name, each in decisions.items()
    }
    tally = results["decisions"]["fused"]
    assert (tally["true_probes"], tally["stranger_probes"], tally["strangers_matched"]) == (4, 1, 0)
    assert tally["true_matched"] == sum(decision.person == name for name, decision in decisions.items())
    again = analyse_files([tmp_path / "out/scores.csv"]).matchers
    assert {each.name: each.eer for each in again} == {name: each["eer"] for name, each in results["metrics"].items()}


def test_a_rerun_reads_only_new_content(evaluate, lip_rows, extracted, tmp_path):
    first = evaluate(lip_rows, "--modality", "lips").json
    entries = sorted((tmp_path / "out/cache").iterdir())
    assert len(entries) == len(extracted) == 9
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "out/cache", *entries)} == {0o700, 0o600}
    entries[0].write_bytes(b"damaged")
    lip_rows[0][0] = shutil.copy(lip_rows[0][0], tmp_path / "renamed.npz")
    assert evaluate(lip_rows, "--modality", "lips").json == first
    assert len(extracted) == 10
    evaluate([row for row in lip_rows if row[1] != "ada"], "--modality", "lips")
    assert len(list((tmp_path / "out/cache").iterdir())) == 7


def test_another_model_never_gets_cached_templates(evaluate, lip_rows, extracted, tmp_path):
    shipped = Model.shipped(Modality.LIPS)
    replace(shipped, settings={**shipped.settings, "note": "other"}, calibration=None).save(tmp_path / "other.npz")
    evaluate(lip_rows)
    results = evaluate(lip_rows, "--model", tmp_path / "other.npz").json
    assert len(extracted) == 18
    assert results["decisions"]["fused"]["true_inconclusive"] == 4
    assert "not calibrated" in results["cautions"][-1]


def test_bad_files_are_listed_and_stay_in_the_denominators(evaluate, rows, tmp_path):
    rows = [row for row in rows if row[0].suffix == ".wav"]
    write_wav(tmp_path / "silence.wav", np.zeros(48_000), 16_000)
    (tmp_path / "empty.wav").touch()
    # ada's probe is silent, ben's enrolment and probe are one empty file, and the stranger's file is gone.
    rows[1][0], rows[2][0], rows[3][0], rows[8][0] = "silence.wav", "empty.wav", "empty.wav", "gone.wav"
    ran = evaluate(rows, "--no-cache")
    assert ran.status == 0
    assert {each["path"]: each["modality"] for each in ran.json["problems"]} == {
        "silence.wav": "voice",
        "empty.wav": None,
        "gone.wav": None,
    }
    assert "gone.wav" in ran.err
    assert ran.json["metrics"]["voice"]["ranks"]["1"] == {"rate": 0.5, "count": 2, "total": 4}
    assert ran.json["decisions"]["fused"]["true_inconclusive"] == 2
    assert not (tmp_path / "out/cache").exists()
    why = {each["person"]: each["why"] for each in ran.json["failures"]}
    assert set(why) >= {"ada", "ben"}
    assert why["ada"].startswith("silence.wav (probe): ") and why["ben"].startswith("empty.wav (")


def test_a_modality_that_was_not_offered_is_no_failure(evaluate, rows):
    rows = [row for row in rows if row[0].suffix == ".npz" or (row[0].suffix == ".wav" and row[1] in ("ada", "ben"))]
    metrics = evaluate(rows).json["metrics"]
    assert metrics["voice"]["trials"] == {"genuine": 2, "impostor": 2, "failed": 0}
    assert metrics["fused"]["trials"] == {"genuine": 4, "impostor": 16, "failed": 0}


def test_probes_of_a_modality_that_nobody_enrolled_are_explained(evaluate, rows):
    def kept(enrolled):
        voices = (row for row in rows if row[0].suffix == ".wav" and (row[3] == "probe" or row[1] in enrolled))
        return [*voices, *(row for row in rows if row[0].suffix == ".npz")]

    assert "voice is not measured: 5 probes and 0 enrolments" in evaluate(kept(())).err
    results = evaluate(kept(["ada", "ben"])).json
    assert "2 people, such as cleo, are probed with voice but not enrolled with it" in results["cautions"][-1]
    assert {each["person"] for each in results["failures"] if "not enrolled" in each["why"]} == {"cleo", "dev"}
    assert {each["second"]: each["genuine_trials"] for each in results["comparisons"][:2]} == {"voice": 2, "lips": 4}


def test_leakage_is_refused(evaluate, lip_rows, tmp_path):
    copy = shutil.copy(lip_rows[0][0], tmp_path / "copy.npz")
    shipped = Model.shipped(Modality.LIPS)
    replace(shipped, settings={**shipped.settings, "training_people": ["ben"]}).save(tmp_path / "model.npz")
    for ran, message in (
        (evaluate([*lip_rows, [copy, "ada", "again", "probe"]]), "line 11: leakage: copy.npz (probe) has the same"),
        (evaluate([*lip_rows, ["x.npz", "ben", "1", "train"]]), "'ben' has the role train on line 11"),
        (evaluate(lip_rows, "--model", tmp_path / "model.npz"), "'ben' is a training person of the lips model"),
    ):
        assert ran.status == 2
        assert message in ran.err


def test_data_with_nothing_to_measure_is_refused(evaluate, lip_rows):
    assert "no enrolled person has a probe" in evaluate(lip_rows[::2]).err
    assert "only one person" in evaluate(lip_rows[:2]).err
    assert "no file holds a usable face capture" in evaluate(lip_rows, "--modality", "face").err


@pytest.mark.parametrize("form", ["{a}\t{b}\t{word}", "{a} {b} {bit}", "{bit} {a} {b.parent}/{b.stem}.csv"])
def test_a_trial_list_is_verified_pair_by_pair(evaluate, lip_rows, tmp_path, form):
    evaluate(lip_rows)
    exhaustive = (tmp_path / "out/scores.csv").read_text()
    path = {(row[1], row[2]): row[0] for row in lip_rows}
    trials = [("ada", "ada", "target"), ("ben", "ada", "nontarget"), ("cleo", "stranger", "nontarget")]
    rows = [form.format(a=a, b=path[b, "visit"], word=word, bit=int(word == "target")) for a, b, word in trials]
    (tmp_path / "trials").write_text("\n".join(rows))
    results = evaluate(lip_rows, "--trials", tmp_path / "trials").json
    assert results["metrics"]["lips"]["trials"] == {"genuine": 1, "impostor": 2, "failed": 0}
    assert results["decisions"]["fused"]["stranger_probes"] == 2
    known = {(row[2], row[3]): float(row[6]) for row in csv.reader(exhaustive.splitlines()) if row[0] == "lips"}
    listed = analyse_files([tmp_path / "out/scores.csv"]).matchers[0].scores.values
    assert listed == pytest.approx([known[b, a] for a, b, _ in trials], abs=1e-3)


def test_a_cluster_gives_the_local_runs_scores(evaluate, lip_rows, tmp_path):
    scores = []
    for options in ((), ("--cluster", "local")):
        assert evaluate(lip_rows, "--no-cache", *options).status == 0
        scores.append((tmp_path / "out/scores.csv").read_text())
    assert scores[0] == scores[1]


def test_scores_prints_a_summary_and_exports_for_bob(cli, tmp_path):
    (tmp_path / "iris.txt").write_text("a a a1 0.9\nb a a1 0.2\na b b1 0.3\nb b b1 0.8\n")
    ran = cli("scores", tmp_path / "iris.txt", "--out", tmp_path / "out", "--bob")
    assert "first for 2 of 2 probes" in ran.out
    assert (tmp_path / "out/bob/iris.csv").read_text().splitlines()[:2] == [
        "probe_key,probe_template_id,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score",
        "a1,a1,a,a,a,0.9",
    ]
    assert cli("scores", tmp_path / "absent.txt", "--out", tmp_path / "out").status == 2


def test_reproduce_fusion_fills_the_papers_table(cli, manifest, rows, tmp_path):
    rows[3][0] = "gone.ply"  # ada's probe
    results = cli("reproduce", "fusion", manifest(rows), "--out", tmp_path / "out", "--json").json
    assert (results["people"], results["probes"], len(results["problems"])) == (4, 4, 1)
    assert list(results["table"]) == ["1.0", "0.9", "0.8", "0.7", "0.6"]
    assert all(list(column) == ["face", "voice", *RULES] for column in results["table"].values())
    assert results["table"]["0.6"]["face"] <= 0.75 < results["table"]["0.6"]["sum"]
    assert "from other data" in (tmp_path / "out/report.html").read_text()
    assert {path.name for path in (tmp_path / "out/figures").iterdir()} == {
        f"{name}.{suffix}" for name in ("cmc", "deformations") for suffix in ("svg", "pdf")
    }
    assert results["verdict"].startswith("The data cannot tell whether trimming helps")
    again = {each.name: each.found().value for each in analyse_files([tmp_path / "out/scores.csv"]).matchers}
    assert (again["face p=0.6"], again["voice"]) == (results["table"]["0.6"]["face"], results["table"]["0.6"]["voice"])


def test_reproduce_fusion_uses_only_probes_with_both_a_face_and_a_voice(cli, manifest, rows, tmp_path):
    def run(apart):
        moved = [[*r[:2], "later", *r[3:]] if r[1:3] in apart and r[0].suffix == ".wav" else r for r in rows[:12]]
        return cli("reproduce", "fusion", manifest(moved), "--out", tmp_path / "out", "--json")

    assert "2 such people and 0 probes" in run([["ada", "visit"], ["ben", "visit"]]).err
    results = run([["ada", "visit"]]).json
    assert results["probes"] == 1
    assert "0 enrolled people and 2 probes" in results["cautions"][0]


def test_calibrating_lets_a_new_sensor_match(cli, unmarked_lips, tmp_path):
    path = tmp_path / "people.db"
    assert "Nothing was stored" in cli("calibrate", unmarked_lips, "--gallery", path, "--dry-run").out
    assert not path.exists()
    result = cli("calibrate", unmarked_lips, "--gallery", path, "--json").json
    assert result["before"]["lips"]["decisions"]["true_inconclusive"] == 40
    assert result["after"]["lips"]["decisions"]["true_matched"] >= 20
    assert result["lowest_supported_rate"] == {"lips": {"unmarked": 3 / 360}}
    assert "To verify at 0.1% they are too few" in result["notes"][0]
    with Gallery(path) as gallery:
        assert gallery.people() == []
        assert {"simulated", "unmarked"} <= set(gallery.describe()["modalities"]["lips"]["conditions"])
    results = cli("evaluate", unmarked_lips, "--gallery", path, "--out", tmp_path / "out", "--json").json
    assert results["models"]["lips"]["calibration"] == "calibrated on 10 local people"
    assert results["decisions"]["lips"]["true_matched"] > 0


def test_calibrating_on_too_little_is_refused(cli, manifest, lip_rows, unmarked_lips, tmp_path):
    few_trials = [[p, p.parent.name, p.stem, "train"] for p in unmarked_lips.glob("*/[01].npz")]
    for rows, message in (
        (lip_rows, "4 people are both enrolled and probed"),
        (few_trials, "10 genuine and 90 impostor trials"),
    ):
        ran = cli("calibrate", manifest(rows), "--gallery", tmp_path / "people.db")
        assert ran.status == 2
        assert message in ran.err
    assert not (tmp_path / "people.db").exists()


def test_fairness_on_real_portraits_equals_a_recount(cli, shared, tmp_path):
    folder = shared / "data/portraits/london"
    with (folder / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))[:40]
    with (tmp_path / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *((row | {"path": folder / row["path"]}).values() for row in rows)])
    results = cli("evaluate", tmp_path / "manifest.csv", "--out", tmp_path / "out", "--json").json
    with (tmp_path / "out/scores.csv").open() as file:
        trials = [row for row in csv.DictReader(file) if row["matcher"] == "portrait"]
    for column in ("gender", "ethnicity"):
        found, group_of = results["fairness"][column]["portrait"], {row["person"]: row[column] for row in rows}
        assert set(found["groups"]) == set(group_of.values())
        for group, errors in found["groups"].items():
            own = [row for row in trials if group_of[row["probe_person"]] == group_of[row["reference"]] == group]
            for rate, genuine in (("fmr", "0"), ("fnmr", "1")):
                passed = [float(row["score"]) >= found["threshold"] for row in own if row["genuine"] == genuine]
                assert (errors[rate]["count"], errors[rate]["total"]) == (passed.count(genuine == "0"), len(passed))
