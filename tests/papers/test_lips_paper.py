import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import f_oneway

from visavox.core import no_progress
from visavox.datasets.workers import Workers
from visavox.demo.lips import track
from visavox.papers.lips import statistics, tables
from visavox.papers.lips.corpus import Corpus, Split, read_corpus
from visavox.papers.lips.experiment import RUNS
from visavox.papers.lips.inputs import View, quick_excerpts, viewed
from visavox.papers.lips.linear import linear_predictions
from visavox.papers.lips.presets import PAPER, choose_preset

SPEAKERS, SENTENCES = np.divmod(np.arange(68 * 146), 146)
TINY = ("--quick", "--width", 0.03, "--steps", 2)


def write_corpus(folder, name=lambda person, take: f"{take}.npz", takes=6):
    for person in range(3):
        (folder / f"p{person}").mkdir(parents=True)
        for take in range(takes):
            np.savez(folder / f"p{person}" / name(person, take), points=track(person, take).points, source="simulated")
    return folder


def test_both_splits_are_120_to_26_and_only_one_shares_text():
    corpus = Corpus(np.empty(0), SPEAKERS, SENTENCES, True, True, Path())
    independent, dependent = (corpus.training_mask(split).reshape(68, 146) for split in Split)
    assert (independent == (np.arange(146) < 120)).all()
    assert (dependent.sum(axis=1) == 120).all()
    assert dependent.any(axis=0).all()


def test_a_missing_file_leaks_no_test_sentence_and_a_long_track_stays_whole(tmp_path):
    write_corpus(tmp_path, takes=11)
    (tmp_path / "p1" / "2.npz").unlink()
    np.savez(tmp_path / "p2" / "10.npz", points=np.tile(track(2).points, (4, 1, 1)))
    with Workers() as workers:
        corpus = read_corpus(tmp_path, workers, no_progress)
    tested = ~corpus.training_mask(Split.INDEPENDENT)
    assert corpus.sentences[tested].tolist() == [9, 10, 9, 10, 9, 10, 10, 10]
    assert len(set(corpus.training_mask(Split.DEPENDENT)[-3:])) == 1


def test_table_one_groups_as_the_paper_does():
    motion = np.random.default_rng(0).random(len(SPEAKERS))
    text, speakers = statistics.by_sentence(motion, SENTENCES), statistics.by_speaker(motion, SPEAKERS)
    assert (text.labels, speakers.labels) == (tables.PUBLISHED_BY_SENTENCE.labels, tables.PUBLISHED_BY_SPEAKER.labels)
    spreads = motion.reshape(68, 146)[:, :140].reshape(68, 7, 20).std(axis=(0, 2))
    assert text.deviations == pytest.approx(spreads - spreads.mean())
    for printed in (tables.PUBLISHED_BY_SENTENCE, tables.PUBLISHED_BY_SPEAKER):
        assert np.std(printed.deviations, ddof=1) == pytest.approx(printed.std, abs=1e-4)


def test_the_variance_share_agrees_with_scipys_anova():
    random = np.random.default_rng(0)
    values = random.normal(size=68)[SPEAKERS] + random.normal(size=len(SPEAKERS))
    ratio = f_oneway(*values.reshape(68, 146)).statistic * 67 / (68 * 145)
    assert statistics.variance_share(values, SPEAKERS) == pytest.approx(ratio / (1 + ratio))


def test_the_prior_favours_points_that_move_within_a_clip():
    random = np.random.default_rng(0)
    sequences = random.normal(size=(20, 28, 200, 3))
    sequences[:, :, 7] *= 3
    sequences[:, :, 8] += random.normal(0, 50, (20, 1, 3))
    prior = statistics.prior(statistics.landmark_variances(sequences).mean(axis=0))
    assert prior[7] > 0.99
    assert prior[8] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("cue", "blind"), [("shape", View.MEAN_REMOVED), ("motion", View.MEAN_SHAPE)])
def test_each_control_removes_its_own_cue_alone(cue, blind):
    random, speakers = np.random.default_rng(0), np.arange(240) % 4
    wave = np.ones(28) if cue == "shape" else (-1) ** np.arange(28)
    sequences = random.normal(size=(240, 28, 20, 3)) + wave[:, None, None] * random.normal(size=(4, 1, 20, 3))[speakers]
    training = np.arange(240) < 200
    for view in View:
        right = linear_predictions(viewed(sequences.astype("f"), view, 0), speakers, training) == speakers[~training]
        assert right.mean() < 0.5 if view == blind else right.mean() > 0.9


def test_whitening_learns_nothing_from_the_test_clips():
    sequences, training = np.random.default_rng(0).normal(size=(30, 4, 200, 3)).astype("f"), np.arange(30) < 25
    changed = np.where(training[:, None, None, None], sequences, 9 * sequences + 5)
    assert np.array_equal(quick_excerpts(sequences, training)[training], quick_excerpts(changed, training)[training])


def test_whitening_does_not_bring_back_what_a_control_removed():
    random, training = np.random.default_rng(0), np.arange(40) < 35
    sequences = (random.normal(size=(40, 28, 200, 3)) + random.normal(20, 5, (40, 1, 200, 3))).astype("f")
    shape, motion = (quick_excerpts(viewed(sequences, v, 0), training) for v in (View.MEAN_SHAPE, View.MEAN_REMOVED))
    assert shape[:, :27].std() < 0.01 < 0.5 < motion[:, :27].std()
    assert motion[:, 27:].mean(axis=1).std() < 0.2 < 0.8 < shape[:, 27:].mean(axis=1).std()


def test_the_default_is_the_published_setting():
    assert choose_preset(False, None, None, None) == PAPER
    assert not choose_preset(False, 0.5, None, None).imagenet


def test_reproduce_lips_fills_every_table_and_resumes(cli, tmp_path):
    data, out = write_corpus(tmp_path / "data"), tmp_path / "out"
    first = cli("reproduce", "lips", data, "--out", out, *TINY, "--json")
    assert first.status == 0
    assert first.json == json.loads((out / "results.json").read_text())
    assert set(first.json["runs"]) == set(map(str, RUNS)) >= set(map(str, tables.PUBLISHED))
    assert first.json["accuracy"]["linear"]["3d"]["text_independent"] == 1
    learnt = {name: np.array(runs[0]["feedback"]) for name, runs in first.json["runs"].items()}
    prior, opposite = (learnt[f"3lmnet{each}.3d.text_independent"] for each in ("", "_opposite_prior"))
    assert prior + opposite == pytest.approx(1, abs=0.02)
    page = (out / "report.html").read_text()
    assert all(part in page for part in ("Table I.", "Table II.", "Table III.", "Fig. 2", "Fig. 3", "Fig. 5"))
    assert all(part in page for part in ("95.22%", "from other data", "simulated", "Mean shape alone", "SE 0.0"))

    again = cli("reproduce", "lips", data, "--out", out, *TINY, "--only", "lstm", "--seeds", 2, "--json")
    old, _new = again.json["runs"]["lstm.3d.text_independent"]
    assert [old] == first.json["runs"]["lstm.3d.text_independent"]
    assert len(list((out / "runs").iterdir())) == len(RUNS) + 2


def test_a_file_that_the_report_would_replace_is_refused_before_training(cli, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "results.json").write_text("mine")
    ran = cli("reproduce", "lips", write_corpus(tmp_path / "data"), "--out", out, *TINY)
    assert ran.status == 2
    assert "results.json" in ran.err
    assert {path.name: path.read_text() for path in out.iterdir()} == {"results.json": "mine"}


def test_files_without_shared_names_are_not_grouped_by_sentence(cli, tmp_path):
    data = write_corpus(tmp_path / "data", lambda person, take: f"clip{person}{take}.npz")
    ran = cli("reproduce", "lips", data, "--out", tmp_path / "out", *TINY[1:], "--only", "resnet34", "--json")
    assert not ran.json["preset"]["quick"]
    assert "sentences" not in ran.json["table1"]
    assert any("the text is unknown" in caution for caution in ran.json["cautions"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--quick"], "0 speakers have 4 or more"),
        (["--width", "nan"], "not a share"),
        (["--quick", "--imagenet"], "only --width 1"),
        (["--only", "alexnet"], "no such run"),
        ([], "VISAVOX_MODELS"),
    ],
)
def test_what_cannot_work_is_refused_before_training(cli, tmp_path, options, cause):
    ran = cli("reproduce", "lips", write_corpus(tmp_path / "data", takes=2), "--out", tmp_path / "out", *options)
    assert ran.status == 2
    assert cause in ran.err
