import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared")).resolve()

# No test may reach for the network, or for the developer's own gallery.
os.environ["VISAVOX_MODELS"] = str(SHARED / "data" / "models")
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
