"""Uploads as files that last only as long as their request."""

import errno
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fastapi import HTTPException, UploadFile

from visavox.core import GalleryError, InputError
from visavox.engine.extraction import Extraction
from visavox.media import without_companions

MAX_FILES = 64
# On Windows these would name a drive, a hidden stream or a device, or be dropped from the name.
_NOT_IN_A_NAME = re.compile(r'[<>:"|?*]|[. ]$|^(?=(?:con|conin\$|conout\$|prn|aux|nul|com\w|lpt\w) *(?:\.|$))', re.I)


class FilesError(InputError):
    """Every upload that cannot be used, each with its own cause."""

    def __init__(self, causes: Sequence[tuple[str, str]]) -> None:
        (source, cause), *others = self.causes = causes
        super().__init__(source, ". ".join([cause, *(": ".join(each) for each in others)]))


def extract_each(uploads: Sequence[UploadFile], extract: Callable[[Path], list[Extraction]]) -> list[Extraction]:
    """Errors name the upload, never where it lay."""
    extractions, causes = list[Extraction](), []
    with _saved(uploads) as paths:
        deepest_first = sorted({f"{path.parent}{os.sep}" for path in paths}, reverse=True)
        folders = re.compile("|".join(map(re.escape, deepest_first)))
        for path in without_companions(paths):
            try:
                extractions += (replace(each, source=each.name) for each in extract(path))
            except GalleryError:
                raise
            except InputError as error:
                causes.append((folders.sub("", error.source), folders.sub("", error.cause)))
    if causes:
        raise FilesError(causes)
    return extractions


def disk_fault(error: OSError) -> HTTPException:
    logging.getLogger("visavox").error("An upload could not be kept in %s: %s", tempfile.tempdir, error.strerror)
    fault = "is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else f"refused the upload ({error.strerror})"
    return HTTPException(503, f"the disk of the server's temporary folder {fault}; nothing was changed")


def plain_name(sent: str) -> str | None:
    """The client's name for a file, as one that stays inside its folder on any system."""
    name = _NOT_IN_A_NAME.sub("_", PurePosixPath(sent.replace("\\", "/")).name)
    return name if name.isprintable() and 0 < len(name.encode()) <= 200 else None


@contextmanager
def _saved(uploads: Sequence[UploadFile]) -> Iterator[list[Path]]:
    if len(uploads) > MAX_FILES:
        raise InputError("files", f"send at most {MAX_FILES} files in one request")
    with ExitStack() as stack:
        try:
            root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="visavox-")))
            paths = [_save(upload, root, index) for index, upload in enumerate(uploads)]
        except OSError as error:
            raise disk_fault(error) from error
        yield paths


def _save(upload: UploadFile, root: Path, index: int) -> Path:
    name = plain_name(upload.filename or "") or f"upload{index + 1}"
    path = root / name
    if path.exists():  # browsers call every recording "blob"
        path = Path(tempfile.mkdtemp(dir=root)) / name
    with path.open("xb") as file:
        shutil.copyfileobj(upload.file, file, 2**20)
    return path
