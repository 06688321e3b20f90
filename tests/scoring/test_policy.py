import numpy as np
import pytest

from visavox import Modality, Outcome
from visavox.scoring.policy import Evidence, fuse, judge, resembles, threshold

FACE, VOICE, LIPS = Modality
NAN = np.nan


def evidence(*llr, weight=1.0, margin=0.0, raw=None):
    llr = np.array(llr, float)
    return Evidence(llr if raw is None else np.array(raw), llr, np.zeros(len(llr)), np.full(len(llr), margin), weight)


@pytest.mark.parametrize("mean", [0.5, 2, 5, 9, 30])
@pytest.mark.parametrize("people", [1, 40, 1000])
def test_strangers_match_at_no_more_than_the_rate_whatever_the_matcher_and_gallery(mean, people):
    strangers = np.random.default_rng(1).normal(-mean, np.sqrt(2 * mean), (4000, people))
    assert np.mean(strangers.max(axis=1) >= threshold(0.02 / people)) <= 0.026


@pytest.mark.parametrize(
    ("given", "required", "outcome"),
    [
        ({FACE: evidence(9, -5)}, (), Outcome.MATCH),
        ({FACE: evidence(4, -5)}, (), Outcome.NO_MATCH),
        ({FACE: evidence(3, -5), VOICE: evidence(3, -5)}, (), Outcome.MATCH),
        ({FACE: evidence(9, -5, margin=5)}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(7, -5, margin=2), VOICE: evidence(1, -5, margin=6)}, (), Outcome.MATCH),
        ({FACE: evidence(4, -5, margin=2), VOICE: evidence(6, -5, margin=6)}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(5, -5, margin=2), VOICE: evidence(3, -5, margin=6)}, (), Outcome.MATCH),
        ({FACE: evidence(-1, -5), VOICE: evidence(50, -5)}, (), Outcome.NO_MATCH),
        ({FACE: evidence(9, 8)}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(9, -5), VOICE: evidence(NAN, -5)}, (VOICE,), Outcome.INCONCLUSIVE),
        ({LIPS: evidence(NAN, NAN, raw=[99, 0])}, (), Outcome.INCONCLUSIVE),
        ({FACE: evidence(1, -5), LIPS: evidence(NAN, NAN, raw=[99, 0])}, (), Outcome.NO_MATCH),
        ({FACE: evidence(9, -5), LIPS: evidence(NAN, NAN, raw=[99, 0])}, (LIPS,), Outcome.INCONCLUSIVE),
    ],
)
def test_verdicts(given, required, outcome):
    assert judge(given, 0.001, required).outcome == outcome


def test_fusion_weights_shared_evidence_and_ignores_what_is_absent():
    fused = fuse({FACE: evidence(4, 4, NAN, NAN), LIPS: evidence(2, NAN, 2, NAN, weight=0.5)})
    np.testing.assert_array_equal(fused, [5, 4, 2, NAN])


def test_an_uncalibrated_modality_ranks_only_when_it_stands_alone():
    lips = evidence(NAN, NAN, raw=[0.1, 0.9])
    np.testing.assert_array_equal(fuse({LIPS: lips}), [0.1, 0.9])
    np.testing.assert_array_equal(fuse({LIPS: lips, VOICE: evidence(0.2, 0.1)}), [0.2, 0.1])


def test_each_person_is_resembled_by_their_own_calibration():
    face = Evidence(np.array([9, 6, 99, 1]), np.array([9, 6, NAN, 1]), np.zeros(4), np.array([8, 0, 0, 0]), 1.0)
    given = {FACE: face, VOICE: evidence(NAN, -20, NAN, 1)}
    resembled = [resembles(given, person, fused, 0.001) for person, fused in enumerate(fuse(given))]
    assert resembled == [False, True, False, False]
