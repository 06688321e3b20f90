from contextlib import closing

import pytest

from visavox import Gallery, InputError, import_people
from visavox.demo import lips
from visavox.gallery.transfer import restore_people
from visavox.store import Database, copying, schema


def contents(location):
    with closing(Database(location)) as database, database.reading() as transaction:
        tables = {each: copying._rows(transaction, each, "TRUE")[2] for each in schema.TABLES if each != "changes"}
    return {table: sorted(rows, key=lambda row: repr(row[:4])) for table, rows in tables.items()}


@pytest.fixture
def used(enrolled):
    with Gallery(enrolled) as gallery:
        gallery.configure(verify_rate=0.0001)
        gallery.set_calibrations({"lips": gallery.recogniser.calibrations["lips"]})
        gallery.update("ada", identifier="Å-1", consent="signed", expires="2999-01-01")
        gallery.enroll("Devorah Quill", lips.track(9))
        gallery.record_decisions([("match", "ben", "door"), ("no_match", None, "door")])
        with gallery.writing() as transaction:
            transaction.access.add_key("door", "kiosk", "digest")
        gallery.remove("Devorah Quill")
    return enrolled


def test_a_whole_gallery_goes_to_postgresql_and_back(used, database, tmp_path):
    assert restore_people(used, database) == ["ada", "ben", "cleo"]
    with Gallery(database) as gallery:
        gallery.backup(back := tmp_path / "back.db")
    assert contents(used) == contents(database) == contents(back)
    assert b"Devorah" not in back.read_bytes() and back.stat().st_mode & 0o777 == 0o600
    numbers = []
    for location in (used, database, back):
        with Gallery(location) as gallery:
            gallery.enroll("eve", lips.track(10))
            assert [entry.person for entry in gallery.audit()].count("eve") == 1
            numbers.append((gallery.audit()[-1].id, gallery.person("eve").samples[0].id))
    assert len(set(numbers)) == 1


def test_an_unused_gallery_that_is_open_takes_the_whole(used, nowhere, synthetic):
    with Gallery(nowhere) as gallery:
        assert gallery.identify(synthetic["ada", "visit"][2]).person is None
        import_people(gallery, used)
        assert gallery.identify(synthetic["ada", "visit"][2]).person == "ada"
    assert contents(nowhere) == contents(used)


def test_what_was_chosen_for_an_unused_gallery_stays(used, tmp_path):
    with Gallery(tmp_path / "new.db") as gallery:
        gallery.configure(require_consent=True, identify_rate=0.002)
        with pytest.raises(InputError, match="no note of consent"):
            import_people(gallery, used)
        gallery.configure(require_consent=False)
        import_people(gallery, used)
        assert (gallery.settings.identify_rate, gallery.settings.verify_rate) == (0.002, 0.0001)


def test_writes_go_on_during_a_backup_which_holds_them_all(stored, tmp_path, monkeypatch):
    with Gallery(stored) as gallery, Gallery(stored) as other:
        other.enroll("Devorah Quill", lips.track(9))
        changes = [
            lambda: other.update("ada", identifier="A-1"),
            lambda: other.record_decisions([("match", "ben", "door")]),
            lambda: other.enroll("eve", lips.track(10)),
            lambda: other.remove("Devorah Quill"),
            lambda: other.rename("ben", "ada", merge=True, force=True),
            lambda: other.configure(verify_rate=0.0001),
            lambda: other.remove("ada", other.person("ada").samples[0].id),
        ]
        insert = copying._insert

        def insert_and_change(*arguments):
            insert(*arguments)
            if changes:
                changes.pop(0)()

        monkeypatch.setattr(copying, "_insert", insert_and_change)
        monkeypatch.setattr(copying, "_PEOPLE_AT_ONCE", 1)
        gallery.backup(tmp_path / "backup.db")
    assert not changes and contents(tmp_path / "backup.db") == contents(stored)
    assert b"Devorah" not in (tmp_path / "backup.db").read_bytes()
