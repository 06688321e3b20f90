"""For those who walk folders: which entries are captures, and which other files a capture depends on."""

import os
import re
from pathlib import Path

from visavox.core import InputError
from visavox.media import limits
from visavox.media.formats import HEAD_BYTES, PICTURES, Format, detect, frame_files
from visavox.media.refusal import RefusalError, naming
from visavox.media.textures import is_texture

LIP_INDICES = "lip_indices.txt"
_GREY_8_BITS, _GREY_16_BITS = b"\x08\0", b"\x10\0"  # in a PNG's header

# A damaged file with one of these names is still a capture, so that its fault is reported and not passed over.
_CAPTURE_SUFFIXES = {
    *(".ply", ".obj", ".stl", ".off", ".glb", ".pcd", ".xyz", ".wrl", ".abs", ".bnt", ".npy", ".npz"),
    *(".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".aac", ".aiff", ".sph", ".amr", ".wma"),
    *(".mp4", ".mov", ".webm", ".mkv", ".avi", ".mpg", ".mpeg", ".m4v", ".3gp"),
}
_PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif"}
_TABLE_SUFFIXES = {"", ".csv", ".tsv", ".txt", ".pts", ".asc"}  # corpora keep landmarks in tables with other names


def is_frame_folder(path: str | os.PathLike[str]) -> bool:
    """Whether a folder is one lip track, and so is not to be walked."""
    with naming(path):
        return Path(path).is_dir() and bool(frame_files(Path(path)))


def is_media(path: str | os.PathLike[str]) -> bool:
    """Whether an entry of a folder is meant as a capture, as opposed to a sidecar, a texture or litter."""
    path = Path(path)
    if path.name.startswith((".", "~$")) or path.name == LIP_INDICES:
        return False
    if path.is_dir():
        return is_frame_folder(path)
    if Path(path.name.lower().removesuffix(".gz")).suffix in _CAPTURE_SUFFIXES:
        return True
    if path.suffix.lower() in _PICTURE_SUFFIXES:
        return not is_texture(path)
    try:
        with naming(path):
            return _holds_capture(path, detect(path))
    except InputError:
        return False


def content_files(path: str | os.PathLike[str]) -> list[Path]:
    """Every file that a capture's samples depend on, in a fixed order. Refuses what is too large to read."""
    path = Path(path)
    with naming(path):
        found = detect(path)
        if found is Format.FRAMES:
            files = [*(file for _, file in checked_frame_files(path)), lip_indices_file(path)]
        else:
            files = [path, intrinsics_file(path) if found is Format.PNG else None]
    return [file for file in files if file]


def is_photo(path: Path, found: Format) -> bool:
    if found is not Format.PNG:
        return found in PICTURES
    with path.open("rb") as file:
        bits_and_colour = file.read(26)[24:]
    sidecar = intrinsics_file(path)
    if bits_and_colour == _GREY_8_BITS and sidecar:  # a depth image that was saved wrongly, if this describes a camera
        with sidecar.open("rb") as file:
            return not re.search(rb'"(?:fx|intrinsic_matrix)"', file.read(HEAD_BYTES))
    return bits_and_colour != _GREY_16_BITS


def checked_frame_files(folder: Path) -> list[tuple[int, Path]]:
    files = frame_files(folder)
    limits.FRAMES.check(len(files))
    for _, file in files:
        if not file.is_file():
            raise RefusalError(f"{file.name} is not a regular file")
    limits.FILE_BYTES.check(sum(file.stat().st_size for _, file in files))
    return files


def intrinsics_file(depth_image: Path) -> Path | None:
    candidates = (depth_image.with_suffix(suffix) for suffix in (".json", ".JSON"))
    return next((file for file in candidates if file != depth_image and file.is_file()), None)


def lip_indices_file(frame_folder: Path) -> Path | None:
    """The nearest list, which may serve one track, one person (a level up) or a corpus (two levels up)."""
    folders = [frame_folder, *frame_folder.absolute().parents][:3]
    return next((folder / LIP_INDICES for folder in folders if (folder / LIP_INDICES).is_file()), None)


def _holds_capture(path: Path, found: Format) -> bool:
    if found in PICTURES:
        return not is_texture(path)
    if found is Format.TABLE:
        from visavox.media.clouds import holds_coordinates

        return path.suffix.lower() in _TABLE_SUFFIXES and holds_coordinates(path)
    if found is Format.RECORDING:
        from visavox.media.containers import open_container

        with open_container(path):
            return True
    return found not in (Format.NPZ, Format.GZIP)  # under another name these are archives and spreadsheets
