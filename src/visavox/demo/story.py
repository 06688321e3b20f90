"""The demo: write synthetic people's files, enrol them, recognise one, and turn a stranger away."""

import csv
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visavox.core import Decision, Progress, no_progress
from visavox.demo import faces, lips, voices
from visavox.gallery.gallery import Gallery
from visavox.media.tracks import write_track

ENROLLED = ("ada", "ben", "cleo", "dev")
STRANGER = "stranger"
_SESSIONS = {"enroll": 0, "visit": 1}  # the take of each
_SPEECH_S = {"enroll": 12, "visit": 5}


@dataclass(frozen=True)
class Story:
    gallery: Path
    visitor: Decision
    stranger: Decision


def run_demo(folder: Path, progress: Progress = no_progress) -> Story:
    files = write_people(folder, progress)
    path = folder / "demo.db"
    with Gallery(path) as gallery:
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
