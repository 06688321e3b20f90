"""What only PostgreSQL has: an address, a password and a connection."""

import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from visavox import Gallery, GalleryError, InputError
from visavox.core import ReadOnlyGalleryError

SECRET = "sesame"


def test_both_stores_decide_alike(enrolled, on_postgres, synthetic):
    with Gallery(enrolled) as file, Gallery(on_postgres) as database:
        for name in ("ada", "ben", "stranger"):
            captures = file.extract(synthetic[name, "visit"])
            assert database.identify(captures) == file.identify(captures)
            assert database.verify("ada", captures) == file.verify("ada", captures)


def test_every_command_takes_an_address_and_never_shows_its_password(cli, database, synthetic, tmp_path):
    track, visit = synthetic["ada", "enroll"][2], synthetic["ada", "visit"][2]
    for *command, status in [
        ("people", 0),
        ("check", track, 0),
        ("identify", visit, 2),
        ("init", "--builtin", 0),
        ("enroll", "Łukasz 100%?", track, 0),
        ("rename", "łukasz 100%?", "ada", 0),
        ("verify", "ada", visit, 0),
        ("identify", visit, 0),
        ("check", track, 0),
        ("person", "ada", "--consent", "signed", "--expires", "2999-01-01", 0),
        *((name, "ada", 0) for name in ("samples", "disclose")),
        *((name, 0) for name in ("people", "audit", "settings")),
        ("upgrade", "--builtin", 0),
        ("calibrate", "--reset", 0),
        ("export", "ada", "--out", tmp_path / "ada.db", 0),
        ("backup", tmp_path / "all.db", 0),
        ("backup", database, 2),
        ("remove", "ada", 0),
        ("import", tmp_path / "ada.db", 0),
        ("import", database, 2),
        ("people", database, 2),
        ("identify", database, 2),
    ]:
        ran = cli(*command, "--gallery", database)
        assert (command, ran.status, SECRET in ran.out + ran.err) == (command, status, False)
    assert cli("people", "--gallery", database, "--json").json == ["ada"]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://visavox:wrong-sesame@{host}/postgres",
        "postgres://visavox@{host}/postgres?password=wrong-sesame",
        "postgresql://visavox@{host}/postgres?sslmode=disable&password=a@sesame",
        "postgresql://visavox@{host}/postgres?password=a&sesame",
        "postgresql://visavox:open-sesame-71@{host}/missing",
        "postgresql://visavox:a@sesame@{host}/postgres",
        "postgresql://visavox:sesame/a@{host}/postgres",
        "postgresql://visavox:sesame?a@{host}/postgres",
        "postgresql://visavox:sesame%zz@{host}/postgres",
        "postgress://visavox:sesame@{host}/postgres",
        "postgresql+psycopg://visavox:sesame@{host}/postgres",
        "dbname=postgres password=sesame",
    ],
)
@pytest.mark.parametrize("kind", [str, Path])
def test_a_bad_address_is_refused_without_its_password(address, kind, postgres, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    location = kind(address.format(host=f"127.0.0.1:{postgres.port}"))
    with pytest.raises(GalleryError) as refusal:
        Gallery(location)
    assert SECRET not in "".join([repr(refusal.value), *traceback.format_exception(refusal.value)])
    assert not list(tmp_path.iterdir())


def test_other_tables_are_left_alone_and_a_newer_format_is_refused(postgres, database):
    postgres.run("CREATE TABLE public.people AS SELECT 'theirs' AS name", database)
    with Gallery(database) as gallery:
        assert gallery.people() == []
    assert postgres.run("SELECT * FROM public.people", database) == [("theirs",)]
    postgres.run("UPDATE visavox.format SET version = 99", database)
    with pytest.raises(GalleryError, match=r"format 99.*upgrade"):
        Gallery(database)


def test_an_encoding_that_cannot_hold_every_name_is_refused(postgres):
    with pytest.raises(GalleryError, match="LATIN1"):
        Gallery(postgres.new_database("ENCODING 'LATIN1'"))


def test_a_standby_answers_and_refuses_changes(on_postgres, synthetic):
    with Gallery(f"{on_postgres}?options=-c%20default_transaction_read_only%3Don") as gallery:
        assert gallery.identify(synthetic["ada", "visit"][2]).person == "ada"
        with pytest.raises(ReadOnlyGalleryError):
            gallery.remove("ada")


def test_a_lost_connection_is_an_error_that_heals(postgres, on_postgres, synthetic):
    with Gallery(on_postgres) as gallery, Gallery(on_postgres) as idle:
        probe = gallery.extract(synthetic["ada", "visit"][2])
        with pytest.raises(GalleryError, match="cannot be reached"), gallery.writing():
            gallery.remove("ada")
            postgres.kill()
        try:
            with pytest.raises(GalleryError, match="cannot be reached") as refusal:
                gallery.identify(probe)
        finally:
            postgres.start()
        assert SECRET not in str(refusal.value)
        assert gallery.identify(probe).person == idle.identify(probe).person == "ada"


def test_a_reader_sees_one_moment_while_others_commit(on_postgres, synthetic):
    with Gallery(on_postgres) as gallery, ThreadPoolExecutor(1) as elsewhere:
        probe = gallery.extract(synthetic["ada", "visit"])
        with gallery.database.reading():
            before = gallery.identify(probe)
            elsewhere.submit(gallery.remove, "ada").result()
            assert elsewhere.submit(gallery.identify, probe).result().person is None
            assert gallery.identify(probe) == before
        assert gallery.identify(probe).person is None


def test_a_writer_waits_its_turn_so_that_events_appear_in_order(on_postgres):
    with Gallery(on_postgres) as first, Gallery(on_postgres) as second:
        later = threading.Thread(target=second.remove, args=["ben"])
        with first.writing():
            first.remove("ada")
            later.start()
            later.join(0.3)
            assert later.is_alive() and second.people() == ["ada", "ben", "cleo"]
        later.join()
        assert first.people() == ["cleo"]


def test_text_that_postgresql_cannot_hold_is_bad_input(on_postgres):
    with Gallery(on_postgres) as gallery:
        with pytest.raises(InputError) as refusal:
            gallery.audit(key="a\0b")
        assert not isinstance(refusal.value, GalleryError) and gallery.people()
