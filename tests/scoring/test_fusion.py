import numpy as np
import pytest

from visavox.scoring.fusion import Fusion, cross_validated, person_folds
from visavox.scoring.metrics import cllr, eer


def drawn(seed, gaps=(2.5, 1.5, 0), trials=12_000):
    """Independent normal scores on unlike scales, and their true log-likelihood ratio."""
    genuine, gaps = np.arange(trials) % 6 == 0, np.array(gaps)
    scores = np.random.default_rng(seed).normal(genuine[:, None] * gaps)
    return scores * np.geomspace(0.01, 100, len(gaps)) + 7, genuine, scores @ gaps - gaps @ gaps / 2


def test_fusion_comes_close_to_the_true_ratio():
    scores, genuine, truth = drawn(1)
    fused = Fusion.fit(*drawn(0)[:2]).llr(scores)
    assert cllr(fused[genuine], fused[~genuine]) < cllr(truth[genuine], truth[~genuine]) + 0.015


def test_a_higher_score_never_lowers_the_ratio():
    scores, genuine, _ = drawn(0, gaps=(2, -1))
    fusion = Fusion.fit(scores, genuine)
    for step in np.diag(scores.std(axis=0)):
        assert (fusion.llr(scores + step) >= fusion.llr(scores) - 1e-12).all()


def test_failures_add_nothing_and_failure_codes_do_no_harm():
    scores, genuine, truth = drawn(0, gaps=(2.5, 2.5))
    scores[:60, 0], scores[60:120, 1], scores[120] = -1e6, np.nan, np.nan
    fused = Fusion.fit(scores, genuine).llr(scores)
    assert np.isnan(fused).nonzero()[0].tolist() == [120]
    assert eer(fused[genuine], fused[~genuine]) < eer(truth[genuine], truth[~genuine]) + 0.006


def test_folds_keep_a_held_out_person_out_of_training_on_both_sides():
    probes, references = np.indices((12, 9)).reshape(2, -1)
    folds = list(person_folds(probes, references, 5))
    assert (sum(held_out for _, held_out in folds) == 1).all()
    for training, held_out in folds:
        assert not {*probes[training], *references[training]} & set(probes[held_out])


def test_a_persons_own_trials_never_shape_their_scores():
    probes, references = np.indices((30, 30)).reshape(2, -1)
    genuine = probes == references
    scores = np.random.default_rng(0).normal(2 * genuine[:, None], size=(900, 2))
    relabelled = np.where(probes == 0, references == 1, genuine)
    first, second = (cross_validated(scores, labels, probes, references) for labels in (genuine, relabelled))
    np.testing.assert_array_equal(first[probes == 0], second[probes == 0])
    assert not np.allclose(first[probes == 1], second[probes == 1])


def test_too_few_people_are_refused():
    probes, references = np.indices((2, 2)).reshape(2, -1)
    with pytest.raises(ValueError, match="too few"):
        cross_validated(np.ones((4, 2)), probes == references, probes, references)
