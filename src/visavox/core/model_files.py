"""The one way to get a pretrained model's files: from `VISAVOX_MODELS`, the cache, or a pinned download."""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from visavox.core.errors import InputError, ModelUnavailableError

_TIMEOUTS_S = (3, 10)  # to connect, and between bytes
_RETRY_AFTER_S = 600  # so that an offline machine waits once, not for every capture

_downloading = threading.Lock()
_failed_at: dict[str, float] = {}
_may_download = ContextVar("may_download", default=True)


@dataclass(frozen=True)
class PinnedFile:
    title: str  # what messages call it
    name: str  # of the file, in `VISAVOX_MODELS` and the cache
    url: str
    sha256: str

    def find(self) -> Path:
        """Where the file is, downloading it if need be. Raises `ModelUnavailableError`."""
        if path := local_model(self.name):
            return path
        with _downloading:
            return self._cached_or_downloaded()

    def read(self) -> bytes:
        """For a file of which only the published version will do."""
        content = (path := self.find()).read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise ModelUnavailableError(
                path, f"{self.title} is damaged or another version: get it again from {self.url}"
            )
        return content

    def _cached_or_downloaded(self) -> Path:
        import pooch

        cache = Path(pooch.os_cache("visavox"))
        if (cache / self.name).is_file() and pooch.file_hash(cache / self.name) == self.sha256:
            return cache / self.name
        allowed = _may_download.get() and not os.environ.get("HF_HUB_OFFLINE")
        if allowed and time.monotonic() - _failed_at.get(self.url, -float("inf")) > _RETRY_AFTER_S:
            logging.getLogger("visavox").info("Downloading %s. This happens once.", self.title)
            pooch.get_logger().setLevel(logging.WARNING)
            try:
                download = pooch.HTTPDownloader(timeout=_TIMEOUTS_S)
                return Path(pooch.retrieve(self.url, self.sha256, self.name, cache, downloader=download))
            except (OSError, ValueError) as error:  # no connection, a cache that cannot be written, or a wrong hash
                logging.getLogger("visavox").debug("The download failed: %s", error)
                _failed_at[self.url] = time.monotonic()
        remedy = f"save {self.url} in a folder, and set VISAVOX_MODELS to that folder"
        raise ModelUnavailableError(self.name, f"{self.title} could not be downloaded: {remedy}")


@contextmanager
def downloads(allowed: bool) -> Iterator[None]:
    """For this thread, within the block."""
    token = _may_download.set(allowed)
    try:
        yield
    finally:
        _may_download.reset(token)


def local_model(name: str) -> Path | None:
    """The file of this name in the folder `VISAVOX_MODELS`, if it is there."""
    folder = os.environ.get("VISAVOX_MODELS")
    return path if folder and (path := Path(folder, name).expanduser()).is_file() else None


def hub_file(repository: str, file: str, revision: str | None, local_name: str) -> Path:
    """`local_name` in the folder `VISAVOX_MODELS` if it is there, or else the download."""
    if local := local_model(local_name):
        return local
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read at import
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        remedy = f"put {local_name} in the folder named by VISAVOX_MODELS"
        raise InputError(repository, f"could not be downloaded ({type(error).__name__}); {remedy}") from error
