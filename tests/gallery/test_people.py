import csv
import json
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from visavox import DoubtfulEnrolmentError, Gallery, InputError, UnknownPersonError, disclose
from visavox.demo import faces, lips


@pytest.fixture
def gallery(stored):
    with Gallery(stored) as opened:
        yield opened


def content(gallery):
    """The whole file; or for PostgreSQL, whose own files keep what was deleted, a backup."""
    if isinstance(gallery.database.location, Path):
        return gallery.database.location.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        gallery.backup(Path(folder, "backup.db"))
        return Path(folder, "backup.db").read_bytes()


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on by some days."""
    now = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)


def test_a_wrong_sample_can_be_taken_back_and_leaves_no_trace(gallery, synthetic):
    intruder, visit = synthetic["dev", "enroll"][0], synthetic["dev", "visit"][0]
    before = gallery.identify(synthetic["ada", "visit"])
    gallery.enroll("ada", intruder, force=True)
    wrong, trace = gallery.person("ada").samples[-1], gallery.templates("ada")[-1].vector.tobytes()[16:48]
    assert (wrong.modality, gallery.verify("ada", visit).outcome) == ("face", "match")
    gallery.remove("ada", wrong.id)
    assert gallery.verify("ada", visit).outcome == "no_match"
    assert gallery.identify(synthetic["ada", "visit"]).candidates[0] == before.candidates[0]
    assert trace not in content(gallery)


def test_neither_another_persons_sample_nor_the_only_one_is_removed(gallery):
    with pytest.raises(InputError, match="no sample"):
        gallery.remove("ada", gallery.person("ben").samples[0].id)
    *others, last = gallery.person("ada").samples
    for sample in others:
        gallery.remove("ada", sample.id)
    with pytest.raises(InputError, match="only sample"):
        gallery.remove("ada", last.id)


def test_a_renamed_person_keeps_everything_but_the_old_name(gallery, synthetic):
    gallery.rename("ada", "Adelheid Quill")
    assert gallery.identify(synthetic["ada", "visit"]).person == "Adelheid Quill"
    gallery.rename("adelheid quill", "Ada Stone")
    assert gallery.identify(synthetic["ada", "visit"]).person == "Ada Stone"
    assert [entry.action for entry in gallery.audit(person="Ada Stone")] == ["enroll", "rename", "rename"]
    assert b"Adelheid" not in content(gallery)
    assert gallery.rename("Ada Stone", "ADA STONE").name == "ADA STONE"
    for taken in ("ben", "BEN"):
        with pytest.raises(InputError, match="already enrolled"):
            gallery.rename("cleo", taken)


def test_a_merge_joins_samples_history_and_details(gallery, synthetic):
    gallery.enroll("Adelheid", synthetic["ada", "visit"], identifier="17", consent="on paper")
    gallery.update("ada", identifier="4")
    merged = gallery.rename("Adelheid", "ada", merge=True)
    assert (len(merged.samples), merged.identifier, merged.consent) == (6, "4", "on paper")
    assert [entry.action for entry in gallery.audit(person="ada")] == ["enroll", "enroll", "update", "merge"]
    assert gallery.identify(faces.scan(0, take=2)).person == "ada" and b"Adelheid" not in content(gallery)


def test_two_different_people_merge_only_by_force(gallery):
    with pytest.raises(DoubtfulEnrolmentError, match="force the merge"):
        gallery.rename("ben", "ada", merge=True)
    assert gallery.people() == ["ada", "ben", "cleo"]
    assert len(gallery.rename("ben", "ada", merge=True, force=True).samples) == 6


@pytest.mark.parametrize(
    ("enrolled_as", "typed", "found"),
    [
        ("Ann Lee", "ann  LEE", True),
        ("Ann Lee", "Ann\u00a0Lee", True),
        ("O'Neil", "o\u2019neil", True),
        ("Straße", "STRASSE", True),
        ("dev", "d\u200bev", True),
        ("José Núñez", "jose nunez", False),
        ("Søren", "Soren", False),
        ("Łukasz", "lukasz", False),
    ],
)
def test_a_like_name_is_offered_instead_of_enrolled(gallery, enrolled_as, typed, found):
    gallery.enroll(enrolled_as, lips.track(7))
    if found:
        assert gallery.verify(typed, lips.track(7, take=1)).person == enrolled_as
    else:
        with pytest.raises(UnknownPersonError, match=enrolled_as):
            gallery.person(typed)
    with pytest.raises(DoubtfulEnrolmentError) as refusal:
        gallery.enroll(typed, lips.track(8))
    assert refusal.value.existing == enrolled_as
    gallery.enroll(typed, lips.track(8), force=True)
    assert [gallery.person(name).name for name in (enrolled_as, typed)] == [enrolled_as, typed]


def test_names_that_differ_in_a_letter_of_their_script_are_not_alike(gallery):
    for person, name in enumerate(["राम", "रोम", "かき", "がき"]):
        gallery.enroll(name, lips.track(10 + person))
    assert len(gallery.people()) == 7


def test_a_spelling_that_fits_two_people_finds_neither(gallery):
    gallery.enroll("ADA", lips.track(8), force=True)
    with pytest.raises(UnknownPersonError, match="exact name"):
        gallery.remove("Ada")


@pytest.mark.parametrize("name", ["\u200b", "..", "\u3164"])
def test_a_name_that_cannot_be_seen_or_linked_to_is_refused_even_by_force(gallery, name):
    with pytest.raises(InputError, match="visible"):
        gallery.enroll(name, lips.track(8), force=True)


def test_decisions_and_events_carry_the_identifier(gallery, synthetic):
    gallery.update("ada", identifier="E-1042")
    assert gallery.identify(synthetic["ada", "visit"]).identifier == "E-1042"
    assert gallery.verify("ada", synthetic["ben", "visit"]).identifier is None
    last = gallery.audit()[-1].id
    gallery.record_decisions([("match", "ada", "door"), ("no_match", "ada", "gate"), ("no_match", "zed", "gate")])
    seen = [(each.person, each.identifier, each.claimed) for each in gallery.audit(after=last)]
    assert seen == [("ada", "E-1042", None), (None, None, "ada"), (None, None, None)]
    assert len(gallery.audit(key="gate", outcome="no_match", person="ada", since=date.today(), until=date.today())) == 1
    assert gallery.audit(until=date.today() - timedelta(1)) == []


def test_an_expired_person_never_matches_and_the_next_write_erases_them(gallery, synthetic, later):
    gallery.enroll("Devorah", synthetic["dev", "enroll"], expires=date.today() + timedelta(2))
    later(2)
    assert gallery.identify(synthetic["dev", "visit"]).person == "Devorah"
    later(3)
    assert gallery.identify(synthetic["dev", "visit"]).person is None and "Devorah" not in gallery.people()
    with pytest.raises(UnknownPersonError):
        gallery.verify("Devorah", synthetic["dev", "visit"])
    gallery.update("ada", identifier="1")
    assert b"Devorah" not in content(gallery) and gallery.audit()[-2].action == "expire"


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"expires": "2020-01-01"}, "has passed"),
        ({"expires": "01/02/2099"}, "write it as"),
        ({"consent_date": datetime(2020, 1, 1)}, "needs a note"),
        ({"consent": "yes", "consent_date": "2999-01-01"}, "future"),
        ({"identifier": "a\0"}, "control"),
        ({"colour": "red"}, "details are"),
    ],
)
def test_bad_details_store_nothing(gallery, details, cause):
    with pytest.raises(InputError, match=cause):
        gallery.enroll("dev", lips.track(3), **details)
    assert "dev" not in gallery.people()


def test_a_gallery_can_require_consent(gallery):
    with pytest.raises(InputError, match="3 enrolled have no note"):
        gallery.configure(require_consent=True)
    assert {gallery.update(name, consent="form 7").consent_date for name in gallery.people()} == {str(date.today())}
    gallery.configure(require_consent=True)
    for change in (lambda: gallery.enroll("dev", lips.track(3)), lambda: gallery.update("ada", consent="")):
        with pytest.raises(InputError, match="requires a note"):
            change()
    assert gallery.enroll("ada", lips.track(0, take=2)).added == {"lips": 1}


def test_the_log_is_kept_only_so_long_and_its_numbers_go_on_rising(gallery, later):
    gallery.configure(audit_days=30)
    last = gallery.audit()[-1].id
    later(31)
    assert gallery.audit() == []
    gallery.tidy()
    gallery.configure(audit_days=None)
    gallery.remove("ben")
    assert [entry.id for entry in gallery.audit()] == [last + 1]


def test_a_disclosure_holds_all_about_one_person_and_nothing_of_others(gallery):
    gallery.update("ada", consent="form 7")
    gallery.record_decisions([("match", "ada", "door"), ("match", "ben", "door")])
    held = disclose(gallery, "ADA")
    assert (held["name"], held["consent"], len(held["samples"])) == ("ada", "form 7", 3)
    assert [each["action"] for each in held["history"]] == ["enroll", "update", "match"]
    assert all(sample["template"] for sample in held["samples"]) and '"ben"' not in json.dumps(held)


def test_the_commands(cli, enrolled, synthetic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scan = synthetic["dev", "enroll"][0]
    refused = cli("enroll", "ada", scan)
    assert refused.status == 2 and "enroll.ply" in refused.err
    assert cli("enroll", "ada", scan, "--force").status == 0
    listed = cli("samples", "ada", "--json").json
    assert [each["modality"] for each in listed] == ["face", "voice", "lips", "face"]
    assert cli("remove", "ada", "--sample", listed[-1]["id"]).status == 0
    assert cli("rename", "ada", "=Ada()").status == cli("person", "=ada()", "--identifier", "+4").status == 0
    assert cli("rename", "ben", "cleo", "--merge").status == 2
    assert cli("audit", "--person", "=Ada()", "--csv", "log.csv").status == 0
    rows = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8-sig").splitlines()))
    assert [row["action"] for row in rows] == ["enroll", "enroll", "remove_sample", "rename", "update"]
    assert (rows[0]["person"], rows[0]["identifier"]) == ("'=Ada()", "'+4")
    assert cli("disclose", "ben", "--out", "ben.json").status == 0
    assert json.loads((tmp_path / "ben.json").read_text())["name"] == "ben"
    assert cli("disclose", "ben", "--out", "people.db").status == 2


def test_a_manifest_carries_details_and_a_rerun_updates_them(cli, synthetic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for expires in ("2098-01-31", "2099-01-31"):
        rows = [f"{path};ada;1;enroll;A7;signed;{expires}" for path in synthetic["ada", "enroll"]]
        (tmp_path / "staff.csv").write_text("\n".join(["path;person;session;role;Identifier;Consent;Expires", *rows]))
        assert cli("enroll", "--from", "staff.csv").status == 0
        ada = cli("person", "ada", "--json").json
        assert (ada["identifier"], ada["consent"], ada["expires"]) == ("A7", "signed", expires)
