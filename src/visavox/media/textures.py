"""Telling a mesh's texture from a photo."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from visavox.media.formats import HEAD_BYTES

_MESH_SUFFIXES = (".mtl", ".ply", ".wrl")  # the files that name textures
_NAMING_LINE = re.compile(
    rb"(?im)^[ \t]*(?:map_\w+|bump|disp|norm|comment TextureFile)[ \t][^\r\n]+|\burl[\s\[]+\"[^\"]+"
)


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
