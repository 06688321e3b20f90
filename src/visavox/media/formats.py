"""Which format a file is in. Content decides; the name only explains content that fits no format."""

import codecs
import os
import re
import stat
import struct
from enum import StrEnum
from pathlib import Path

from visavox.media import limits
from visavox.media.refusal import RefusalError

HEAD_BYTES = 1 << 16


class Format(StrEnum):
    PLY = "PLY"
    OBJ = "OBJ"
    STL = "STL"
    OFF = "OFF"
    GLB = "GLB"
    PCD = "PCD"
    VRML = "VRML"
    ABS = "FRGC .abs"
    BNT = "Bosphorus .bnt"
    GZIP = "gzip"
    PNG = "PNG"
    JPEG = "JPEG"
    WEBP = "WebP"
    HEIC = "HEIC"
    NPY = "NPY"
    NPZ = "NPZ"
    TABLE = "delimited text"
    FRAMES = "frame folder"
    RECORDING = "audio or video"  # and whatever else is binary: the decoder has the last word


PICTURES = (Format.PNG, Format.JPEG, Format.WEBP, Format.HEIC)  # a PNG may be a depth image
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif"}

_MAGIC = {
    b"glTF": Format.GLB,
    b"\x93NUMPY": Format.NPY,
    b"PK\x03\x04": Format.NPZ,
    b"\x1f\x8b": Format.GZIP,
    b"\x89PNG": Format.PNG,
    b"\xff\xd8\xff": Format.JPEG,
    b"NIST_1A": Format.RECORDING,  # these two open with text
    b"YUV4MPEG2": Format.RECORDING,
}
_BRANDS = {Format.WEBP: rb"(?s)RIFF....WEBP", Format.HEIC: rb"(?s)....ftyp(?:hei[cxms]|mif1)"}
_UNREAD_SCANS = {  # what scanners and modelling programs also share, by how each begins
    "USDZ": rb"(?s)PK\x03\x04.{26}[^\0]{0,200}?\.usd",
    "USD": rb"#usda|PXR-USDC",
    "FBX": rb"Kaydara FBX|; FBX",
    "3MF": rb"(?s)PK\x03\x04.*?3D/\w+\.model",
    "glTF": rb'(?s)\s*\{.*?"(?:accessors|bufferViews)"\s*:',
    "COLLADA": rb"(?s)\s*<.{0,500}?COLLADA",
    "X3D": rb"(?s)#X3D|\s*<.{0,500}?X3D",
    "E57": rb"ASTM-E57",
    "LAS": rb"LASF",
    "Draco": rb"DRACO",
    "Blender": rb"BLENDER",
    "STEP": rb"ISO-10303",
}
_OPENINGS = {  # matched against the first thing that is neither blank nor a comment
    Format.PLY: rb"(?i)ply\s",
    Format.OFF: rb"(?:ST)?C?N?OFF[\s\d]",
    Format.PCD: rb"(?:VERSION[^\n]*\s+)?FIELDS\s",
    Format.ABS: rb"\d++\s+rows\s",
}
_PREAMBLE = re.compile(rb"(?:\s++|#[^\r\n]*+)*+")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_NUMERIC_ROW = re.compile(rb"[\d.][\"']?[ \t,;|]++[\"']?[^\s,;|\d]{0,3}\d[^\s;|]*?[ \t,;|]++[\"']?[^\s,;|\d]{0,3}\d")
_NO_POINTS = (Format.OBJ, Format.OFF, Format.PCD, Format.PLY)

_FRAME_NAME = re.compile(r"frame[_-]?([0-9]{1,9})\.csv", re.IGNORECASE)


def detect(path: Path) -> Format:
    """The format of a file that is within its size limit."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        if not frame_files(path):
            raise RefusalError("a folder with no frame_NNN.csv files; name the files in it")
        return Format.FRAMES
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        raise RefusalError("not a regular file")
    with path.open("rb") as file:
        found = format_of(file.read(HEAD_BYTES), status.st_size, path.suffix)
    (limits.RECORDING_BYTES if found is Format.RECORDING else limits.FILE_BYTES).check(status.st_size)
    return found


def format_of(head: bytes, size: int, suffix: str) -> Format:
    """The format of `size` bytes that begin with `head`."""
    if size == 0:
        raise RefusalError("the file is empty")
    if size == stl_size(head):  # first, since its 80-byte header may say anything
        return Format.STL
    for name, pattern in _UNREAD_SCANS.items():
        if re.match(pattern, head):
            raise RefusalError(f"a scan in the {name} format, which is not read; export it as PLY, OBJ or GLB")
    for magic, found in _MAGIC.items():
        if head.startswith(magic):
            return found
    for found, pattern in _BRANDS.items():
        if re.match(pattern, head):
            return found
    head = head.removeprefix(codecs.BOM_UTF8)
    opening = _PREAMBLE.sub(b"", head, count=1)
    for found, pattern in _OPENINGS.items():
        if re.match(pattern, opening):
            return found
    return _binary_format(head, suffix.lower()) if _CONTROL.search(head) else _text_format(head, suffix.lower())


def stl_size(head: bytes) -> int | None:
    """The size that binary STL would have, by its count of triangles."""
    return 84 + 50 * int.from_bytes(head[80:84], "little") if len(head) >= 84 else None


def bnt_layout(head: bytes) -> tuple[int, float, int] | None:
    """A Bosphorus file's pixels, background depth, and offset of the planes; None if the header is not one."""
    if len(head) < 14:
        return None
    rows, columns, background, name_length = struct.unpack_from("<HHdH", head)
    offset = 14 + name_length + 4
    count = int.from_bytes(head[offset - 4 : offset], "little")
    return (rows * columns, background, offset) if count == 5 * rows * columns > 0 and len(head) >= offset else None


def _binary_format(head: bytes, suffix: str) -> Format:
    if bnt_layout(head):
        return Format.BNT
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and 3 * head.count(0) > len(head):
        raise RefusalError("UTF-16 text; save it again as UTF-8")
    cut_stl = suffix == ".stl" and len(head) >= 84 and head[83] == 0 and not head.startswith((b"RIFF", b"fLaC"))
    return Format.STL if cut_stl else Format.RECORDING


def _text_format(head: bytes, suffix: str) -> Format:
    if head.startswith(b"#VRML"):
        return Format.VRML
    if re.match(rb"(?i)\s*solid\b", head):
        return Format.STL
    if re.search(rb"(?:^|[\r\n])[ \t]*+v[ \t]++[-+.\d]", head):
        return Format.OBJ
    if re.match(rb"\s*(?:#EXTM3U|ffconcat|\[playlist\]|v=0\s|file\s+\S)", head) or b"<MPD" in head:
        raise RefusalError("a playlist, and the files that it names are never opened; give those files instead")
    if re.match(rb"\s*[<{]", head):
        raise RefusalError("JSON or XML, not a capture")
    if re.search(rb"(?m)^[ \t]*+newmtl\s", head):
        raise RefusalError("a mesh's materials, which hold no points; give its .obj file")
    if head.startswith(b"version https://git-lfs"):
        raise RefusalError("a Git LFS pointer, not the file itself; run git lfs pull")
    if _NUMERIC_ROW.search(head) or suffix in (".csv", ".xyz", ".tsv"):
        return Format.TABLE
    if suffix[1:].upper() in _NO_POINTS:
        raise RefusalError(f"it holds no points, so it is empty, cut short or not {suffix[1:].upper()}")
    raise RefusalError("text that holds no scan, recording or lip track")


def frame_files(folder: Path) -> list[tuple[int, Path]]:
    """A folder's frame_NNN.csv files with their numbers, in order."""
    matches = filter(None, map(_FRAME_NAME.fullmatch, (entry.name for entry in os.scandir(folder))))
    return sorted((int(match[1]), folder / match[0]) for match in matches)


def checked_frame_files(folder: Path) -> list[tuple[int, Path]]:
    files = frame_files(folder)
    limits.FRAMES.check(len(files))
    for _, file in files:
        if not file.is_file():
            raise RefusalError(f"{file.name} is not a regular file")
    limits.FILE_BYTES.check(sum(file.stat().st_size for _, file in files))
    return files
