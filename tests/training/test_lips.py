from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from visavox.core import InputError, Model, load_matcher, no_progress
from visavox.datasets.manifest import read_rows
from visavox.datasets.workers import Workers
from visavox.demo.lips import track
from visavox.training.lips.fit import train
from visavox.training.lips.margin import Splicer, fit_embedder, margin_loss
from visavox.training.lips.subspaces import fit_basis, fit_scoring_space


def write_tracks(folder, people, takes):
    for person in range(people):
        (folder / f"p{person}").mkdir(parents=True)
        for take in range(takes):
            np.savez(folder / f"p{person}" / f"{take}.npz", points=track(person, take).points, source="kinect")


def test_train_lips_writes_a_calibrated_model_that_knows_new_people(cli, tmp_path, caplog):
    write_tracks(tmp_path / "data", people=30, takes=5)
    np.savez(tmp_path / "data" / "p0" / "frozen.npz", points=track(0).points[:1].repeat(60, axis=0))
    ran = cli("train", "lips", tmp_path / "data", "--out", tmp_path / "model.npz", "--steps", 20, "--json")
    assert ran.json["calibrated"]
    assert "frozen.npz: the lips do not move" in caplog.text + ran.err
    model = Model.load(tmp_path / "model.npz")
    assert list(model.calibration["curves"]) == ["kinect"]
    assert model.settings["training_people"] == sorted(f"p{person}" for person in range(30))
    assert b".py" not in model.arrays["graph"].tobytes()
    matcher = load_matcher(model)
    enrolled = np.stack([matcher.extract(track(person)).vector for person in range(100, 110)])
    first = [matcher.score(matcher.extract(track(person, 1)), enrolled).argmax() for person in range(100, 110)]
    assert first == list(range(10))


@pytest.mark.parametrize(("people", "takes", "cause"), [(2, 3, "2 people have two"), (5, 1, "0 people have two")])
def test_too_little_data_is_refused(tmp_path, people, takes, cause):
    write_tracks(tmp_path, people, takes)
    with Workers() as workers, pytest.raises(InputError, match=cause):
        train(read_rows(tmp_path), workers)


def test_data_without_lips_is_refused(synthetic, tmp_path):
    write_tracks(tmp_path, 1, 1)
    rows = [replace(read_rows(tmp_path)[0], path=path) for path in synthetic["ada", "enroll"][:2]]
    with Workers() as workers, pytest.raises(InputError, match="no file holds a usable lip track"):
        train(rows, workers)


def test_the_embedder_learns_a_habit_that_no_mean_shows():
    random = np.random.default_rng(0)

    def windows(direction):
        return [np.outer(np.sin(np.arange(60) / 2 + random.uniform(0, 7)), direction).astype("f") for _ in range(3)]

    embedder = fit_embedder([windows(each) for each in random.normal(size=(24, 4))], 40, 0, no_progress)
    unseen = np.array([[embedder.embed(window) for window in windows(each)] for each in random.normal(size=(8, 4))])
    distances = np.linalg.norm(unseen[:, None, 0] - unseen[None, :, 1], axis=2)
    assert (distances.argmin(axis=1) == np.arange(8)).sum() >= 7


def test_the_margin_loss_agrees_with_a_loop():
    embeddings = torch.randn(4, 3, 5, generator=torch.Generator().manual_seed(0))
    unit, losses = (embeddings / embeddings.norm(dim=2, keepdim=True)).numpy(), []
    for person, clip in np.ndindex(4, 3):
        centres = unit.sum(axis=1)
        centres[person] -= unit[person, clip]
        cosines = centres @ unit[person, clip] / np.linalg.norm(centres, axis=1) - 0.1 * np.eye(4)[person]
        losses.append(np.log(np.exp(10 * cosines).sum()) - 10 * cosines[person])
    assert margin_loss(embeddings).item() == pytest.approx(np.mean(losses), rel=1e-5)


def test_a_spliced_clip_holds_one_persons_frames_however_short_the_windows():
    people = [[np.full((frames, 1), 10.0**person, "f") for frames in (18, 19)] for person in range(4)]
    for clips in Splicer(people, seed=0).batch().numpy():
        assert clips.max() == pytest.approx(clips.min(), rel=1e-4)


def test_the_basis_takes_out_shape_and_keeps_the_level_of_motion():
    random = np.random.default_rng(0)
    shape, gesture = random.normal(size=(2, 200, 3))

    def window(size, level):
        wave = level + np.sin(np.arange(60) / 3 + random.uniform(0, 7))
        return (size * shape + wave[:, None, None] * gesture + random.normal(0, 0.1, (60, 200, 3))).astype("f")

    basis = fit_basis([window(random.normal(), random.normal(0, 0.2)) for _ in range(80)])
    plain, shaped, opened = (basis.describe(window(*each)).motion.mean(axis=0) for each in [(0, 0), (2, 0), (0, 2)])
    assert np.linalg.norm(shaped - plain) < 0.25 * np.linalg.norm(opened - plain)


def test_the_scoring_space_is_scikit_learns_discriminant():
    random = np.random.default_rng(0)
    features = (random.normal(size=(60, 1, 3)) * [3, 1, 0.5] + random.normal(size=(60, 20, 3))) @ random.random((3, 3))
    origin, axes, between = fit_scoring_space(list(features))
    flat = features.reshape(-1, 3)
    expected = LinearDiscriminantAnalysis().fit_transform(flat, np.arange(60).repeat(20))[:, ::-1]
    assert np.abs((flat - origin) @ axes) == pytest.approx(np.abs(expected), rel=0.04, abs=0.05)
    assert between[-1] == pytest.approx(9, rel=0.35)
