"""The one way to get a pretrained model's files: from `VISAVOX_MODELS`, the cache, or a pinned download."""

import hashlib
import logging
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from visavox.core.download import HostError, download
from visavox.core.errors import ModelUnavailableError

_HUB = "https://huggingface.co"
_PATIENCE_S = 4  # someone may be waiting at a door
_RETRY_AFTER_S = 600  # so that an offline machine waits once, not for every capture

_downloading = threading.Lock()
_failures: dict[str, tuple[float, str]] = {}  # when and why, by host or by address
_may_download = ContextVar("may_download", default=True)


def hub_url(repository: str, revision: str, file: str) -> str:
    return f"{_HUB}/{repository}/resolve/{revision}/{file}"


@dataclass(frozen=True)
class PinnedFile:
    title: str  # what messages call it
    name: str  # of the file, in `VISAVOX_MODELS` and the cache
    url: str
    sha256: str | None  # None only for a file that the user names, which is fetched afresh each time

    def find(self, patience_s: float = _PATIENCE_S) -> Path:
        """Where the file is, downloading it if need be. Raises `ModelUnavailableError`."""
        if path := self.at_hand():
            return path
        with _downloading:
            return self.at_hand() or self._keep(self._download(patience_s))

    def read(self) -> bytes:
        """For a file of which only the published version will do."""
        if not self.is_published(content := (path := self.find()).read_bytes()):
            cause = f"{self.title} is damaged or another version: get it again from {self.url}"
            raise ModelUnavailableError(path, cause)
        return content

    def at_hand(self) -> Path | None:
        """Where the file is without a download. One in `VISAVOX_MODELS` is the user's choice, whatever its hash."""
        if (folder := os.environ.get("VISAVOX_MODELS")) and (path := Path(folder, self.name).expanduser()).is_file():
            return path
        for kept in (cache_folder() / self.name, _kept_until_exit.get(self)):
            with suppress(OSError):
                if kept and self.sha256 and self.is_published(kept.read_bytes()):
                    return kept
        return None

    def is_published(self, content: bytes) -> bool:
        return self.sha256 in (None, hashlib.sha256(content).hexdigest())

    def _download(self, patience_s: float) -> bytes:
        url, token = self.url, None
        if url.startswith(f"{_HUB}/"):
            url = (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/") + url.removeprefix(_HUB)
            token = None if self.sha256 else os.environ.get("HF_TOKEN")  # the user's own repository may be private
        if not (cause := _obstacle(url)):
            try:
                if self.is_published(content := download(url, self.title, patience_s, token)):
                    return content
                raise OSError("what arrived does not have the published SHA-256")
            except OSError as error:
                cause = str(error)
                _failures[urlsplit(url).netloc if isinstance(error, HostError) else url] = time.monotonic(), cause
        remedy = f"save {self.url} as {self.name} in a folder, and set VISAVOX_MODELS to that folder"
        raise ModelUnavailableError(self.name, f"{self.title} could not be downloaded ({cause}): {remedy}")

    def _keep(self, content: bytes) -> Path:
        if self.sha256:
            try:
                return _write(cache_folder() / self.name, content)
            except OSError as error:
                logging.getLogger("visavox").info("%s cannot be kept for next time: %s", self.name, error)
        _kept_until_exit[self] = _write(Path(_scratch().name, self.name), content)
        return _kept_until_exit[self]


_kept_until_exit: dict[PinnedFile, Path] = {}


@contextmanager
def downloads(allowed: bool) -> Iterator[None]:
    """For this thread, within the block."""
    token = _may_download.set(allowed)
    try:
        yield
    finally:
        _may_download.reset(token)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("visavox")


def _obstacle(url: str) -> str | None:
    if not _may_download.get():
        return "this gallery never downloads"
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        return "HF_HUB_OFFLINE is set"
    failures = filter(None, map(_failures.get, (urlsplit(url).netloc, url)))
    return next((cause for when, cause in failures if time.monotonic() - when < _RETRY_AFTER_S), None)


def _write(path: Path, content: bytes) -> Path:
    """Whole or not at all, even if another process writes it too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
        (draft := Path(drafts, path.name)).write_bytes(content)
        return draft.replace(path)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="visavox-")
