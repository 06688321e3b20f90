import os
import re
import resource
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from visavox import Gallery, GalleryError, InputError, Modality
from visavox.store import Database, Packed

VISAVOX = [sys.executable, "-m", "visavox"]


def test_a_new_gallery_is_one_file_for_its_owner_alone(tmp_path):
    (tmp_path / "made empty?.db").touch(0o644)
    for name in ("new.db", "made empty?.db"):
        Gallery(tmp_path / name).close()
    assert {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == dict.fromkeys(
        ["new.db", "made empty?.db"], 0o600
    )


def test_a_hundred_kills_lose_nothing_confirmed_and_leave_nothing_half_stored(enrolled, synthetic):
    command = [sys.executable, Path(__file__).with_name("killing.py"), enrolled, "100", *synthetic["dev", "enroll"]]
    kills_inside_a_write = int(subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}))
    assert kills_inside_a_write > 0


def test_a_full_disk_keeps_the_gallery_as_it_was(enrolled, synthetic):
    before = enrolled.read_bytes()
    full = subprocess.run(
        [*VISAVOX, "enroll", "dev", *synthetic["dev", "enroll"], "--gallery", enrolled],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 4096,) * 2),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 2
    assert "full; nothing was changed" in full.stderr
    with Gallery(enrolled) as gallery:
        assert gallery.people() == ["ada", "ben", "cleo"]
    assert enrolled.read_bytes() == before


def test_a_read_only_gallery_answers_and_refuses_changes(enrolled, synthetic, program):
    enrolled.chmod(0o400)
    bound_by_permissions = [program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        command = [*bound_by_permissions, *VISAVOX, *arguments, "--gallery", enrolled]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("identify", *synthetic["ada", "visit"]).returncode == 0
    refused = run("remove", "ada")
    assert (refused.returncode, "read-only" in refused.stderr) == (2, True)


def test_other_files_are_not_taken_for_galleries_nor_touched(tmp_path):
    (tmp_path / "notes.txt").write_text("dear diary" * 50)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE people (name)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(GalleryError, match=f"{path.name}: not a Visavox gallery"):
            Gallery(path)
        assert path.read_bytes() == before
    for path in (tmp_path, tmp_path / "no folder" / "people.db"):
        with pytest.raises(GalleryError):
            Gallery(path)


def test_a_newer_format_names_the_remedy(enrolled):
    with closing(sqlite3.connect(enrolled)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(GalleryError, match=r"format 99.*upgrade"):
        Gallery(enrolled)


def test_a_cut_file_is_called_damaged(enrolled):
    os.truncate(enrolled, enrolled.stat().st_size - 20_000)
    with pytest.raises(GalleryError, match="damaged"), Gallery(enrolled) as gallery:
        gallery.people()


def test_a_changed_bit_in_a_name_or_template_never_changes_an_answer_silently(enrolled, synthetic):
    with Gallery(enrolled) as gallery:
        probe = gallery.extract(synthetic["ada", "visit"])
        sound = gallery.identify(probe)
    content, noticed = enrolled.read_bytes(), 0
    people_start = len(content) - 70_000
    places = [*np.random.default_rng(1).integers(people_start, len(content), 60), content.rindex(b"\0ada") + 2]
    for place in places:
        with enrolled.open("r+b") as file:
            file.seek(place)
            file.write(bytes([content[place] ^ 4]))
        try:
            with Gallery(enrolled) as gallery:
                assert gallery.identify(probe) == sound
        except InputError as error:
            noticed += "damaged" in error.cause
        enrolled.write_bytes(content)
    assert noticed > 10


def test_removal_leaves_no_trace(enrolled, synthetic, tmp_path):
    with Gallery(enrolled) as gallery:
        gallery.enroll("Devorah Quill", synthetic["dev", "enroll"])
        gallery.record_decisions([("match", "Devorah Quill", None)])
        templates = [each for modality in Modality for each in gallery.templates("Devorah Quill", modality)]
        traces = [b"Devorah", *(each.vector.tobytes()[16:48] for each in templates)]
        assert all(trace in enrolled.read_bytes() for trace in traces)
        gallery.remove("Devorah Quill")
        assert [entry.person for entry in gallery.audit() if entry.action != "enroll"] == [None, None]
        assert list(tmp_path.iterdir()) == [enrolled]
        assert not any(trace in enrolled.read_bytes() for trace in traces)


def test_removal_leaves_no_stale_copies_as_pages_are_rebalanced(enrolled):
    rng = np.random.default_rng(1)
    with closing(Database(enrolled)) as database:
        with database.writing() as transaction:
            (family,) = transaction.samples.families([Modality.FACE])
            ids = [transaction.people.add(f"{rng.random()}<no.{index}>") for index in range(4000)]
            for index, person_id in enumerate(ids):
                template = Packed(1.0, "scan", f"<no.{index}>".encode() * int(rng.integers(1, 200)))
                transaction.samples.set_pooled(person_id, Modality.FACE, {family: template})
        removed = rng.permutation(4000)[:3000]
        with database.writing() as transaction:
            for index in removed:
                transaction.people.remove(ids[index])
    left = {int(number) for number in re.findall(rb"<no\.(\d+)>", enrolled.read_bytes())}
    assert left == set(range(4000)) - set(removed)


def test_two_processes_create_and_write_one_gallery(nowhere, synthetic):
    script = """
import sys, visavox
with visavox.Gallery(sys.argv[1]) as gallery:
    extractions = gallery.extract(sys.argv[3])
    for index in range(30):
        gallery.enroll(f"{sys.argv[2]}{index}", extractions)
"""
    path, track = nowhere, synthetic["ada", "enroll"][2]
    writers = [subprocess.Popen([sys.executable, "-c", script, path, prefix, track]) for prefix in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    with Gallery(path) as gallery:
        assert len(gallery.people()) == 60


def test_queries_and_backups_during_writes_see_some_serial_order(stored, synthetic, tmp_path):
    stop = threading.Event()
    with Gallery(stored) as gallery, Gallery(stored) as other, ThreadPoolExecutor(4) as threads:
        dev, probe = gallery.extract(synthetic["dev", "enroll"]), gallery.extract(synthetic["dev", "visit"])
        absent = gallery.identify(probe)
        gallery.enroll("dev", dev)
        present = gallery.identify(probe)

        def churn():
            while not stop.is_set():
                other.remove("dev")
                other.enroll("dev", dev)

        churning = threads.submit(churn)
        try:
            answers = list(threads.map(lambda _: gallery.identify(probe), range(150)))
            gallery.backup(tmp_path / "backup.db")
        finally:
            stop.set()
        churning.result()
    with Gallery(tmp_path / "backup.db") as backup:
        answers.append(backup.identify(probe))
    assert all(answer in (absent, present) for answer in answers)
    assert (tmp_path / "backup.db").stat().st_mode & 0o777 == 0o600
