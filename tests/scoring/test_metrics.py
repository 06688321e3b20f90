import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_curve

from visavox.scoring import metrics
from visavox.scoring.intervals import estimate_eer, estimate_rate
from visavox.scoring.metrics import ErrorCurve, Rate


def drawn(seed):
    """Small classes with many ties, and for odd seeds some failures."""
    rng = np.random.default_rng(seed)
    classes = [rng.normal(mean, 1, rng.integers(1, 40)).round(seed % 3) for mean in (1.5, 0)]
    return [np.where(rng.random(len(scores)) < 0.1 * (seed % 2), np.nan, scores) for scores in classes]


def every_point(genuine, impostor):
    thresholds = [*np.unique(np.concatenate([genuine, impostor])), np.inf]
    return np.array([(np.mean(impostor >= t), np.mean(~(genuine >= t))) for t in thresholds if not np.isnan(t)]).T


@pytest.mark.parametrize("seed", range(60))
def test_figures_agree_with_trying_every_threshold(seed):
    genuine, impostor = drawn(seed)
    fmr, fnmr = every_point(genuine, impostor)
    curve, gap = ErrorCurve(genuine, impostor), np.abs(fmr - fnmr)
    assert metrics.eer(genuine, impostor) == pytest.approx(((fmr + fnmr) / 2)[gap < gap.min() + 1e-12].min())
    assert curve.min_dcf(prior=0.2) == pytest.approx((0.2 * fnmr + 0.8 * fmr).min() / 0.2)
    for rate in (0, 0.1, 0.5, 1):
        assert curve.at_fmr(rate).false_non_matches.value == pytest.approx(fnmr[fmr <= rate].min())
        assert curve.at_fmr(rate).false_matches.value <= rate


def test_det_points_lie_on_scikit_learns_curve():
    rng = np.random.default_rng(0)
    labels = np.arange(3000) < 500
    scores = rng.normal(2 * labels).round(2)
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    ours = np.column_stack(ErrorCurve(scores[labels], scores[~labels]).det()).round(9)
    assert len(ours) > 100
    assert set(map(tuple, ours)) <= set(map(tuple, np.column_stack([fpr, 1 - tpr]).round(9)))


@pytest.mark.parametrize("seed", range(0, 20, 2))
def test_min_cllr_is_the_cost_after_isotonic_regression(seed):
    genuine, impostor = drawn(seed)
    scores, labels = np.concatenate([genuine, impostor]), np.repeat([1, 0], [len(genuine), len(impostor)])
    weights = np.where(labels, 1 / len(genuine), 1 / len(impostor))
    share = IsotonicRegression().fit_transform(scores, labels, sample_weight=weights)
    expected = -weights @ np.log2(np.where(labels, share, 1 - share)) / 2
    assert ErrorCurve(genuine, impostor).min_cllr() == pytest.approx(expected)


def test_cllr_in_bits():
    assert metrics.cllr([0, np.nan], [0]) == pytest.approx(1)
    assert metrics.cllr([np.log(3)], [-np.log(3)]) == pytest.approx(np.log2(4 / 3))


def test_equal_scores_give_chance_and_no_hits():
    scores, truth = np.ones((4, 4)), np.arange(4)
    assert metrics.eer(*metrics.split(scores, truth)) == 0.5
    assert metrics.ranks(scores, truth).tolist() == [4] * 4


def test_failures_stay_in_the_denominators():
    point = ErrorCurve([1, np.nan], [0, np.nan, np.nan]).at(-5)
    assert (point.false_matches, point.false_non_matches) == (Rate(1, 3), Rate(1, 2))
    ranks = metrics.ranks([[np.nan, 0], [np.nan, 1], [3, 2], [9, 9]], [0, 1, 1, -1])
    assert metrics.cmc(ranks, 2).tolist() == [1 / 3, 2 / 3]


def test_open_set_misses_a_probe_that_is_not_ranked_first():
    curve = metrics.open_set_curve(np.array([9, 8, 2.0]), np.array([1, 2, 1]), np.array([1, 5.0]))
    assert [curve.at_fmr(rate).false_non_matches.count for rate in (0, 0.5)] == [2, 1]


def test_an_empty_class_is_refused():
    with pytest.raises(ValueError, match="at least one"):
        ErrorCurve([], [1])


def test_intervals_widen_when_errors_cluster_in_people():
    errors = np.arange(400) < 80
    (low, high), (spread_low, spread_high) = (
        estimate_rate(errors, p).interval for p in (np.arange(400) // 20, np.arange(400))
    )
    assert low < spread_low < 0.2 < spread_high < high
    assert spread_high - spread_low == pytest.approx(2 * 1.96 * np.sqrt(0.2 * 0.8 / 400), rel=0.15)


def test_a_faultless_run_still_shows_doubt():
    assert estimate_rate(np.ones(100, bool), np.arange(100)).interval == pytest.approx((0.963, 1), abs=0.001)


def test_eer_intervals_cover_the_true_value():
    people, genuine, covered = np.repeat(np.arange(40), 30), np.tile(np.arange(30) < 5, 40), 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        scores = 2 * genuine + rng.normal(0, 0.6, 40)[people] + rng.normal(0, 0.8, 1200)
        low, high = estimate_eer(ErrorCurve(scores[genuine], scores[~genuine]), scores, genuine, people).interval
        covered += low <= 0.1587 <= high < low + 0.15  # Phi(-1)
    assert covered >= 35
