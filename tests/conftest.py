import atexit
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from visavox.core import model_files
from visavox.voice import files as voice_files

SHARED = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared")).resolve()


def folder_of(paths):
    folder = tempfile.mkdtemp(prefix="visavox-models-")
    atexit.register(shutil.rmtree, folder)
    for name, path in {path.name: path for path in paths}.items():
        Path(folder, name).symlink_to(path.resolve())
    return folder


def all_models_folder():
    """Parallel workers inherit the first process's, as the variables below hide the user's cache from them."""
    if "VISAVOX_TEST_MODELS" not in os.environ:
        cached = filter(None, (file.at_hand() for file in voice_files.MOONSHINE))
        os.environ["VISAVOX_TEST_MODELS"] = folder_of([*cached, *SHARED.glob("data/models/*")])
    return Path(os.environ["VISAVOX_TEST_MODELS"])


# A gallery carries its models, so tests get the small built-in voice model unless they ask for `pretrained`.
ALL_MODELS = all_models_folder()
USUAL_MODELS = folder_of(path for path in ALL_MODELS.iterdir() if path.name not in {f.name for f in voice_files.FILES})

# No test may reach for the network, or for the developer's own gallery or cache.
os.environ["VISAVOX_MODELS"] = USUAL_MODELS
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parent.parent / ".pytest_cache" / "home")
os.environ["HF_HUB_OFFLINE"] = "1"
for variable in ("VISAVOX_GALLERY", "VISAVOX_TOKEN", "VISAVOX_KIOSK_TOKEN"):
    os.environ.pop(variable, None)


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("VISAVOX_FAIL_ON_SKIP"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and simulators."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"needs the outside data in {SHARED}; set VISAVOX_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def all_models(shared):
    """A folder for `VISAVOX_MODELS` that holds the pretrained voice models too."""
    return ALL_MODELS


@pytest.fixture
def pretrained(all_models, monkeypatch):
    """Within this test and its subprocesses, new galleries take the pretrained voice model, as users' do."""
    monkeypatch.setenv("VISAVOX_MODELS", str(all_models))


@pytest.fixture
def moonshine(pretrained):
    """As `pretrained`, and phrases can be checked."""
    if not all(file.at_hand() for file in voice_files.MOONSHINE):
        pytest.skip("needs the Moonshine speech recogniser; run `visavox models --fetch`")


@pytest.fixture(scope="session")
def clips():
    """The benchmarks' ways of making videos."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "clips.py")))


@pytest.fixture(scope="session")
def program():
    """Finds a system program that a test drives."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    """The demo people's [scan, recording, lip track] by (name, "enroll" or "visit")."""
    from visavox.demo.story import write_people

    return write_people(tmp_path_factory.mktemp("synthetic"))


@pytest.fixture(scope="session")
def enrolled_once(synthetic, tmp_path_factory):
    from visavox import Gallery

    path = tmp_path_factory.mktemp("enrolled") / "people.db"
    with Gallery(path) as gallery:
        for name in ("ada", "ben", "cleo"):
            gallery.enroll(name, synthetic[name, "enroll"])
    return path


@pytest.fixture
def enrolled(enrolled_once, tmp_path):
    """The path of a fresh gallery of ada, ben and cleo."""
    return Path(shutil.copy(enrolled_once, tmp_path / "people.db"))


@pytest.fixture(scope="session")
def postgres():
    """A throw-away server."""
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    cluster = runpy.run_path(str(Path(__file__).parent / "store" / "cluster.py"))
    if not cluster["programs"]():
        pytest.skip("needs PostgreSQL's server programs: apt install postgresql")
    with cluster["Cluster"]("fsync=off") as started:  # a killed server loses nothing that it wrote
        yield started


@pytest.fixture
def database(postgres):
    """The address of an empty database."""
    yield (address := postgres.new_database())
    postgres.drop(address)


@pytest.fixture(scope="session")
def on_postgres_once(postgres, enrolled_once):
    from visavox import Gallery

    with Gallery(enrolled_once) as gallery:
        gallery.backup(address := postgres.new_database())
    return address


@pytest.fixture
def on_postgres(postgres, on_postgres_once):
    """The address of a fresh gallery of ada, ben and cleo."""
    yield (address := postgres.new_database(like=on_postgres_once))
    postgres.drop(address)


@pytest.fixture(params=["enrolled", "on_postgres"], ids=["sqlite", "postgres"])
def stored(request):
    """A fresh gallery of ada, ben and cleo, in each store."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def nowhere(request, tmp_path):
    """A place for a new gallery, in each store."""
    return tmp_path / "new.db" if request.param == "sqlite" else request.getfixturevalue("database")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""
    from visavox.cli import run

    def ran(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capsys.readouterr())

    return ran


@dataclass
class Service:
    url: str
    token: str
    kiosk_token: str
    process: subprocess.Popen


@pytest.fixture(scope="session")
def serving():
    """Runs `visavox serve` on a free loopback port."""

    @contextmanager
    def started(gallery, *options, before=(), **variables):
        command = [*before, sys.executable, "-m", "visavox", "serve", "--port", "0", "--gallery", gallery, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as process:
            try:
                links = [re.search(r"(http://[^/]+)/(?:#token=(\S+))?", process.stdout.readline()) for _ in range(2)]
                yield Service(links[0][1], links[0][2], links[1][2], process)
            finally:
                process.terminate()

    return started


class Host(BaseHTTPRequestHandler):
    """Serves `server.files`, by the last part of the path. A file's content may be a function that answers instead."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        content = self.server.files.get(self.path.rpartition("/")[2])
        if callable(content):
            return content(self)
        self.begin(len(content or b""), 200 if content else 404)
        return self.wfile.write(content or b"")

    def begin(self, length, status=200):
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local server in the place of Hugging Face, and a machine with no models."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.files, server.asked, server.closing = {}, [], threading.Event()
        server.url, server.cache = f"http://127.0.0.1:{server.server_port}", tmp_path / "cache" / "visavox"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(server.cache.parent))
        monkeypatch.setenv("VISAVOX_MODELS", str(tmp_path))
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setattr(model_files, "cache_folder", lambda: server.cache)
        monkeypatch.setattr(model_files, "_failures", {})
        monkeypatch.setattr(model_files, "_kept_until_exit", {})
        yield server
        server.closing.set()
        server.shutdown()
