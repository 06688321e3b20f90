"""One person an enrolment and an answer, and samples that count whatever else is enrolled."""

import sys
from dataclasses import replace

import pytest

from visavox import DoubtfulEnrolmentError, Gallery, InputError, Modality, Model
from visavox.demo import faces, lips
from visavox.gallery.batch import enroll_many


@pytest.fixture
def gallery(enrolled):
    with Gallery(enrolled) as opened:
        yield opened


@pytest.mark.parametrize("kind", [0, 1], ids=["scans", "recordings"])
def test_two_people_are_not_enrolled_as_one(gallery, enrolled, synthetic, kind):
    before, files = enrolled.read_bytes(), [synthetic["dev", "enroll"][kind], synthetic["stranger", "visit"][kind]]
    with pytest.raises(DoubtfulEnrolmentError, match=r"stranger.visit\..*not all of one person"):
        gallery.enroll("dev", files)
    with pytest.raises(DoubtfulEnrolmentError, match=r"dev.enroll\..*not the person enrolled as ada"):
        gallery.enroll("ada", files[0])
    assert enrolled.read_bytes() == before
    assert sum(gallery.enroll("dev", files, force=True).added.values()) == 2


@pytest.mark.parametrize(("own", "others"), [(2, 1), (3, 3), (14, 1), (8, 8)])
def test_a_second_person_is_found_among_any_number_of_captures(gallery, own, others):
    scans = [[faces.scan(person, take) for take in range(count)] for person, count in ((20, own), (21, others))]
    captures = gallery.extract(scans[0] + scans[1], enrolling=True)
    captures = [replace(each, source=f"{'own' if n < own else 'other'}{n}") for n, each in enumerate(captures)]
    with pytest.raises(DoubtfulEnrolmentError) as refusal:
        gallery.enroll("dev", captures)
    assert own == others or refusal.value.source == f"other{own}"
    assert gallery.enroll("dev", captures[:own]).added == {"face": own}


def test_a_batch_lists_the_mixed_person_and_enrols_the_rest(synthetic, tmp_path):
    people = {"ada": [synthetic["ada", "enroll"][0], synthetic["ben", "visit"][0]], "cleo": synthetic["cleo", "enroll"]}
    with Gallery(tmp_path / "people.db") as gallery:
        report = enroll_many(gallery, people)
    assert (report.failed, report.enrolled) == (["ada"], ["cleo"]) and "visit.ply" in report.warnings[0]


def test_a_query_of_two_people_is_inconclusive(gallery, synthetic):
    scans = [synthetic["ada", "visit"][0], synthetic["ada", "enroll"][0], synthetic["stranger", "visit"][0]]
    assert gallery.identify(scans[:2]).person == "ada"
    assert gallery.identify(scans).outcome == gallery.verify("ada", scans[::2]).outcome == "inconclusive"


def test_one_persons_face_with_anothers_lips_names_neither(tmp_path):
    with Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ada", faces.scan(0))
        gallery.enroll("ben", lips.track(1))
        assert gallery.identify([faces.scan(0, take=1), lips.track(1, take=1)]).outcome == "inconclusive"


def test_no_score_depends_on_samples_of_another_sensor_or_on_other_people(tmp_path):
    probe, filmed = lips.track(0, take=5), replace(lips.track(0, take=4), source="video")
    with Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ada", [lips.track(0, take) for take in range(3)])
        before = gallery.identify(probe)
        gallery.enroll("ada", filmed)
        assert before.person == "ada" and gallery.identify(probe) == before
        uncounted = gallery.enroll("ben", replace(lips.track(1), source="video"))
        gallery.enroll("cleo", lips.track(2))
        after = gallery.identify(probe)
    assert not uncounted.recognisable and "cannot be recognised yet" in uncounted.warnings[0]
    assert after.candidates[0] == before.candidates[0] and after.candidates[1].score < 0
    assert [(each.person, each.uncalibrated) for each in after.candidates[1:]] == [("cleo", []), ("ben", ["lips"])]


def test_a_modality_that_cannot_count_cannot_be_required(gallery, tmp_path):
    gallery.configure(required=["voice", "lips"])
    with Gallery(tmp_path / "other.db") as other:
        for _ in ("while empty", "with lips from video"):
            with pytest.raises(InputError, match="visavox calibrate"):
                other.configure(required=["voice", "lips"])
            other.enroll("ada", replace(lips.track(0), source="video"))


def test_check_and_reset_follow_the_gallerys_calibration(gallery, enrolled, cli, synthetic):
    def calibrated(*options):
        return cli("check", synthetic["ada", "visit"][0], "--json", *options).json["files"][0]["modalities"]["face"]

    gallery.set_calibrations({Modality.FACE: replace(gallery.recogniser.calibrations[Modality.FACE], curves={})})
    assert calibrated()["calibrated"] and not calibrated("--gallery", enrolled)["calibrated"]
    assert cli("calibrate", "--reset", "--gallery", enrolled).status == 0
    assert calibrated("--gallery", enrolled)["calibrated"]


def test_a_gallery_holds_only_the_models_that_it_has_needed(tmp_path, synthetic):
    with Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ada", synthetic["ada", "enroll"][2])
        assert gallery.identify(synthetic["ada", "visit"]).person == "ada"
        assert list(gallery.recogniser.models) == ["lips"]


def test_a_gallery_keeps_no_name_of_a_models_training_people(tmp_path):
    shipped = Model.shipped(Modality.LIPS)
    trained = replace(shipped, settings={**shipped.settings, "training_people": ["Devorah Quill"]})
    for _ in ("made", "opened again"):
        with Gallery(tmp_path / "people.db", models=[trained]) as gallery:
            assert gallery.recogniser.models["lips"].id == trained.id
    assert b"Devorah" not in (tmp_path / "people.db").read_bytes()


def test_a_rerun_adds_what_could_not_be_read_before(shared, tmp_path, monkeypatch):
    people = {"one": [next((shared / "data/video/grid/s1").glob("*.webm"))]}
    with Gallery(tmp_path / "people.db", builtin=True) as gallery:
        with monkeypatch.context() as without_the_extra:
            without_the_extra.setitem(sys.modules, "ai_edge_litert.interpreter", None)
            assert enroll_many(gallery, people).enrolled == ["one"]
        assert gallery.sample_counts() == {"one": {"voice": 1}}
        assert enroll_many(gallery, people).enrolled == enroll_many(gallery, people).unchanged == ["one"]
        assert gallery.sample_counts() == {"one": {"voice": 1, "lips": 1}}
