import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from visavox.core import InputError, Scan, load_matcher
from visavox.demo import faces
from visavox.face import grid
from visavox.face.matcher import MAX_SURFACES


def test_smiles_are_matched_and_strangers_are_not(template, matches):
    enrolled = [template(person) for person in range(20)]
    assert [matches(template(person, 1, True), enrolled) for person in range(20)] == [[n] for n in range(20)]
    assert not any(matches(template(stranger), enrolled) for stranger in range(20, 40))


def test_the_shipped_calibration_is_for_the_shipped_model(face_model):
    assert face_model.calibration["model_id"] == face_model.id
    assert len(face_model.to_bytes()) < 2_000_000


def test_a_template_is_small_and_the_same_on_any_thread_or_worker(matcher, template):
    copy = pickle.loads(pickle.dumps(matcher))
    with ThreadPoolExecutor(4) as threads:
        repeats = list(threads.map(copy.extract, [faces.scan(0) for _ in range(4)]))
    for each in repeats:
        assert (each.vector.tobytes(), each.details) == (template(0).vector.tobytes(), template(0).details)
    assert template(0).vector.nbytes + len(template(0).details[0]) < 15_000


def test_a_score_depends_on_its_own_pair_alone(template, scores, four_people):
    alone = [scores(template(5), [reference])[0] for reference in four_people]
    assert scores(template(5), four_people * 70).tolist() == alone * 70


def test_the_estimate_is_on_the_scale_of_the_full_score(matcher, template, scores):
    probe, enrolled = template(0, 1, True), [template(person) for person in range(20)]
    estimates = matcher.score(probe, np.array([each.vector for each in enrolled]))
    assert estimates.argmax() == 0
    assert np.median(np.abs(estimates - scores(probe, enrolled))) < 0.4


def test_pooling_ignores_order_and_copies_and_keeps_the_best(matcher, template):
    takes = [template(0, take) for take in range(MAX_SURFACES + 2)]
    forward, backward = matcher.pool(takes), matcher.pool(takes[::-1])
    assert (forward.vector.tobytes(), forward.details) == (backward.vector.tobytes(), backward.details)
    assert len(forward.details) == MAX_SURFACES
    assert min(takes, key=lambda take: take.quality).details[0] not in forward.details
    assert matcher.pool([takes[0]] * 3).details == takes[0].details


def test_the_best_enrolled_surface_counts_and_the_probes_are_averaged(face_model, template, scores):
    probe, own, other = template(0, 1), template(0), template(1)
    both = replace(own, details=other.details + own.details)
    cost = face_model.settings["extra_scan_cost"] * np.log(2)
    assert scores(probe, [both])[0] == pytest.approx(scores(probe, [own])[0] - cost)
    halves = [scores(replace(own, details=(surface,)), [probe])[0] for surface in both.details]
    assert scores(both, [probe])[0] == pytest.approx(np.mean(halves))


def test_no_overlap_scores_below_a_strangers_surface(template, scores):
    own = template(0)
    depth = grid.unpack(own.details[0]).reshape(grid.X_MM.shape)
    upper, lower = (
        replace(own, details=(grid.pack(np.where(part, depth, np.nan)),)) for part in (grid.Y_MM > 20, grid.Y_MM < 10)
    )
    assert np.isfinite(scores(upper, [lower])).all()
    assert scores(upper, [lower])[0] < scores(replace(template(1), vector=own.vector), [own])[0] - 1


def test_noise_lowers_quality(matcher):
    points, rng = faces.scan(0).points, np.random.default_rng(0)
    qualities = [matcher.extract(Scan(points + rng.normal(0, mm, points.shape))).quality for mm in (0, 0.8, 1.6)]
    assert 1 >= qualities[0] > qualities[1] > qualities[2] > 0


def test_refuses_an_unknown_kind_of_model(face_model):
    with pytest.raises(InputError, match="upgrade"):
        load_matcher(replace(face_model, kind="other"))
