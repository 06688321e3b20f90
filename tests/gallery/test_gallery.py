import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from visavox import Audio, Gallery, GalleryError, InputError, Modality, Model, Scan, UnknownPersonError, compare
from visavox.demo import faces, lips, voices
from visavox.engine.roster import Roster
from visavox.engine.settings import Question

SILENCE = Audio(np.zeros(48_000), 16_000)
WALL = Scan(np.random.default_rng(1).uniform(-200, 200, (20_000, 3)) * [1, 1, 0.002], "mm")


@pytest.fixture
def gallery(stored):
    with Gallery(stored) as opened:
        yield opened


def scores(decision):
    return {candidate.person: candidate.score for candidate in decision.candidates}


def test_a_visitor_is_named_and_a_stranger_is_not(gallery, synthetic):
    visitor, stranger = (gallery.identify(synthetic[name, "visit"]) for name in ("ben", "stranger"))
    assert (visitor.outcome, visitor.person) == ("match", "ben")
    assert set(visitor.candidates[0].evidence) == set(visitor.calibrations) == {"face", "voice", "lips"}
    assert (stranger.outcome, stranger.person, len(stranger.candidates)) == ("no_match", None, 3)
    assert list(scores(stranger).values()) == sorted(scores(stranger).values(), reverse=True)


def test_verify_is_identify_with_one_candidate(gallery, synthetic):
    files = synthetic["ada", "visit"]
    assert gallery.verify("ada", files).outcome == "match"
    impostor = gallery.verify("ben", files)
    assert impostor.outcome == "no_match"
    assert scores(impostor) == pytest.approx({"ben": scores(gallery.identify(files))["ben"]}, abs=1e-3)


def test_enrolling_someone_changes_nobody_elses_score(gallery, synthetic):
    before = gallery.identify(synthetic["ada", "visit"])
    gallery.enroll("dev", synthetic["dev", "enroll"])
    after = gallery.identify(synthetic["ada", "visit"])
    assert {name: scores(after)[name] for name in scores(before)} == pytest.approx(scores(before), abs=1e-3)
    assert after.threshold > before.threshold


def test_the_same_file_twice_counts_once(gallery, synthetic):
    files = synthetic["ada", "visit"]
    before = gallery.identify(files)
    assert gallery.enroll("ada", synthetic["ada", "enroll"]).added == {"face": 0, "voice": 0, "lips": 0}
    assert gallery.identify(files * 2) == before


def test_the_callers_blas_threads_change_no_score_and_are_given_back(gallery, synthetic):
    decisions = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            decisions.append(gallery.identify(synthetic["ada", "visit"]))
            assert threads in [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]
    assert decisions[0] == decisions[1]


def test_samples_add_up_however_they_arrive(tmp_path):
    takes = [[faces.scan(5, take), voices.speech(5, take), lips.track(5, take)] for take in range(3)]
    with Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("at once", takes[0] + takes[1])
        gallery.enroll("in turn", takes[1])
        assert gallery.enroll("in turn", takes[0]).warnings == ["These captures also match at once."]
        decision = gallery.identify(takes[2])
    assert scores(decision)["in turn"] == pytest.approx(scores(decision)["at once"], abs=1e-2)
    assert (decision.outcome, decision.reason) == ("inconclusive", "Two people are too close to tell apart.")


@pytest.mark.parametrize("bare", [np.zeros(48_000), [np.zeros((9000, 3))], b"RIFF"])
def test_a_bare_array_is_told_to_state_its_rate_or_unit(gallery, bare):
    with pytest.raises(InputError, match="Audio"):
        gallery.identify(bare)


def test_the_stored_gallery_scores_many_samples_as_evaluation_does(tmp_path):
    with Gallery(tmp_path / "people.db") as gallery:
        extractions = gallery.extract([faces.scan(5, take) for take in range(12)])
        for extraction in extractions:
            gallery.enroll("ada", [extraction])
        in_memory = Roster.of({"ada": gallery.recogniser.pool(extractions)})
        for probe in extractions:
            assert (
                gallery.verify("ada", [probe]) == gallery.recogniser.recognise([probe], in_memory, Question(0.001))[0]
            )


@pytest.mark.parametrize("borrowed", [0, 1])
def test_one_true_modality_cannot_outvote_a_strangers_other(gallery, synthetic, borrowed):
    files = [synthetic["ada", "enroll"][borrowed], synthetic["stranger", "visit"][1 - borrowed]]
    assert gallery.verify("ada", files).outcome == "inconclusive"


def test_a_spoiled_modality_is_as_good_as_left_out(gallery, synthetic):
    scan = synthetic["ada", "visit"][0]
    spoiled = gallery.identify([scan, SILENCE])
    assert [each.modality for each in spoiled.set_aside] == ["voice"]
    assert replace(spoiled, set_aside=[]) == gallery.identify(scan)


@pytest.mark.parametrize("stored", ["enrolled"], indirect=True)
def test_nothing_usable_is_inconclusive_and_enrols_nobody(gallery, enrolled):
    decision = gallery.identify([SILENCE, WALL])
    assert (decision.outcome, decision.candidates, len(decision.set_aside)) == ("inconclusive", [], 2)
    before = enrolled.read_bytes()
    with pytest.raises(InputError, match="Nothing usable"):
        gallery.enroll("nobody", [SILENCE, WALL])
    assert enrolled.read_bytes() == before


def test_required_modalities(gallery, synthetic):
    gallery.configure(required=["face", "voice"])
    scan, recording, _ = synthetic["ada", "visit"]
    assert gallery.identify([scan, recording]).outcome == "match"
    lost = gallery.identify([scan, SILENCE])
    assert (lost.outcome, lost.person, lost.candidates[0].person) == ("inconclusive", None, "ada")
    with pytest.raises(InputError, match="voice capture is required"):
        gallery.enroll("dev", synthetic["dev", "enroll"][0])
    assert gallery.enroll("ada", scan).added == {"face": 1}


def test_an_unmarked_lip_track_is_ranked_but_cannot_match(tmp_path):
    with Gallery(tmp_path / "people.db") as gallery:
        for person in range(2):
            gallery.enroll(f"p{person}", replace(lips.track(person), source="unmarked"))
        decision = gallery.identify(replace(lips.track(1, take=1), source="unmarked"))
    assert (decision.outcome, decision.candidates[0].person) == ("inconclusive", "p1")
    assert decision.calibrations == {"lips": None}
    assert "visavox calibrate" in decision.notes[0]


def test_nothing_in_common_to_compare(tmp_path, synthetic):
    scan, recording, _ = synthetic["ada", "enroll"]
    with Gallery(tmp_path / "people.db") as gallery:
        assert gallery.identify(scan).outcome == "no_match"
        gallery.enroll("ada", scan)
        assert gallery.verify("ada", recording).outcome == "inconclusive"


def test_a_rate_beyond_the_calibration_data_is_said_plainly(gallery, synthetic):
    assert gallery.verify("ada", synthetic["ada", "visit"]).notes == []
    gallery.configure(verify_rate=1e-10)
    assert "too small to support" in gallery.verify("ada", synthetic["ada", "visit"]).notes[0]


@pytest.mark.parametrize("changes", [{"verify_rate": 0}, {"identify_rate": 1}, {"required": ["iris"]}])
def test_bad_settings_are_refused(gallery, changes):
    before = gallery.settings
    with pytest.raises(InputError):
        gallery.configure(**changes)
    assert gallery.settings == before


@pytest.mark.parametrize("name", ['O\'Neil "Ned"; DROP TABLE people', "<script>x</script>", "=1+1", "../a/b", "Zoë 李"])
def test_names_stay_text(gallery, synthetic, name):
    gallery.enroll(name, synthetic["dev", "enroll"])
    assert gallery.identify(synthetic["dev", "visit"]).person == name
    gallery.remove(name)
    assert gallery.people() == ["ada", "ben", "cleo"]


def test_one_name_however_its_accent_is_encoded(gallery, synthetic):
    gallery.enroll("Zoe\u0308 ", synthetic["dev", "enroll"])
    assert gallery.verify("Zo\u00eb", synthetic["dev", "visit"]).person == "Zo\u00eb"


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "a\0", "\udc80", "x" * 201])
def test_impossible_names_are_refused(gallery, synthetic, name):
    with pytest.raises(InputError, match="name"):
        gallery.enroll(name, synthetic["dev", "enroll"])


def test_an_unknown_name_is_an_error(gallery, synthetic):
    with pytest.raises(UnknownPersonError, match="zed"):
        gallery.verify("zed", synthetic["ada", "visit"])
    with pytest.raises(UnknownPersonError, match="zed"):
        gallery.remove("zed")


def test_another_models_templates_and_calibration_are_refused(gallery, stored):
    shipped = Model.shipped(Modality.VOICE)
    other = replace(shipped, settings={**shipped.settings, "changed": True})
    with pytest.raises(GalleryError, match="create a new gallery"):
        Gallery(stored, models=[other])
    foreign = replace(gallery.recogniser.calibrations[Modality.VOICE], model_id=other.id)
    with pytest.raises(GalleryError, match=other.id):
        gallery.set_calibrations({Modality.VOICE: foreign})


def test_another_process_s_calibration_and_people_are_seen_at_once(gallery, stored, synthetic):
    files = synthetic["dev", "visit"]
    assert gallery.identify(files).outcome == "no_match"
    with Gallery(stored) as other:
        other.enroll("dev", synthetic["dev", "enroll"])
        other.remove("ada")
        other.enroll("ben", synthetic["ben", "visit"])
        other.set_calibrations({Modality.FACE: replace(other.recogniser.calibrations[Modality.FACE], name="ours")})
    decision = gallery.identify(files)
    assert (decision.person, decision.calibrations["face"]) == ("dev", "ours (scan)")
    with Gallery(stored) as fresh:
        assert scores(fresh.identify(files)) == pytest.approx(scores(decision), abs=1e-3)


def test_a_shortlist_gives_the_exhaustive_scores_for_those_on_it(tmp_path, monkeypatch):
    with Gallery(tmp_path / "people.db") as gallery:
        for person in range(24):
            gallery.enroll(f"p{person}", [faces.scan(person), lips.track(person)][: 1 + person % 2])
        probe = gallery.extract([faces.scan(7, take=1, smile=True), lips.track(7, take=1)])
        exhaustive = gallery.identify(probe, top=24)
        monkeypatch.setattr("visavox.engine.recogniser.EXHAUSTIVE_UP_TO", 10)
        monkeypatch.setattr("visavox.engine.recogniser.SHORTLIST", 6)
        shortlisted = gallery.identify(probe)
    assert (shortlisted.person, shortlisted.threshold) == ("p7", exhaustive.threshold)
    assert scores(shortlisted) == pytest.approx({n: scores(exhaustive)[n] for n in scores(shortlisted)}, abs=1e-3)


def test_compare_needs_no_gallery(synthetic, tmp_path):
    scan = synthetic["ada", "enroll"][0]
    assert compare(scan, synthetic["ada", "visit"][0], tmp_path / "picture.png").outcome == "match"
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
    assert compare(scan, synthetic["ben", "visit"][0]).outcome == "no_match"
    assert compare(WALL, scan).outcome == compare(scan, WALL).outcome == "inconclusive"


def test_importing_is_light_and_recognition_needs_no_torch(enrolled, synthetic):
    script = """
import sys, visavox
assert not {"numpy", "numba", "av", "onnxruntime"} & set(sys.modules)
assert visavox.Gallery(sys.argv[1]).identify(sys.argv[2:]).person == "ada"
assert not {"torch", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script, enrolled, *synthetic["ada", "visit"]]).returncode == 0
