import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from distributed import Client

from visavox import Gallery, InputError
from visavox.datasets.workers import Workers
from visavox.engine.recogniser import Recogniser
from visavox.gallery.batch import enroll_many
from visavox.lips.matcher import LipMatcher

NAMES = ["ada", "ben", "cleo", "dev"]


@pytest.fixture
def people(synthetic):
    return {name: synthetic[name, "enroll"] for name in NAMES}


def vectors(gallery):
    return [[each.vector.tolist() for each in gallery.templates(name)] for name in gallery.people()]


def test_bad_files_are_listed_and_the_rest_enrolled(people, tmp_path):
    (tmp_path / "broken.ply").write_text("ply\nnonsense")
    people["ben"] = [tmp_path / "broken.ply", *people["ben"]]
    people["ghost"] = [tmp_path / "missing.wav"]
    with Gallery(tmp_path / "people.db") as gallery:
        report = enroll_many(gallery, people)
        assert gallery.people() == report.enrolled == NAMES
    assert report.failed == ["ghost"]
    assert [line.split(":")[0] for line in report.bad_files] == [
        str(tmp_path / n) for n in ("broken.ply", "missing.wav")
    ]


def test_a_bad_name_is_listed_and_the_rest_enrolled(people, tmp_path):
    with Gallery(tmp_path / "people.db") as gallery:
        report = enroll_many(gallery, {"a\tb": people["ada"], "ben": people["ben"]})
        assert gallery.people() == ["ben"]
    assert (report.failed, report.warnings) == (["a\tb"], ["a\tb: a name cannot hold control characters"])


def test_an_interrupted_batch_resumes_without_redoing_work(people, tmp_path, monkeypatch):
    def interrupt(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    extracted, extract = [], LipMatcher.extract
    with Gallery(tmp_path / "people.db") as gallery:
        with pytest.raises(KeyboardInterrupt):
            enroll_many(gallery, people, progress=interrupt)
        monkeypatch.setattr(LipMatcher, "extract", lambda self, track: extracted.append(track) or extract(self, track))
        report = enroll_many(gallery, people)
    assert (report.unchanged, report.enrolled) == (NAMES[:2], NAMES[2:])
    assert len(extracted) == 2


def test_one_worker_and_four_give_the_same_templates(people):
    paths, recogniser = [path for files in people.values() for path in files], Recogniser(pretrained=False)
    results = []
    for count in (1, 4):
        with Workers(count=count) as workers:
            extractions = workers.map(Recogniser.extract, paths, recogniser)
            results.append([each.vector.tolist() for found in extractions for each in found.templates.values()])
    assert results[0] == results[1]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and its two worker processes."""
    with ExitStack() as running:

        def start(*arguments):
            options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *options, "--scheduler-file", tmp_path / "dask.json"]
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(scheduler_file=tmp_path / "dask.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((tmp_path / "dask.json").read_text())["address"], workers


def test_a_cluster_that_loses_a_worker_gives_the_local_templates(people, cluster, tmp_path):
    address, workers = cluster
    people = {f"{name}{copy}": files for copy in range(4) for name, files in people.items()}

    def kill_one(task, done, total):
        if done == 2:
            workers[0].kill()

    with Gallery(tmp_path / "local.db") as local, Gallery(tmp_path / "remote.db") as remote:
        assert enroll_many(remote, people, address, kill_one).enrolled == enroll_many(local, people).enrolled
        for far, near in zip(vectors(remote), vectors(local), strict=True):
            assert np.concatenate(far) == pytest.approx(np.concatenate(near), rel=1e-4, abs=1e-4)
    assert workers[0].wait() < 0


def test_an_address_with_no_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr("visavox.datasets.cluster._PATIENCE_S", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with (
            pytest.raises(InputError, match="no Dask scheduler"),
            Workers(f"tcp://127.0.0.1:{unused.getsockname()[1]}"),
        ):
            pass


@pytest.mark.parametrize("block", [2, 256])
def test_doubles_are_found_within_a_block_and_across_blocks(people, nowhere, monkeypatch, block):
    monkeypatch.setattr("visavox.gallery.batch._BLOCK_PEOPLE", block)
    people = {name: files[1:] for name, files in people.items()}
    people |= {"ADA": people["ben"], "late": people["ada"][1:], "twin": people["dev"]}
    with Gallery(nowhere) as gallery:
        report = enroll_many(gallery, people, details={"cleo": {"expires": "2001-01-01"}})
        assert gallery.people() == report.enrolled == ["ada", "ben", "dev", "late", "twin"]
    assert report.failed == ["cleo", "ADA"]  # each is undone alone
    assert [each for each in report.warnings if "also match" in each] == [
        "late: These captures also match ada.",
        "twin: These captures also match dev.",
    ]
