"""Templates and vectors kept by file content, so that a rerun or an interrupted run is quick."""

import hashlib
import re
import uuid
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from visavox.core.drafts import explained

_ENTRY = re.compile(r"([0-9a-f]{64})-[0-9a-f]{16}\.npz|tmp\w+\.part")


class Cache:
    """One file of plain arrays for each capture and key. They are biometric data: only the owner can read them."""

    def __init__(self, folder: Path) -> None:
        with explained(folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        self._folder, self._version = folder, version("visavox").encode()

    def load(self, digest: str, key: bytes) -> dict[str, np.ndarray] | None:
        """None for an entry that is absent or damaged."""
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), self._path(digest, key).open("rb") as file:
            return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        return None

    def save(self, digest: str, key: bytes, arrays: Mapping[str, Any]) -> None:
        draft = self._folder / f"tmp{uuid.uuid4().hex}.part"
        try:
            with explained(self._folder):
                draft.touch(0o600)
                with draft.open("wb") as file:
                    np.savez(file, **arrays)
                draft.replace(self._path(digest, key))
        finally:
            draft.unlink(missing_ok=True)

    def keep_only(self, digests: Collection[str | None]) -> None:
        """Whoever leaves the data set leaves the cache."""
        for path in self._folder.iterdir():
            if (entry := _ENTRY.fullmatch(path.name)) and (not entry[1] or entry[1] not in digests):
                path.unlink(missing_ok=True)

    def _path(self, digest: str, key: bytes) -> Path:
        return self._folder / f"{digest}-{hashlib.sha256(self._version + key).hexdigest()[:16]}.npz"


def remove_cache(folder: Path) -> None:
    """Files that are not entries stay."""
    if folder.is_dir() and any(_ENTRY.fullmatch(path.name) for path in folder.iterdir()):
        Cache(folder).keep_only(())
        with suppress(OSError):
            folder.rmdir()
