"""Which format a file is in. Content decides; the name only explains content that fits no format."""

import os
import re
import stat
from enum import StrEnum
from pathlib import Path

from visavox.media import limits
from visavox.media.refusal import RefusalError


class Format(StrEnum):
    PLY = "PLY"
    OBJ = "OBJ"
    STL = "STL"
    OFF = "OFF"
    GLB = "GLB"
    PCD = "PCD"
    VRML = "VRML"
    ABS = "FRGC range"
    BNT = "Bosphorus range"
    GZIP = "gzip"
    PNG = "PNG"
    NPY = "NPY"
    NPZ = "NPZ"
    TABLE = "delimited text"
    FRAMES = "folder of frames"
    RECORDING = "audio or video"


def detect(path: Path) -> Format:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        if not frame_files(path):
            raise RefusalError("a folder with no frame_NNN.csv files; name the files in it")
        return Format.FRAMES
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        raise RefusalError("not a regular file")
    if status.st_size == 0:
        raise RefusalError("the file is empty")
    with path.open("rb") as file:
        head = file.read(16)
    found = Format.PLY if head.startswith(b"ply") else Format.NPZ if head.startswith(b"PK") else Format.RECORDING
    (limits.RECORDING_BYTES if found is Format.RECORDING else limits.FILE_BYTES).check(status.st_size)
    return found


_FRAME_NAME = re.compile(r"frame[_-]?(\d+)\.csv", re.IGNORECASE)


def frame_files(folder: Path) -> dict[int, Path]:
    """A folder's frame_NNN.csv files by number, in order."""
    found = ((_FRAME_NAME.fullmatch(path.name), path) for path in folder.iterdir())
    return dict(sorted((int(match[1]), path) for match, path in found if match))


def is_frame_folder(path: str | os.PathLike[str]) -> bool:
    """Whether a folder is one lip track, and so is not to be walked."""
    return Path(path).is_dir() and bool(frame_files(Path(path)))


def is_media(path: str | os.PathLike[str]) -> bool:
    """Whether an entry of a folder is meant as a capture, as opposed to a sidecar or litter."""
    path = Path(path)
    return is_frame_folder(path) or (path.is_file() and path.suffix not in (".json", ".txt"))


def content_files(path: str | os.PathLike[str]) -> list[Path]:
    """Every file that a capture's samples depend on, in a fixed order."""
    path = Path(path)
    return list(frame_files(path).values()) if path.is_dir() else [path]
