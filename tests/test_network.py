"""Nothing leaves the machine. System calls are watched, so native libraries count too."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest


@pytest.fixture
def watched(program, tmp_path, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.delenv("CI", raising=False)  # some libraries keep quiet only under CI
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    return [program("strace"), "--follow-forks", "--seccomp-bpf", "-e", calls, "-A", "-o", tmp_path / "calls.txt"]


def destinations(watched):
    return re.findall(r"sa_family=AF_INET6?, [^}]*", watched[-1].read_text())


def test_the_watch_sees_a_connection(watched):
    script = "import socket; own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())"
    subprocess.run([*watched, sys.executable, "-c", script], check=True)
    assert len(destinations(watched)) == 1


def test_enrolling_querying_and_serving_connect_to_nothing(watched, moonshine, serving, synthetic, shared, tmp_path):
    scan, _, track = synthetic["ada", "enroll"]
    gallery, files = tmp_path / "people.db", [scan, track, shared / "data/video/grid/s4/swbb9p.webm"]
    for command in (["enroll", "ada"], ["identify", "--phrase", "set white by b nine please"]):
        subprocess.run([*watched, sys.executable, "-m", "visavox", *command, *files, "--gallery", gallery], check=True)
    with serving(gallery, before=watched) as service:
        answer = httpx.post(
            f"{service.url}/v1/identify",
            files=[("files", path.read_bytes()) for path in files],
            headers={"Authorization": f"Bearer {service.token}"},
            timeout=120,
        )
        tracer = service.process.pid
        os.kill(int(Path(f"/proc/{tracer}/task/{tracer}/children").read_text()), signal.SIGTERM)
        service.process.wait(60)
    assert (answer.json()["person"], answer.json()["set_aside"]) == ("ada", [])
    assert destinations(watched) == []
