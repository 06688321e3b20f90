"""What a file's place and name say about it: the conventions of research corpora, then `<person>/<files>`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

_EXPRESSIONS = {"NE": "neutral", "AN": "anger", "DI": "disgust", "FE": "fear", "HA": "happy", "SA": "sadness"}
_EXPRESSIONS["SU"] = "surprise"
_BOSPHORUS_KINDS = {"N": "neutral", "O": "occlusion", "IGN": "ignored"}
_BOSPHORUS_KINDS |= dict.fromkeys(("LFAU", "UFAU", "CAU"), "action unit") | dict.fromkeys(
    ("YR", "PR", "CR"), "rotation"
)
_SORTING_FOLDER = re.compile(r"(scan|face|audio|voice|speech|video|lip|track|recording)s?|mesh(es)?", re.IGNORECASE)


@dataclass(frozen=True)
class Naming:
    person: str
    session: str
    take: str = ""  # tells apart the probes of one session
    extras: Mapping[str, str] = field(default_factory=dict)


def stem_of(path: PurePath) -> str:
    return PurePath(path.name.removesuffix(".gz")).stem


def expression_of(path: PurePath) -> str | None:
    """The expression in a name such as smile2.ply."""
    found = re.fullmatch(r"(neutral|smile|surprise|sad|happy|anger|angry|disgust|fear)[-_ ]?\d*", stem_of(path).lower())
    return found[1] if found else None


def name_file(relative: PurePath) -> Naming | None:
    """None for a file that is in no person's folder and follows no corpus."""
    stem, folders = stem_of(relative), relative.parts[:-1]
    return _scan_corpus(stem) or _speech_corpus(stem, folders) or _person_folder(stem, folders)


def _scan_corpus(stem: str) -> Naming | None:
    if frgc := re.fullmatch(r"(\d{5})d(\d+)", stem):
        return Naming(frgc[1], frgc[2])
    if bosphorus := re.fullmatch(r"(bs\d{3})_(([A-Z]+)_([A-Z0-9]+)_\d+)", stem):
        expression = _BOSPHORUS_KINDS.get(bosphorus[3], bosphorus[4].lower())
        return Naming(bosphorus[1], bosphorus[2], extras={"expression": expression})
    if bu3dfe := re.fullmatch(r"(([FM])\d{4})_((NE|AN|DI|FE|HA|SA|SU)\d\d)[A-Z]{2}_\w+", stem):
        return Naming(bu3dfe[1], bu3dfe[3], extras={"expression": _EXPRESSIONS[bu3dfe[4]], "sex": bu3dfe[2]})
    return None


def _speech_corpus(stem: str, folders: tuple[str, ...]) -> Naming | None:
    libri = re.fullmatch(r"(\d+)-(\d+)-(\d{4})", stem)
    if libri and (not folders or libri[1] in folders):  # ada/01-02-2024.wav is a date
        return Naming(libri[1], libri[2], libri[3])
    if len(folders) >= 2 and re.fullmatch(r"id\d{5}", folders[-2]):  # VoxCeleb: speaker, video, utterance
        return Naming(folders[-2], folders[-1], stem)
    return None


def _person_folder(stem: str, folders: tuple[str, ...]) -> Naming | None:
    if not folders:
        return None
    sessions = [folder for folder in folders[1:] if not _SORTING_FOLDER.fullmatch(folder)]
    return Naming(folders[0], "/".join(sessions) or stem)
