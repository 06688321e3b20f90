"""For those who walk folders: which entries are captures, and which other files a capture depends on."""

import os
import re
from pathlib import Path

from visavox.core import Audio, InputError, LipTrack, Photo, Scan, Video
from visavox.media.companions import LIP_INDICES, intrinsics_file, is_texture, lip_indices_file
from visavox.media.formats import HEAD_BYTES, PHOTO_SUFFIXES, PICTURES, Format, checked_frame_files, detect, frame_files
from visavox.media.refusal import naming

_GREY_8_BITS, _GREY_16_BITS = b"\x08\0", b"\x10\0"  # in a PNG's header

# A damaged file with one of these names is still a capture, so that its fault is reported and not passed over.
_CAPTURE_SUFFIXES = {
    Scan: {".ply", ".obj", ".stl", ".off", ".glb", ".pcd", ".xyz", ".wrl", ".abs", ".bnt"},
    Photo: PHOTO_SUFFIXES,
    Audio: {".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a", ".aac", ".aiff", ".sph", ".amr", ".wma"},
    LipTrack: {".npy", ".npz"},
    Video: {".mp4", ".mov", ".webm", ".mkv", ".avi", ".mpg", ".mpeg", ".m4v", ".3gp"},
}
_TABLE_SUFFIXES = {"", ".csv", ".tsv", ".txt", ".pts", ".asc"}  # corpora keep landmarks in tables with other names


def likely_medium(path: Path) -> type:
    """A guess from the name, for a file that is not yet read or cannot be."""
    if path.suffix.lower() == ".png" and intrinsics_file(path):
        return Scan
    return _medium_named(path) or (LipTrack if path.suffix.lower() in ("", ".csv") else Audio)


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
    if named := _medium_named(path):
        return named is not Photo or not is_texture(path)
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


def _medium_named(path: Path) -> type | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return next((medium for medium, suffixes in _CAPTURE_SUFFIXES.items() if suffix in suffixes), None)


def _holds_coordinates(path: Path) -> bool:
    from visavox.media.landmarks.openface import has_landmarks
    from visavox.media.scans.clouds import axis_columns, read_coordinate_table

    table, _ = read_coordinate_table(path)
    return has_landmarks(table) or bool(axis_columns(table))


def _holds_capture(path: Path, found: Format) -> bool:
    if found in PICTURES:
        return not is_texture(path)
    if found is Format.TABLE:
        return path.suffix.lower() in _TABLE_SUFFIXES and _holds_coordinates(path)
    if found is Format.RECORDING:
        from visavox.media.containers import open_container

        with open_container(path):
            return True
    return found not in (Format.NPZ, Format.GZIP)  # under another name these are archives and spreadsheets
