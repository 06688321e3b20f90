import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import multivariate_normal

from visavox import media
from visavox.core import InputError, LipTrack, Modality, Model, load_matcher
from visavox.demo.lips import track
from visavox.lips.likelihood import log_likelihood_ratios
from visavox.lips.sequence import resample
from visavox.scoring.calibration import Calibration
from visavox.scoring.metrics import eer
from visavox.scoring.policy import threshold
from visavox.scoring.trials import Trials

SHIPPED = Model.shipped(Modality.LIPS)


@pytest.fixture(scope="module")
def gallery(matcher):
    return np.stack([matcher.extract(track(person)).vector for person in range(20)])


def test_the_ratio_is_that_of_the_two_gaussian_hypotheses():
    random = np.random.default_rng(0)
    between, counts = random.uniform(0.1, 3, 6), np.array([1, 3, 2, 3])
    probe, references = random.normal(size=6), random.normal(size=(4, 6))
    found = log_likelihood_ratios(probe, 2, references, counts, between)
    for reference, count, ratio in zip(references, counts, found, strict=True):
        apart, shared = np.diag([*between + 1 / 2, *between + 1 / count]), np.kron([[0, 1], [1, 0]], np.diag(between))
        same, different = (multivariate_normal(cov=cov).logpdf([*probe, *reference]) for cov in (apart + shared, apart))
        assert ratio == pytest.approx(same - different)


def test_an_unfamiliar_sensor_neither_inflates_scores_nor_favours_the_oddest_reference():
    people = np.random.default_rng(0).normal(size=(20, 30)) + 50
    scores = np.array([log_likelihood_ratios(each, 1, people, np.ones(20), np.ones(30)) for each in people])
    assert scores.argmax(axis=1).tolist() == list(range(20))
    assert scores.max() < 30


def at_rate(sample, rate, jitter=0.0):
    times = np.arange(0, sample.times[-1], 1 / rate)
    times += np.random.default_rng(0).uniform(0, jitter / rate, len(times))
    return LipTrack(resample(sample.points, sample.times, times), times, sample.source)


CHANGES = {
    "another take": lambda sample: sample,
    "moved": lambda sample: replace(sample, points=sample.points @ Rotation.random(None, 1).as_matrix() + 500),
    "in metres": lambda sample: replace(sample, points=sample.points / 1000),
    "15 frames a second": lambda sample: at_rate(sample, 15),
    "60 frames a second": lambda sample: at_rate(sample, 60),
    "uneven times": lambda sample: at_rate(sample, 25, jitter=0.8),
    "long": lambda sample: LipTrack(np.tile(sample.points, (5, 1, 1)), source=sample.source),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_track_matches_its_own_person_alone(matcher, gallery, change):
    curve = Calibration.from_json(SHIPPED.calibration).curves["simulated"]
    for person in range(5):
        probe = matcher.extract(CHANGES[change](track(person, take=1)))
        ratios = curve.llr(matcher.score(probe, gallery), np.full(len(gallery), probe.quality))
        assert np.flatnonzero(ratios > threshold(0.01 / len(gallery)) + curve.margin).tolist() == [person]


def test_a_score_depends_on_its_own_pair_alone(matcher, gallery):
    probe = matcher.extract(track(3, take=1))
    assert np.array_equal(probe.vector, matcher.extract(track(3, take=1)).vector)
    assert matcher.score(probe, gallery).tolist() == [matcher.score(probe, row[None])[0] for row in gallery]


def test_pooling_ignores_order_and_repeats(matcher):
    a, b, c = (matcher.extract(track(0, take)) for take in range(3))
    pooled = matcher.pool([a, b, c])
    assert np.array_equal(pooled.vector, matcher.pool([c, a, b, a]).vector)
    assert matcher.pool([matcher.pool([a, b]), c]).vector == pytest.approx(pooled.vector, abs=1e-5)


def test_only_simulated_tracks_are_calibrated(matcher):
    simulated, filmed = matcher.extract(track(0)), matcher.extract(replace(track(0, 1), source="video"))
    assert list(SHIPPED.calibration["curves"]) == [simulated.condition] == ["simulated"]
    assert filmed.condition == "video"
    assert matcher.pool([simulated, filmed]).condition not in SHIPPED.calibration["curves"]


def test_another_kind_of_model_is_refused():
    with pytest.raises(InputError, match="upgrade"):
        load_matcher(replace(SHIPPED, kind="other"))


def test_recognition_needs_no_torch_and_a_small_model():
    script = (
        "import sys; from visavox.core import Model; from visavox.demo.lips import track;"
        "from visavox.core import load_matcher; load_matcher(Model.shipped('lips')).extract(track(0));"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
    assert len(SHIPPED.to_bytes()) < 3e6


@pytest.mark.parametrize(("identity", "low", "high"), [("both", 0, 0.009), ("motion", 0, 0.35), ("none", 0.42, 0.58)])
def test_unseen_simulated_people(matcher, shared, tmp_path, identity, low, high):
    options = ["--people", "40", "--sentences", "11", "--identity", identity]
    subprocess.run([sys.executable, "-B", shared / "tools" / "make_lips.py", tmp_path, *options], check=True)
    probes, references = [], []
    for folder in tmp_path.iterdir():
        templates = [matcher.extract(media.read(path)) for path in sorted(folder.iterdir())]
        references.append((folder.name, matcher.pool(templates[:3])))
        probes += [(folder.name, template) for template in templates[3:]]
    trials = Trials.between(matcher, probes, references)
    assert low <= eer(trials.scores[trials.genuine], trials.scores[~trials.genuine]) < high
