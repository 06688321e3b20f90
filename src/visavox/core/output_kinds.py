"""The kinds of output, and how an earlier one is known by its content."""

import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FileKind:
    name: str
    recognises: Callable[[Path], bool]
    seal: Callable[[Path], None] = lambda draft: None  # makes a finished draft recognisable


@dataclass(frozen=True)
class FolderKind:
    name: str
    names: Mapping[str, str]  # by subfolder, a pattern for what a run may write, to find a clash before the work
    unlisted: Callable[[Path], Iterable[str]]  # our files in a folder that has no ledger of them

    @property
    def ledger(self) -> str:
        """The file that lists what was written, in the form that sha256sum checks."""
        return f".visavox-{self.name}"

    def names_in(self, folder: Path) -> list[str]:
        """What is there of the files that a run may write."""
        found = ((each, pattern) for inner, pattern in self.names.items() for each in (folder / inner).glob("*"))
        named = (path for path, pattern in found if re.fullmatch(pattern, path.name, re.IGNORECASE))
        return sorted(path.relative_to(folder).as_posix() for path in named)


def _marked(name: str, start: bytes, usual_end: bytes, end: bytes) -> FileKind:
    """Our mark is the file's last part, in a form that its format allows and that an editor drops."""

    def seal(draft: Path) -> None:
        with draft.open("r+b") as file:
            file.seek(-len(usual_end), os.SEEK_END)
            file.write(end)

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            begins = start in file.read(8)
            file.seek(max(0, path.stat().st_size - len(end)))
            return begins and file.read() == end

    return FileKind(name, recognises, seal)


def _png_chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def _is_model(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, KeyError), path.open("rb") as file:
        if file.read(2) == b"PK":  # a gallery holds models, but does not begin as one
            with zipfile.ZipFile(file) as archive, archive.open("header.json.npy") as header:
                return b'{"modality": ' in header.read(256)
    return False


def _report_files(folder: Path) -> list[str]:
    if not _begins(folder / "report.html", rb'<!doctype html>.*img-src data:">.*:root \{ --ink: #1c2430;'):
        return []
    begin = {"results.json": rb'\{\s+"verdict": ', "scores.csv": rb"matcher,(probe,\S*)?genuine,score\b"}
    named = [name for name in REPORT.names_in(folder) if _begins(folder / name, begin.get(name, b""))]
    bob = rb"(probe_\w+,)+(bio_ref_template_id,)?bio_ref_subject_id,score\r?\n"
    return named + [f"bob/{path.name}" for path in folder.glob("bob/*.csv") if _begins(path, bob)]


def _begins(path: Path, pattern: bytes) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(re.match(pattern, file.read(2048), re.DOTALL))
    return False


def holds_report(folder: Path) -> bool:
    """Also while one is being written, and after that was interrupted."""
    return os.path.lexists(folder / REPORT.ledger) or bool(_report_files(folder))


_MARK = b"Written by Visavox"
_PNG_END = _png_chunk(b"IEND", b"")
PICTURE = _marked("picture", b"\x89PNG", _PNG_END, _png_chunk(b"viVX", _MARK) + _PNG_END)
PREVIEW = _marked("preview", b"ftyp", b"", struct.pack(">I", 8 + len(_MARK)) + b"free" + _MARK)
TRACK = _marked("lip track", b"PK", b"\0\0", struct.pack("<H", len(_MARK)) + _MARK)  # as the archive's comment
MODEL = FileKind("model", _is_model)
REPORT = FolderKind(
    "report",
    {
        ".": r"report\.html|results\.json|(scores|decisions)\.csv",
        "figures": r"(cmc|det|distributions|deformations|fig2_lattice|fig3_fluctuation|fig5_feedback)\.(svg|pdf)",
        "tables": r"(summary|decisions|verification|open-set|rules|threshold|models|problems|(breakdown|fairness)-\d+"
        r"|weakest-probes|lowest-genuine|highest-impostors|comparisons|failures|transfer|table-1|controls|runs"
        r"|variance_split|table1_(speakers|sentences)|table2_baselines|table3_ablation)\.(csv|tex)",
    },
    _report_files,
)
