import numpy as np
import pytest

from visavox.scoring.metrics import ranks
from visavox.scoring.rules import RULES, TRAINED_RULES, combine, to_supports


def drawn(seed, modalities=3, people=4, probes=24):
    rng = np.random.default_rng(seed)
    truth = np.arange(probes) % people
    strengths = rng.uniform(0.5, 2.5, (modalities, 1, 1))
    return to_supports(rng.normal(size=(modalities, probes, people)) + strengths * np.eye(people)[truth]), truth


def fitted_by_the_book(rule, probe, training, truth):
    """One probe's (modalities, people) supports, fused by a rule trained on the others from scratch."""
    people, labels, own_labels = probe.shape[1], training.argmax(axis=2), probe.argmax(axis=1)
    errors = (labels != truth).mean(axis=1)
    if rule == "naive_bayes":
        sizes = np.bincount(truth, minlength=people)
        seen = np.array(
            [np.bincount(truth[row == own], minlength=people) for row, own in zip(labels, own_labels, strict=True)]
        )
        posterior = (sizes + 1 / people) * np.prod((seen + 1 / people) / (sizes + 1), axis=0)
        return posterior / posterior.sum()
    if rule == "bks":
        votes = np.bincount(truth[(own_labels == labels.T).all(axis=1)], minlength=people) + probe[errors.argmin()] / 2
        return votes / max(1, votes.max())
    gaps = [sum(row.max() - row[person] for row, person in zip(rows, truth, strict=True)) for rows in training]
    weights = np.maximum(0, 1 - 2 * errors) if rule == "weighted_sum" else 1 / (np.array(gaps) + 1)
    return weights @ probe / weights.sum()


@pytest.mark.parametrize("rule", TRAINED_RULES)
@pytest.mark.parametrize("seed", range(4))
def test_subtracting_counts_equals_refitting_without_the_probe(rule, seed):
    supports, truth = drawn(seed)
    for probe, fused in enumerate(combine(rule, supports, truth)):
        others = np.delete(supports, probe, axis=1), np.delete(truth, probe)
        assert fused == pytest.approx(fitted_by_the_book(rule, supports[:, probe], *others))


@pytest.mark.parametrize("rule", TRAINED_RULES)
def test_a_probes_own_truth_never_shapes_its_fusion(rule):
    supports, truth = drawn(0)
    for claimed in (-1, 1, 2):
        assert combine(rule, supports, [claimed, *truth[1:]])[0] == pytest.approx(combine(rule, supports, truth)[0])


def test_fixed_rules_by_hand():
    supports = [[[1, 0.5, 0]], [[0.2, 1, 0]]]
    expected = {"min": [0.2, 0.5, 0], "max": [1, 1, 0], "average": [0.6, 0.75, 0], "product": [0.2, 0.5, 0]}
    for rule, fused in (expected | {"sum": [1.2, 1.5, 0]}).items():
        assert combine(rule, supports)[0] == pytest.approx(fused)
    assert combine("max", supports).argmax() == 1  # the tie goes to the larger sum


def test_supports_span_zero_to_one_for_each_probe():
    supports = to_supports([[2, 4, 3], [-9, np.nan, -1], [np.nan] * 3])
    np.testing.assert_array_equal(supports, [[0, 1, 0.5], [0, 0, 1], [np.nan] * 3])


@pytest.mark.parametrize("rule", RULES)
def test_a_failed_modality_leaves_the_decision_to_the_rest(rule):
    truth = np.arange(12) % 3
    supports = np.array([np.eye(3)[truth]] * 2)
    supports[0, :2], supports[1, 1] = np.nan, np.nan
    assert (ranks(combine(rule, supports, truth), truth) == 1).tolist() == [True, False] + [True] * 10


@pytest.mark.parametrize("rule", RULES)
def test_equal_scores_give_no_hits(rule):
    truth = np.arange(12) % 3
    assert (ranks(combine(rule, to_supports(np.ones((2, 12, 3))), truth), truth) > 1).all()


def test_misuse_is_named():
    with pytest.raises(ValueError, match="needs each probe's truth"):
        combine("bks", np.ones((2, 1, 2)))
    with pytest.raises(ValueError, match="not one of min, max"):
        combine("median", np.ones((2, 1, 2)))
