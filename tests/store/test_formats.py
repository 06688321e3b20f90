import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from visavox import Gallery, GalleryError, Modality, Model, import_people
from visavox.core import load_matcher
from visavox.demo import lips
from visavox.gallery.access import key_of
from visavox.store import Packed
from visavox.store.schema import FORMAT_VERSION

FIXTURES = Path(__file__).parent.parent / "fixtures"
RELEASED = sorted(FIXTURES.glob("format-*"))
PROBE = sorted(RELEASED[0].glob("visit.*"))
TEMPLATES = "SELECT person_id, modality, quality, condition, vector{} FROM {} ORDER BY 1, 2, 5"


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(RELEASED[0] / "gallery.db", tmp_path))


def rows(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def contents(path):
    queries = TEMPLATES.format(", detail, chosen", "samples"), TEMPLATES.format("", "pooled")
    others = "SELECT id, name FROM people ORDER BY 1", "SELECT time, action, person_id FROM events ORDER BY id"
    return [rows(path, query) for query in (*queries, *others)]


def test_a_format_1_gallery_opens_whole_and_gives_its_old_ratios_whatever_ships_now(old, monkeypatch):
    then, before = json.loads((RELEASED[0] / "decision.json").read_text()), contents(old)
    monkeypatch.delattr(Model, "shipped")
    with Gallery(old) as gallery:
        assert contents(old) == before and rows(old, "PRAGMA user_version") == [(FORMAT_VERSION,)]
        assert rows(old, "SELECT count(local_calibration) FROM models") == [(3,)]
        assert (gallery.people(), gallery.settings.identify_rate) == (["Cléo", "ada", "ben"], 0.005)
        assert gallery.person("cléo").samples[0].time == gallery.audit()[-1].time
        now = gallery.identify(PROBE)
        assert now.person == then["person"]
        for candidate, was in zip(now.candidates, then["candidates"], strict=True):
            assert candidate.person == was["person"]
            assert candidate.evidence == pytest.approx(was["evidence"], abs=0.1)  # processors round differently
        assert gallery.enroll("ada", PROBE).added == {"face": 1, "voice": 1, "lips": 1}
        gallery.remove("ben")


def test_a_format_2_gallery_opens_whole_whatever_ships_now(tmp_path, monkeypatch):
    fixture = FIXTURES / "format-2"
    then = json.loads((fixture / "decision.json").read_text())
    monkeypatch.delattr(Model, "shipped")
    with Gallery(shutil.copy(fixture / "gallery.db", tmp_path)) as gallery:
        ada, last = gallery.person("ada"), gallery.audit()[-1]
        assert (gallery.people(), gallery.settings.identify_rate) == (["Cléo", "ada", "ben"], 0.005)
        assert (ada.identifier, ada.consent, len(ada.samples)) == ("E-1", "Signed form 7", 3)
        assert (last.outcome, last.person, last.key) == ("match", "ada", "door")
        assert key_of(gallery.database, (fixture / "key.txt").read_text()).role == "attended"
        now = gallery.identify(sorted(fixture.glob("visit.*")))
    assert now.person == then["person"]
    for candidate, was in zip(now.candidates, then["candidates"], strict=True):
        assert candidate.evidence == pytest.approx(was["evidence"], abs=0.1)


def test_a_stored_voice_calibration_gets_its_corrected_telephone_margins(old):
    with Gallery(old) as gallery:
        stored, used = (
            gallery.recogniser.models["voice"].calibration["curves"],
            gallery.recogniser.calibrations["voice"],
        )
    raised = {condition for condition, curve in used.curves.items() if curve.margin > stored[condition]["margin"]}
    assert raised == {"narrowband+wideband", "narrowband+noisy"}


def test_a_removed_persons_number_is_not_used_again_after_migration(old):
    with closing(sqlite3.connect(old)) as connection, connection:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("DELETE FROM people WHERE name = 'Cléo'")
    with Gallery(old) as gallery:
        gallery.enroll("dev", lips.track(9))
        assert [entry.person for entry in gallery.audit()] == ["ada", "ben", None, "dev"]


def test_lip_tracks_of_several_sensors_are_parted(old):
    ((file,),) = rows(old, "SELECT file FROM models WHERE modality = 'lips'")
    track = Packed.of(load_matcher(Model.from_bytes(file, old)).extract(replace(lips.track(0, 3), source="video")))
    with Gallery(shutil.copy(old, old.with_name("plain.db"))) as plain:
        expected = plain.verify("ada", PROBE)
    with closing(sqlite3.connect(old)) as connection, connection:
        columns = "person_id, modality, checksum, quality, condition, vector, detail"
        connection.execute(
            f"INSERT INTO samples ({columns}) VALUES (1, 'lips', ?, ?, ?, ?, ?)", (track.checksum(), *track)
        )
        connection.execute("UPDATE pooled SET condition = 'simulated&video' WHERE person_id = 1 AND modality = 'lips'")
    with Gallery(old) as gallery:
        assert gallery.verify("ada", PROBE) == expected


def test_killed_at_any_step_of_a_migration_a_gallery_is_wholly_old_or_wholly_new(old):
    script = """
import itertools, os, shutil, signal, sqlite3, sys
from visavox.store import Database, sqlite
connect = sqlite._connect
for turn in itertools.count(1):
    path, steps = shutil.copy(sys.argv[1], f"{sys.argv[1]}.{turn}"), itertools.count()
    def fatal(uri):
        connection = connect(uri)
        connection.set_trace_callback(lambda _: next(steps) == 7 * turn and os.kill(os.getpid(), signal.SIGKILL))
        return connection
    if not os.fork():
        sqlite._connect = fatal
        Database(path)
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""
    subprocess.run([sys.executable, "-c", script, old], check=True)
    killed, before, versions = list(old.parent.glob("gallery.db.*[0-9]")), contents(old), set()
    assert len(list(old.parent.glob("*-journal"))) > 3
    for path in killed:
        assert contents(path) == before
        versions.add((*rows(path, "PRAGMA user_version")[0], len(rows(path, "SELECT * FROM sqlite_master"))))
    assert sorted(version for version, _ in versions) == [1, FORMAT_VERSION]


def test_a_read_only_old_gallery_answers_and_stays_as_it_is(old, program):
    old.chmod(0o400)
    before = old.read_bytes()
    bound_by_permissions = [program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        command = [*bound_by_permissions, sys.executable, "-m", "visavox", *arguments, "--gallery", old]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("verify", "ada", *PROBE).returncode == 0
    assert "read-only" in run("remove", "ada").stderr
    assert old.read_bytes() == before


def test_importing_leaves_an_old_gallery_as_it_is(old, enrolled):
    before = old.read_bytes()
    with Gallery(enrolled) as gallery:
        gallery.rename("cleo", "Cleo the second")
        assert import_people(gallery, old, ["Cléo"]) == ["Cléo"]
        assert len(gallery.describe()["modalities"]["voice"]["older_models"]) == 1
    assert old.read_bytes() == before


def test_an_upgrade_changes_no_score_and_drops_the_old_model_once_nobody_needs_it(old, synthetic):
    with Gallery(old) as gallery:
        before, former = gallery.identify(PROBE), gallery.recogniser.models[Modality.VOICE]
        upgrade = gallery.upgrade(builtin=True)
        assert list(upgrade.added) == ["voice"] and list(upgrade.enroll_again) == gallery.people()
        assert gallery.identify(PROBE) == before
        for name in ("ada", "ben"):
            gallery.enroll(name, synthetic[name, "enroll"][1], force=True)
        assert gallery.upgrade(builtin=True).enroll_again == {"Cléo": ["voice"]}
        assert {each.person for each in gallery.identify(PROBE[2]).candidates} == {"ada", "ben", "Cléo"}
        voices = [each for each in gallery.person("ada").samples if each.modality == "voice"]
        assert [(each.model, each.counts) for each in voices] == [(former.id, False), (upgrade.added["voice"], True)]
        gallery.remove("Cléo")
        assert gallery.describe()["modalities"]["voice"]["older_models"] == []
        assert gallery.sample_counts()["ada"]["voice"] == 1
    with pytest.raises(GalleryError, match="create a new gallery"):
        Gallery(old, models=[former])
