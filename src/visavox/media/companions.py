"""Files that go with a capture and are none themselves: materials, textures, intrinsics and lip indices."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from visavox.media.formats import HEAD_BYTES, PHOTO_SUFFIXES

Given = TypeVar("Given")

LIP_INDICES = "lip_indices.txt"
_TEXTURE_SUFFIXES = {*PHOTO_SUFFIXES, ".bmp", ".exr", ".gif", ".ppm", ".tga", ".tif", ".tiff"}
_MESH_SUFFIXES = (".mtl", ".ply", ".wrl")  # the files that name textures
_NAMING_LINE = re.compile(
    rb"(?im)^[ \t]*(?:map_\w+|bump|disp|norm|comment TextureFile)[ \t][^\r\n]+|\burl[\s\[]+\"[^\"]+"
)


def without_companions(sources: Iterable[Given]) -> list[Given]:
    """The captures among files that were given together. A companion given alone stays, to be told what it is."""
    given = list(sources)
    paths = {place: Path(each) for place, each in enumerate(given) if isinstance(each, str | os.PathLike)}
    with_mesh = any(path.suffix.lower() in (".obj", *_MESH_SUFFIXES) for path in paths.values())
    stems = {path.stem for path in paths.values() if path.suffix.lower() != ".json"}
    companions = {place for place, path in paths.items() if _is_companion(path, with_mesh, stems)}
    return [each for place, each in enumerate(given) if place not in companions] or given


def _is_companion(path: Path, with_mesh: bool, stems: set[str]) -> bool:
    if (suffix := path.suffix.lower()) in _TEXTURE_SUFFIXES:
        return with_mesh and is_texture(path)
    return suffix == ".mtl" or path.name == LIP_INDICES or (suffix == ".json" and path.stem in stems)


def intrinsics_file(depth_image: Path) -> Path | None:
    candidates = (depth_image.with_suffix(suffix) for suffix in (".json", ".JSON"))
    return next((file for file in candidates if file != depth_image and file.is_file()), None)


def lip_indices_file(frame_folder: Path) -> Path | None:
    """The nearest list, which may serve one track, one person (a level up) or a corpus (two levels up)."""
    folders = [frame_folder, *frame_folder.absolute().parents][:3]
    return next((folder / LIP_INDICES for folder in folders if (folder / LIP_INDICES).is_file()), None)


def is_texture(picture: Path) -> bool:
    """Whether a mesh or material file names it, from its own folder or the one above, or is a material of its name."""
    if picture.with_suffix(".mtl").is_file():
        return True
    name = re.compile(rb"[\s\"/\\]" + re.escape(os.fsencode(picture.name).lower()) + rb"[ \t\"]*$", re.MULTILINE)
    for folder in picture.absolute().parents[:2]:
        with suppress(OSError):
            if name.search(_naming_lines(folder, folder.stat().st_mtime_ns)):
                return True
    return False


@lru_cache(maxsize=8)
def _naming_lines(folder: Path, changed_at: int) -> bytes:
    """Kept while the folder is unchanged, so that walking it reads each mesh once."""
    lines = []
    for entry in os.scandir(folder):
        if entry.name.lower().endswith(_MESH_SUFFIXES) and entry.is_file():
            with suppress(OSError), Path(entry).open("rb") as file:
                lines += _NAMING_LINE.findall(file.read(HEAD_BYTES))
    return b"\n".join(lines).lower()
