"""The demo: write synthetic people's files, enrol them, recognise one, and turn a stranger away."""

import csv
import os
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visavox.core import Decision, InputError, Progress, no_progress
from visavox.core.output_kinds import FolderKind
from visavox.core.outputs import output_folder
from visavox.demo import faces, lips, voices
from visavox.gallery.gallery import Gallery
from visavox.media.tracks import write_track

ENROLLED = ("ada", "ben", "cleo", "dev")
STRANGER = "stranger"
_SESSIONS = {"enroll": 0, "visit": 1}  # the take of each
_SPEECH_S = {"enroll": 12, "visit": 5}


def _unlisted(folder: Path) -> list[str]:
    """An earlier demo's files, known by its manifest."""
    manifest = folder / "manifest.csv"
    rows = manifest.read_bytes().split() if manifest.is_file() else []
    known = b"ada/enroll.ply,ada,enroll,enroll" in rows and b"stranger/visit.npz,stranger,visit,probe" in rows
    return _DEMO.names_in(folder) if known else []


_DEMO = FolderKind(
    "demo", {".": r"manifest\.csv"} | dict.fromkeys((*ENROLLED, STRANGER), r"(enroll|visit)\.(ply|wav|npz)"), _unlisted
)


@dataclass(frozen=True)
class Story:
    gallery: Path
    visitor: Decision
    stranger: Decision


def run_demo(folder: Path, progress: Progress = no_progress) -> Story:
    path = folder / "demo.db"
    if os.path.lexists(path) and not (os.path.lexists(folder / _DEMO.ledger) or _DEMO.unlisted(folder)):
        raise InputError(path, "this file already exists, and is not the demo's; choose another folder")
    with output_folder(folder, _DEMO) as draft:
        drafts = write_people(draft, progress)
    files = {key: [folder / each.relative_to(draft) for each in paths] for key, paths in drafts.items()}
    with Gallery(path, builtin=not path.exists()) as gallery:
        for name in set(ENROLLED).intersection(gallery.people()):  # an earlier demo's may look or sound otherwise
            gallery.remove(name)
        for done, name in enumerate(ENROLLED, 1):
            gallery.enroll(name, files[name, "enroll"])
            progress("Enrolling", done, len(ENROLLED))
        return Story(path, gallery.identify(files[ENROLLED[0], "visit"]), gallery.identify(files[STRANGER, "visit"]))


def write_people(folder: Path, progress: Progress = no_progress) -> dict[tuple[str, str], list[Path]]:
    """Each person's files by (name, session), with a manifest of them."""
    files = {}
    for person, name in enumerate((*ENROLLED, STRANGER)):
        for session in _SESSIONS if name != STRANGER else ["visit"]:
            files[name, session] = _write_session(folder / name, person, session)
        progress("Making synthetic people", person + 1, len(ENROLLED) + 1)
    with (folder / "manifest.csv").open("w", newline="") as file:
        manifest = csv.writer(file)
        manifest.writerow(["path", "person", "session", "role"])
        for (name, session), paths in files.items():
            role = "enroll" if session == "enroll" else "probe"
            manifest.writerows([path.relative_to(folder).as_posix(), name, session, role] for path in paths)
    return files


def _write_session(folder: Path, person: int, session: str) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    scan, recording, track = (folder / f"{session}{suffix}" for suffix in (".ply", ".wav", ".npz"))
    take = _SESSIONS[session]
    write_ply(scan, faces.scan(person, take, smile=session == "visit").points)
    speech = voices.speech(person, take, _SPEECH_S[session])
    write_wav(recording, speech.samples, speech.rate)
    write_track(track, lips.track(person, take))
    return [scan, recording, track]


def write_ply(path: Path, points: np.ndarray) -> None:
    from trimesh import PointCloud

    PointCloud(points).export(path, "ply")


def write_wav(path: Path, samples: np.ndarray, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
