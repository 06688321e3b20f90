"""A throw-away PostgreSQL on a free loopback port, for the tests and the benchmarks."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psycopg

PASSWORD = "open-sesame-71"


def programs():
    """The folder of PostgreSQL's server programs, or None. Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    return Path(found[-1]).resolve().parent if found else None


class Cluster:
    def __init__(self, *settings):
        self._settings, self._numbers = settings, itertools.count()
        self._folder = Path(tempfile.mkdtemp(prefix="visavox-postgres-"))
        self._as_owner = {"cwd": self._folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self._folder, "nobody")
            self._as_owner["user"] = "nobody"
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]

    def __enter__(self):
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        access = "--username=visavox", "--pwfile=password", "--auth=scram-sha-256"
        options = "--pgdata=data", *access, "--encoding=UTF8", "--no-locale", "--no-sync"
        subprocess.run([programs() / "initdb", *options], check=True, **self._as_owner)
        self.start()
        return self

    def __exit__(self, *exception):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        shutil.rmtree(self._folder)

    def start(self):
        settings = f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", *self._settings
        command, self._process = [programs() / "postgres", "-D", "data", *(f"--{each}" for each in settings)], None
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            if self._process is None or self._process.poll() is not None:  # it waits for a killed one's children
                self._process = subprocess.Popen(command, **self._as_owner)
            with suppress(psycopg.OperationalError):
                return self.run("SELECT 1")
            time.sleep(0.05)
        raise TimeoutError("PostgreSQL did not start")

    def kill(self):
        """The server and each of its children, with no chance to tidy up."""
        self._process.send_signal(signal.SIGSTOP)
        for child in self.processes():
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def processes(self):
        """The server's children, of which each connection has one."""
        return [*map(int, subprocess.run(["pgrep", "-P", str(self._process.pid)], capture_output=True).stdout.split())]

    def address(self, database):
        return f"postgresql://visavox:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def run(self, statement, address=None):
        with psycopg.connect(address or self.address("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options="", like=None):
        """Its address. It is empty, or a copy of the database at another address."""
        name, template = f"gallery{next(self._numbers)}", like.rpartition("/")[2] if like else "template0"
        self.run(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
        return self.address(name)

    def drop(self, address):
        self.run(f"DROP DATABASE {address.rpartition('/')[2]} WITH (FORCE)")
