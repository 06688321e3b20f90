"""Finding face_landmarker.task: in VISAVOX_MODELS, in the user's cache, or by one pinned download."""

import hashlib
import logging
import threading
import time
from pathlib import Path

from visavox.core import InputError, require
from visavox.core.hub import local_model

NAME = "face_landmarker.task"
URL = f"https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/{NAME}"
SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"

_TIMEOUTS_S = (3, 10)  # to connect, and between bytes
_RETRY_AFTER_S = 600  # so that an offline machine waits once, not for every video

_downloading = threading.Lock()
_failed_at: dict[str, float] = {}


class NoModelError(InputError):
    """Video cannot be tracked on this machine as it is."""


def find_bundle() -> Path:
    if path := local_model(NAME):
        return path
    with _downloading:
        return _cached_or_downloaded()


def read_bundle(path: Path) -> bytes:
    """Another version would give other landmarks, and so templates that do not compare."""
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise NoModelError(path, f"the landmark model is damaged or another version: get it again from {URL}")
    return content


def _cached_or_downloaded() -> Path:
    pooch = require("pooch", "video")
    cache = Path(pooch.os_cache("visavox"))
    if (cache / NAME).is_file() and pooch.file_hash(cache / NAME) == SHA256:
        return cache / NAME
    if time.monotonic() - _failed_at.get(URL, -float("inf")) > _RETRY_AFTER_S:
        logging.getLogger("visavox").info("Downloading the face landmark model (4 MB). This happens once.")
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            return Path(pooch.retrieve(URL, SHA256, NAME, cache, downloader=pooch.HTTPDownloader(timeout=_TIMEOUTS_S)))
        except (OSError, ValueError) as error:  # no connection, a cache that cannot be written, or a wrong hash
            logging.getLogger("visavox").debug("The download failed: %s", error)
            _failed_at[URL] = time.monotonic()
    remedy = f"save {URL} in a folder, and set VISAVOX_MODELS to that folder"
    raise NoModelError(NAME, f"the landmark model could not be downloaded: {remedy}")
