import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from visavox import media
from visavox.core import InputError


@pytest.fixture
def landmark_model(shared, monkeypatch):
    monkeypatch.setenv("VISAVOX_MODELS", str(shared / "data" / "models"))
    return shared / "data" / "models" / "face_landmarker.task"


@pytest.fixture(scope="session")
def seeds():
    """Small valid files of every format, by name."""
    return runpy.run_path(str(Path(__file__).parents[1] / "fuzz" / "seeds.py"))["seed_files"]()


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cause():
    """Why a source is refused."""

    def cause(source):
        with pytest.raises(InputError) as refusal:
            media.read(source)
        assert media.name_of(source) in str(refusal.value)
        return refusal.value.cause

    return cause


@pytest.fixture
def server():
    """A loopback server of `server.files`, which counts `server.connections`."""

    class Handler(BaseHTTPRequestHandler):
        def setup(self):
            listener.connections += 1
            super().setup()

        def do_GET(self):
            content = listener.files.get(self.path, b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.files, listener.connections, listener.url = {}, 0, f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        yield listener
        listener.shutdown()
