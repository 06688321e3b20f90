import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from visavox.core import InputError, Modality, Model, Scan, load_matcher
from visavox.datasets.manifest import read_rows
from visavox.datasets.workers import Workers
from visavox.demo import faces
from visavox.training.face.discriminant import Scatter, projection
from visavox.training.face.fit import train


def write_people(folder, people):
    """Scans by a sensor that stretches depth, which the shipped model has not met."""
    for person in people:
        (folder / f"p{person}").mkdir()
        for take in range(2):
            points = faces.scan(person, take, smile=take == 1).points * [1, 1, 1.15]
            np.savetxt(folder / f"p{person}" / f"{take}.xyz", points[:4000], "%.2f")


def trained(folder):
    with Workers() as workers:
        return train(read_rows(folder), workers)


def test_refits_to_a_sensor_and_calibrates_on_other_people(tmp_path):
    write_people(tmp_path, range(40))
    model = Model.from_bytes(trained(tmp_path).to_bytes(), "model")
    assert len(model.settings["training_people"]) == 40
    assert model.calibration["model_id"] == model.id
    assert model.calibration["curves"]["scan"]["genuine_trials"] == 20

    def bias(model):
        matcher, scans = load_matcher(model), [faces.scan(person) for person in range(50, 70)]
        vectors = [matcher.extract(Scan(scan.points * [1, 1, 1.15])).vector for scan in scans]
        return np.linalg.norm(np.mean(vectors, axis=0))

    assert bias(model) < 0.8 * bias(Model.shipped(Modality.FACE))


def test_a_few_people_give_an_uncalibrated_model_and_a_useless_scan_is_named(tmp_path, caplog):
    write_people(tmp_path, range(3))
    np.savetxt(tmp_path / "p0" / "patch.xyz", np.random.default_rng(0).normal(size=(20, 3)))
    assert trained(tmp_path).calibration is None
    assert "patch.xyz: too few points" in caplog.text


def test_a_copy_is_not_a_second_scan(tmp_path):
    write_people(tmp_path, range(3))
    (tmp_path / "p0" / "1.xyz").write_bytes((tmp_path / "p0" / "0.xyz").read_bytes())
    with pytest.raises(InputError, match="2 people have two or more usable face scans; training needs 3"):
        trained(tmp_path)


def test_directions_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    people = rng.normal(size=(200, 1, 6)) * [5, 3, 2, 1, 1, 1] + rng.normal(size=(200, 4, 6)) @ rng.normal(size=(6, 6))
    ours = projection(Scatter.of(people), np.ones(6, bool), length=3, ridge=0.0)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(people.reshape(-1, 6), np.arange(800) // 4).scalings_[:, :3]
    cosines = np.sum(ours * theirs, axis=0) / np.linalg.norm(ours, axis=0) / np.linalg.norm(theirs, axis=0)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-4)
