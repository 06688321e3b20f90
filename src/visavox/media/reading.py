"""One way in for every capture. A reader is imported when a file first needs it, to keep a cold start short."""

import os
from pathlib import Path
from typing import TypeVar

from visavox.core import Audio, InputError, LipTrack, Medium, Photo, Scan, Video
from visavox.media import limits
from visavox.media.folders import is_photo
from visavox.media.formats import Format, detect
from visavox.media.refusal import RefusalError, naming

Source = str | os.PathLike[str] | Medium
Kind = TypeVar("Kind", bound=Medium)

_NOUNS = {Scan: "3D scan", Photo: "photo", Audio: "sound", LipTrack: "lip track", Video: "video"}


def name_of(source: Source) -> str:
    """What messages call a source."""
    if isinstance(source, Video):
        return str(source.path)
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"<{type(source).__name__} in memory>"


def read(source: Source) -> Medium:
    """What a file holds, or a medium from memory, in its canonical form."""
    name = name_of(source)
    with naming(name):
        if isinstance(source, Medium):
            return _canonical(source)
        if isinstance(source, str | os.PathLike):
            return _read_file(name)
        raise RefusalError("give a path, or wrap an array in Scan, Photo, Audio or LipTrack")


def read_as(path: str | os.PathLike[str], kind: type[Kind]) -> Kind:
    """A file's medium of one kind, or `InputError`. A video's sound counts as its audio."""
    medium = read(path)
    found = medium.sound if isinstance(medium, Video) and kind is Audio else medium
    if not isinstance(found, kind):
        raise InputError(path, f"it holds no {_NOUNS[kind]}")
    return found


def _read_file(name: str) -> Medium:
    if not name or "\0" in name:
        raise RefusalError("not a file name")
    found = detect(Path(name))
    if found is Format.RECORDING:
        from visavox.media.recordings import read_recording

        return read_recording(Path(name))
    if is_photo(Path(name), found):
        from visavox.media.photos import read_photo

        return read_photo(Path(name), found)
    medium = _geometry(Path(name), found)
    if isinstance(medium, Scan) and medium.points.size == 0 and found not in (Format.PNG, Format.ABS, Format.BNT):
        raise RefusalError("it holds no points")  # a range image with no reading is a capture, though a useless one
    return _canonical(medium)


def _geometry(path: Path, found: Format) -> Scan | LipTrack:
    if found in (Format.NPY, Format.NPZ):
        from visavox.media import arrays

        return arrays.read_npy(path) if found is Format.NPY else arrays.read_npz(path)
    if found is Format.TABLE:
        return _delimited(path)
    if found is Format.FRAMES:
        from visavox.media.landmarks.frames import read_frame_folder

        return read_frame_folder(path)
    if found is Format.PNG:
        from visavox.media.scans.depth import read_depth

        return read_depth(path)
    from visavox.media.scans.parsing import parse_scan

    return parse_scan(path.read_bytes(), found)


def _delimited(path: Path) -> Scan | LipTrack:
    from visavox.media.landmarks.openface import is_openface, openface_track
    from visavox.media.scans.clouds import points_in, read_coordinate_table

    table, lines = read_coordinate_table(path)
    if not is_openface(table):
        return Scan(points_in(table))
    limits.FRAMES.check(lines - 1)
    return openface_track(table)


def _canonical(medium: Medium) -> Medium:
    if isinstance(medium, Video):
        return medium
    if isinstance(medium, Audio):
        from visavox.media.audio import canonical_audio

        return canonical_audio(medium)
    if isinstance(medium, Photo):
        from visavox.media.photos import canonical_photo

        return canonical_photo(medium)
    from visavox.media.landmarks.canonical import canonical_track
    from visavox.media.scans.canonical import canonical_scan

    return canonical_scan(medium) if isinstance(medium, Scan) else canonical_track(medium)
