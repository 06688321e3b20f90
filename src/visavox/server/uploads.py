"""Uploads as files that last only as long as their request."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from fastapi import UploadFile

from visavox.core import GalleryError, InputError
from visavox.media import without_companions

MAX_FILES = 64
# On Windows these would name a drive, a hidden stream or a device, or be dropped from the name.
_NOT_IN_A_NAME = re.compile(r'[<>:"|?*]|[. ]$|^(?=(?:con|conin\$|conout\$|prn|aux|nul|com\w|lpt\w) *(?:\.|$))', re.I)


@contextmanager
def saved(uploads: Sequence[UploadFile]) -> Iterator[list[Path]]:
    """The captures' paths. Errors name the upload, never where it lay."""
    if len(uploads) > MAX_FILES:
        raise InputError("files", f"send at most {MAX_FILES} files in one request")
    with tempfile.TemporaryDirectory(prefix="visavox-") as root:
        paths = [_save(upload, Path(root), index) for index, upload in enumerate(uploads)]
        try:
            yield without_companions(paths)
        except GalleryError:
            raise
        except InputError as error:
            source, cause = error.source, error.cause
            for folder in sorted({f"{path.parent}{os.sep}" for path in paths}, reverse=True):
                source, cause = source.replace(folder, ""), cause.replace(folder, "")
            raise type(error)(source, cause) from error


def plain_name(sent: str) -> str | None:
    """The client's name for a file, as one that stays inside its folder on any system."""
    name = _NOT_IN_A_NAME.sub("_", PurePosixPath(sent.replace("\\", "/")).name)
    return name if name.isprintable() and 0 < len(name.encode()) <= 200 else None


def _save(upload: UploadFile, root: Path, index: int) -> Path:
    name = plain_name(upload.filename or "") or f"upload{index + 1}"
    path = root / name
    if path.exists():  # browsers call every recording "blob"
        path = Path(tempfile.mkdtemp(dir=root)) / name
    with path.open("xb") as file:
        shutil.copyfileobj(upload.file, file, 2**20)
    return path
