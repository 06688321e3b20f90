import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from visavox import Modality, Model
from visavox.scoring.calibration import Calibration, fit_calibration
from visavox.scoring.logistic import fit_logistic
from visavox.scoring.policy import threshold
from visavox.scoring.trials import Trials

MODEL = Model(Modality.VOICE, "test", {}, {})


def normal_trials(seed, separation=4.0, shift=0.0, quality=1.0, condition="wide", genuine=2000, impostor=40_000):
    """The true log-likelihood ratio is separation * (score - separation / 2) when there is no shift."""
    truth = np.arange(genuine + impostor) < genuine
    scores = np.random.default_rng(seed).normal(size=len(truth)) + separation * truth + shift
    return Trials(scores, np.full(len(truth), quality), np.full(len(truth), condition, object), truth)


def test_logistic_fit_agrees_with_scikit_learn():
    trials = normal_trials(1, separation=2.0, genuine=20_000)
    features = np.column_stack([trials.scores, np.ones(len(trials))])
    slope, offset = fit_logistic(features, trials.genuine, np.array([True, False]))
    weights = {True: 0.05 / 20_000, False: 0.95 / 40_000}
    oracle = LogisticRegression(C=1e12, class_weight=weights, tol=1e-10).fit(trials.scores[:, None], trials.genuine)
    assert slope == pytest.approx(oracle.coef_[0, 0], abs=0.01)
    assert offset + np.log(0.05 / 0.95) == pytest.approx(oracle.intercept_[0], abs=0.01)


def test_recovers_the_true_ratio_at_each_quality():
    poor, good = normal_trials(1, separation=2.0, quality=0.3), normal_trials(2, separation=4.0, quality=0.9)
    curve = fit_calibration([poor, good], MODEL, "test").curves["wide"]
    scores = np.array([1.0, 2.0, 3.0])
    assert curve.llr(scores, np.full(3, 0.3)) == pytest.approx(2 * (scores - 1), abs=0.4)
    assert curve.llr(scores, np.full(3, 0.9)) == pytest.approx(4 * (scores - 2), abs=0.5)


def test_evidence_fades_below_the_poorest_quality_seen():
    curve = fit_calibration([normal_trials(1, quality=0.8)], MODEL, "test").curves["wide"]
    full, half = curve.llr(np.full(2, 5.0), np.array([0.8, 0.4]))
    assert half == pytest.approx(full / 2, rel=0.01)


@pytest.mark.parametrize("rate", [1e-2, 1e-3])
def test_the_rate_holds_in_a_small_group_whose_impostors_score_high(rate):
    groups = [normal_trials(1, impostor=200_000), normal_trials(2, shift=1.5, genuine=200, impostor=10_000)]
    curve = fit_calibration(groups, MODEL, "test").curves["wide"]
    fresh = normal_trials(3, shift=1.5, genuine=0, impostor=200_000)
    llr = curve.llr(fresh.scores, fresh.qualities)
    assert np.mean(llr >= threshold(rate)) > 2 * rate
    assert np.mean(llr >= threshold(rate) + curve.margin) <= 1.3 * rate


def test_classes_that_do_not_overlap_give_a_finite_curve():
    trials = normal_trials(1, separation=30, genuine=30, impostor=300)
    curve = fit_calibration([trials], MODEL, "test").curves["wide"]
    assert 3 < curve.llr(np.array([30.0]), np.ones(1))[0] < 30


def test_a_condition_with_few_trials_gets_no_curve():
    calibration = fit_calibration([normal_trials(1), normal_trials(2, condition="rare", genuine=5)], MODEL, "test")
    assert list(calibration.curves) == ["wide"]
    assert Calibration.from_json(calibration.to_json()) == calibration
