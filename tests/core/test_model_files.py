import hashlib
import logging
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from visavox.core import Modality, ModelUnavailableError
from visavox.core.model_files import PinnedFile, downloads, hub_url

CONTENT = bytes(range(256)) * 1000
FILE = PinnedFile("the model", "m.onnx", hub_url("owner/name", "abc", "m.onnx"), hashlib.sha256(CONTENT).hexdigest())
OTHER = replace(FILE, name="other.onnx", url=hub_url("owner/name", "abc", "other.onnx"))


def test_a_file_is_downloaded_once_and_announced_without_the_users_token(hub, caplog, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "secret")
    hub.files["m.onnx"] = CONTENT
    with caplog.at_level(logging.INFO, "visavox"):
        assert FILE.read() == FILE.read() == CONTENT
    assert hub.asked == [("/owner/name/resolve/abc/m.onnx", None)]
    assert "Downloading the model (0.3 MB)" in caplog.text
    assert list(hub.cache.iterdir()) == [hub.cache / "m.onnx"]


def test_the_models_folder_comes_first_and_another_version_there_is_named(hub, tmp_path):
    (tmp_path / "m.onnx").write_bytes(b"other")
    assert FILE.find() == tmp_path / "m.onnx"
    with pytest.raises(ModelUnavailableError, match="another version"):
        FILE.read()
    assert not hub.asked


def test_a_damaged_cache_is_mended(hub):
    hub.files["m.onnx"] = CONTENT
    FILE.find().write_bytes(CONTENT[:9])
    assert FILE.read() == CONTENT


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "404"),
        (b"<html>Sign in to the wi-fi", "SHA-256"),
        (lambda host: (host.begin(len(CONTENT)), host.wfile.write(CONTENT[:99])), "connection failed"),
        (lambda host: (host.begin(10**9), host.server.closing.wait()), "limit of 500 MB"),
    ],
)
def test_a_wrong_answer_is_never_kept(hub, answer, cause):
    hub.files["m.onnx"] = answer
    with pytest.raises(ModelUnavailableError, match=rf"m\.onnx: .*{cause}.*VISAVOX_MODELS"):
        FILE.find()
    assert not hub.cache.exists()


def trickle(host):
    host.begin(len(CONTENT))
    while not host.server.closing.wait(0.02):
        host.wfile.write(b"0")


@pytest.mark.parametrize("answer", [lambda host: host.server.closing.wait(), trickle], ids=["hang", "trickle"])
def test_a_host_that_hangs_is_waited_for_once(hub, answer):
    hub.files["m.onnx"] = answer
    for file in (FILE, FILE, OTHER):
        with pytest.raises(ModelUnavailableError, match="does not answer"):
            file.find(patience_s=0.5)
    assert len(hub.asked) == 1


def test_one_missing_file_does_not_stop_another(hub):
    hub.files["other.onnx"] = CONTENT
    with pytest.raises(ModelUnavailableError):
        FILE.find()
    assert OTHER.read() == CONTENT


def test_downloads_can_be_forbidden(hub, monkeypatch):
    hub.files["m.onnx"] = CONTENT
    with downloads(False), pytest.raises(ModelUnavailableError, match="never downloads"):
        FILE.find()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelUnavailableError, match="HF_HUB_OFFLINE"):
        FILE.find()
    assert not hub.asked
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    assert FILE.read() == CONTENT


def test_a_cache_that_cannot_be_written_costs_one_download_a_process(hub):
    hub.files["m.onnx"] = CONTENT
    hub.cache.parent.write_text("a file where the folder should be")
    assert FILE.read() == FILE.read() == CONTENT
    assert len(hub.asked) == 1


def test_two_processes_may_download_at_once(hub):
    both = threading.Barrier(2)
    hub.files["m.onnx"] = lambda host: (both.wait(30), host.begin(len(CONTENT)), host.wfile.write(CONTENT))
    script = f"from visavox.core.model_files import PinnedFile; file = {FILE!r}; file.find(30); file.read()"
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert [path.read_bytes() for path in hub.cache.iterdir()] == [CONTENT]


def test_a_file_that_the_user_names_is_fetched_with_their_token_and_not_cached(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "secret")
    hub.files["m.onnx"] = b"theirs"
    assert replace(FILE, sha256=None).read() == b"theirs"
    assert hub.asked[0][1] == "Bearer secret"
    assert not hub.cache.exists()


@pytest.fixture
def declared(monkeypatch):
    """Only the voice has downloads, and they are the two files above."""
    for modality in set(Modality) - {Modality.VOICE}:
        monkeypatch.setattr(modality, "declaration", replace(modality.declaration, downloads=None))
    monkeypatch.setattr("visavox.voice.files.FILES", (FILE, OTHER))


def test_models_shows_what_is_here_without_downloading(hub, declared, cli, tmp_path):
    (tmp_path / "m.onnx").write_bytes(CONTENT)
    assert [(row["name"], row["state"]) for row in cli("models", "--json").json] == [
        ("m.onnx", "here"),
        ("other.onnx", "missing"),
    ]
    assert "--fetch" in cli("models").err
    assert not hub.asked


def test_models_fills_a_folder_for_a_machine_with_no_network(hub, declared, cli, tmp_path, monkeypatch):
    hub.files |= {"m.onnx": CONTENT, "other.onnx": CONTENT}
    assert [cli("models", "--out", tmp_path / "stick").status for _ in range(2)] == [0, 0]
    hub.cache = tmp_path / "elsewhere"
    monkeypatch.setenv("VISAVOX_MODELS", str(tmp_path / "stick"))
    assert FILE.read() == OTHER.read() == CONTENT
    assert len(hub.asked) == 2


def test_models_fetches_what_it_can_and_replaces_nothing(hub, declared, cli, tmp_path):
    hub.files["other.onnx"] = CONTENT
    ran = cli("models", "--fetch", "--json")
    assert (ran.status, [row["state"] for row in ran.json]) == (2, ["missing", "here"])
    (theirs := tmp_path / "stick" / "other.onnx").parent.mkdir()
    theirs.write_text("mine")
    assert "already exists" in cli("models", "--out", theirs.parent).err
    assert theirs.read_text() == "mine"
