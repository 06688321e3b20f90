"""A mesh or range scan in one file, perhaps gzipped."""

import codecs
import gzip
import io
from collections.abc import Callable

from visavox.core import Scan
from visavox.media import limits
from visavox.media.formats import HEAD_BYTES, Format, format_of
from visavox.media.refusal import RefusalError, library_reading
from visavox.media.scans import corpora, glb, meshes, ply

_PARSERS: dict[Format, Callable[[bytes], Scan]] = {
    Format.PLY: ply.parse_ply,
    Format.OBJ: meshes.parse_obj,
    Format.OFF: meshes.parse_off,
    Format.STL: meshes.parse_stl,
    Format.GLB: glb.parse_glb,
    Format.ABS: corpora.parse_abs,
    Format.BNT: corpora.parse_bnt,
    Format.VRML: corpora.parse_vrml,
}


def parse_scan(content: bytes, found: Format) -> Scan:
    """The points as a file states them, not yet canonical."""
    if found is Format.GZIP:
        content = _unpacked(content)
        found = format_of(content[:HEAD_BYTES], len(content), "")
    parser = _parser(found)
    return parser(content.removeprefix(codecs.BOM_UTF8))


def _parser(found: Format) -> Callable[[bytes], Scan]:
    if found is Format.PCD:
        from visavox.media.scans.pcd import parse_pcd  # pypcd4 is slow to import

        return parse_pcd
    if found not in _PARSERS:
        raise RefusalError("a gzip archive that holds no mesh or range scan; unpack it")
    return _PARSERS[found]


def _unpacked(content: bytes) -> bytes:
    unpacked = io.BytesIO()
    with library_reading("gzip"), gzip.open(io.BytesIO(content)) as file:
        while unpacked.write(file.read(1 << 22)):
            limits.FILE_BYTES.check(unpacked.tell())
    return unpacked.getvalue()
