from weakref import WeakKeyDictionary

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visavox import Modality, Outcome
from visavox.engine.explanation import explain
from visavox.scoring.calibration import Curve
from visavox.scoring.policy import CLEAR_LEAD, LOWEST_THRESHOLD, fuse, judge, ranking, threshold
from visavox.scoring.trials import Trials

FACE, VOICE, LIPS = Modality.FACE, Modality.VOICE, Modality.LIPS
NAN, NEEDED, PEOPLE = np.nan, threshold(0.001), 3
CURVES = WeakKeyDictionary()  # what each comparison was made with
seeded = settings(max_examples=300, derandomize=True, deadline=None)


def evidence(*values, weight=1.0, floor=0.0, margin=0.0, raw=None):
    ratios = np.array(values, float)
    trusted = Curve([], [], [], 1, 1, floor, margin).trusted(ratios)
    scores = ratios if raw is None else np.array(raw, float)
    trials = Trials(scores, 1.0, "any", None, ratios, trusted, np.full(len(ratios), floor), weight, 1e-9, "test")
    CURVES[trials] = {"weight": weight, "floor": floor, "margin": margin}
    return trials


def changed(trials, person, value):
    return evidence(*np.where(np.arange(PEOPLE) == person, value, trials.ratios), **CURVES[trials])


def named(compared):
    return ranking(compared)[0] if judge(compared, NEEDED).outcome == Outcome.MATCH else None


values = st.floats(-12, 25) | st.floats(0, 8) | st.just(NAN)
curves = st.fixed_dictionaries(
    {
        "weight": st.sampled_from([1.0, 1.0, 0.4, 0.0]),
        "floor": st.sampled_from([0.0, 0.0, 1.3, -5.0]),
        "margin": st.sampled_from([0.0, 1.0, 8.0]),
    }
)
modality = st.builds(lambda own, curve: evidence(*own, **curve), st.tuples(*[values] * PEOPLE), curves)
comparisons = st.dictionaries(st.sampled_from(list(Modality)), modality, min_size=1).filter(lambda c: len(ranking(c)))


@seeded
@given(comparisons, st.floats(0, 30))
def test_more_evidence_never_loses_a_match(compared, more):
    if (person := named(compared)) is not None:
        for each, trials in compared.items():
            assert named(compared | {each: changed(trials, person, trials.ratios[person] + more)}) == person


@seeded
@given(comparisons, st.floats(0, 30), curves)
def test_an_agreeing_modality_never_loses_a_match(compared, support, curve):
    if (person := named(compared)) is not None:
        agreeing = changed(evidence(*[NAN] * PEOPLE, **curve), person, max(curve["floor"], 0) + support)
        assert all(named(compared | {each: agreeing}) == person for each in Modality if each not in compared)


@seeded
@given(comparisons, st.floats(-30, 0), curves)
def test_a_spoiled_capture_never_helps(compared, value, curve):
    """Spoiled, it gives nothing, or a raw score that does not count, or evidence that has faded to zero or below."""
    alone = {each: trials[:1] for each, trials in compared.items()}
    spoiled = [evidence(NAN), evidence(NAN, raw=[99]), evidence(value, **curve)]
    if len(ranking(alone)) and named(alone) is None:
        assert all(named(alone | {m: each}) is None for m in Modality if m not in alone for each in spoiled)


@seeded
@given(comparisons)
def test_nobodys_score_depends_on_another_person(compared):
    alone = [fuse({each: trials[[person]] for each, trials in compared.items()})[0] for person in range(PEOPLE)]
    np.testing.assert_array_equal(fuse(compared), alone)


@seeded
@given(comparisons)
def test_the_numbers_in_a_decision_explain_its_outcome(compared):
    decision = explain(judge(compared, NEEDED), compared, "abc", NEEDED, PEOPLE, [])
    best, *others = decision.candidates
    enough = best.score >= decision.threshold
    agreed = all(best.evidence[each] >= floor for each, floor in decision.floors.items())
    ahead = not others or best.score - others[0].score >= CLEAR_LEAD
    apart = [other for other in others if set(other.evidence).isdisjoint(best.evidence)]
    if decision.outcome == "match":
        assert enough and agreed and ahead and decision.person == best.person
    elif decision.outcome == "no_match":
        assert not enough
    else:
        assert not (enough and agreed and ahead) or apart


@seeded
@given(st.floats(-15, 4), st.floats(0, 10), st.lists(st.floats(-40, 40), min_size=2, max_size=2))
def test_caution_keeps_the_order_and_takes_the_whole_margin_from_any_match(floor, margin, ratios):
    curve, ratios = Curve([0, 1], [1, 1], [0, 0], 1, 1, floor, margin), np.sort(ratios)
    low, high = cautious = curve.trusted(ratios)
    assert low <= high + 1e-9 and (cautious <= ratios).all()
    assert (ratios[cautious >= LOWEST_THRESHOLD] >= LOWEST_THRESHOLD + margin - 1e-9).all()
    assert curve.trusted(np.array(floor)) == pytest.approx(min(floor, 0))


@pytest.mark.parametrize("mean", [0.5, 2, 5, 9, 30])
@pytest.mark.parametrize("people", [1, 40, 1000])
def test_strangers_match_at_no_more_than_the_rate_whatever_the_matcher_and_gallery(mean, people):
    strangers = np.random.default_rng(1).normal(-mean, np.sqrt(2 * mean), (4000, people))
    assert np.mean(strangers.max(axis=1) >= threshold(0.02 / people)) <= 0.026


@pytest.mark.parametrize(
    ("compared", "required", "outcome"),
    [
        ({FACE: evidence(9, -5)}, (), Outcome.MATCH),
        ({FACE: evidence(4, -5)}, (), Outcome.NO_MATCH),
        ({FACE: evidence(3, -5), VOICE: evidence(3, -5)}, (), Outcome.MATCH),
        ({FACE: evidence(9, -5, margin=5)}, (), Outcome.NO_MATCH),
        ({FACE: evidence(5, -5, margin=2), VOICE: evidence(4, -5, margin=6)}, (), Outcome.MATCH),
        ({LIPS: evidence(20, -5, weight=0), VOICE: evidence(3, -5)}, (), Outcome.MATCH),
        ({FACE: evidence(9, -5), LIPS: evidence(-2, -5, floor=-5)}, (), Outcome.MATCH),
        ({FACE: evidence(20.7, -5), VOICE: evidence(-1, -5)}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(20, -2), VOICE: evidence(-30, -2)}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(3, -5), VOICE: evidence(-1, -5)}, (), Outcome.NO_MATCH),
        ({FACE: evidence(9, 8)}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(20, NAN), VOICE: evidence(NAN, 9)}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(9, -5), VOICE: evidence(NAN, -5)}, (VOICE,), Outcome.INCONCLUSIVE),
        ({LIPS: evidence(NAN, NAN, raw=[99, 0])}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(1, -5), LIPS: evidence(NAN, NAN, raw=[99, 0])}, (), Outcome.NO_MATCH),
        ({FACE: evidence(9, -5), LIPS: evidence(NAN, NAN, raw=[99, 0])}, (LIPS,), Outcome.INCONCLUSIVE),
    ],
)
def test_verdicts(compared, required, outcome):
    assert judge(compared, NEEDED, required).outcome == outcome


def test_fusion_weights_shared_evidence_and_ignores_what_is_absent():
    fused = fuse({FACE: evidence(4, 4, NAN, NAN, 1), LIPS: evidence(2, NAN, 2, NAN, 8, weight=0.5)})
    np.testing.assert_array_equal(fused, [5, 4, 2, NAN, 8])


def test_uncalibrated_comparisons_rank_last_by_their_raw_scores():
    compared = {LIPS: evidence(NAN, NAN, NAN, raw=[50, 90, 99]), VOICE: evidence(NAN, NAN, -8)}
    decision = explain(judge(compared, NEEDED), compared, "abc", NEEDED, 5, [])
    assert [(each.person, each.score) for each in decision.candidates] == [("c", -8), ("b", 90), ("a", 50)]
    assert all(each.uncalibrated == [LIPS] for each in decision.candidates)
