"""Simulated inputs and galleries for the product benchmarks, from seeds that nothing was tuned on.

They take minutes to make, so they are kept in build/benchmarks.
"""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import httpx
import numpy as np
from PIL import Image, ImageOps
from timing import SHARED

from visavox import Gallery, Modality, Scan
from visavox.core import Audio, Family
from visavox.datasets.workers import Workers
from visavox.demo import lips
from visavox.demo.story import write_ply, write_wav
from visavox.engine.extraction import Extraction
from visavox.engine.recogniser import Recogniser
from visavox.gallery.samples import add_samples, new_samples
from visavox.media import read_as
from visavox.media.tracks import write_track

sys.path.append(str(SHARED / "tools"))
import make_scans

SEED = 8101
FOLDER = Path(__file__).parent.parent / "build" / "benchmarks"
VISAVOX = [sys.executable, "-m", "visavox"]
MOST_SIMULATED = 10_000

# A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""

face_model = cache(make_scans.FaceModel)


def scan(person, name="neutral1", spacing_mm=1.5):
    sensor = replace(make_scans.SENSORS["studio"], spacing=spacing_mm)
    return Scan(make_scans.person_scans(face_model(), SEED, person, sensor, [name])[name])


def scan_file(points):
    """Person 0, smiling, in about this many points."""
    spacing_mm = 1.5 * (len(scan(0).points) / points) ** 0.5
    return made(f"{points}.ply", lambda path: write_ply(path, scan(0, "smile1", spacing_mm).points))


def speech_file(seconds):
    """Real speech: one training speaker's clips, end to end."""

    def write(path):
        clips = [read_as(clip, Audio).samples for clip in sorted((SHARED / "data/speech/train/ls8188").iterdir())]
        write_wav(path, np.resize(np.concatenate(clips)[8000:], seconds * 16_000), 16_000)

    return made(f"{seconds}s.wav", write)


def photo_file(width=None):
    """A real photo, or the same enlarged to a camera's size."""
    path = SHARED / "data/portraits/london/001/smiling.jpg"
    if width is None:
        return path
    return made(
        f"{width}.jpg", lambda out: ImageOps.pad(Image.open(path), (width * 3 // 4, width)).save(out, quality=92)
    )


def track_file():
    return made("track.npz", lambda path: write_track(path, lips.track(0, take=1)))


def gallery_file(people, modalities=(Modality.FACE,)):
    """Faces alone are all different up to 10,000. Any other gallery repeats every 50 people: only time counts."""
    recogniser = Recogniser()

    def write(path):
        distinct = people if modalities == (Modality.FACE,) else min(people, 50)
        columns = [islice(cycle(_extractions(recogniser, modality, distinct)), people) for modality in modalities]
        with Gallery(path) as gallery, gallery.database.writing() as transaction:
            for person, extractions in enumerate(zip(*columns, strict=True)):
                add_samples(
                    transaction, recogniser, transaction.people.add(f"p{person}"), new_samples(recogniser, extractions)
                )

    return made(f"{people}-{'-'.join(recogniser.models_of(modality)[-1].id for modality in modalities)}.db", write)


@contextmanager
def served(gallery):
    """A client of a running service, and the service's process."""
    command = [*VISAVOX, "serve", "--port", "0", "--gallery", gallery]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"VISAVOX_TOKEN": "t"}
    ) as server:
        try:
            url = re.search(r"http://[^/]+", server.stdout.readline())[0]
            with httpx.Client(base_url=url, headers={"Authorization": "Bearer t"}, timeout=120) as client:
                yield client, server
        finally:
            server.terminate()


def command(*arguments):
    """Runs the command line. Returns its CPU time in seconds and its peak memory in MB."""
    launcher = [sys.executable, "-c", _LAUNCHER, *VISAVOX, *map(str, arguments)]
    status, elapsed_s, peak_kb = map(float, subprocess.check_output(launcher).split())
    assert status in (0, 1, 3), arguments
    return elapsed_s, peak_kb / 1024


def uploads(paths):
    return [("files", (path.name, path.read_bytes())) for path in paths]


def _extractions(recogniser, modality, people):
    if modality == Modality.VOICE:
        clips = sorted((SHARED / "data/speech/train").glob("ls*/*-00.opus"))
        return [recogniser.extract(clip) for clip in clips[:people]]
    if modality == Modality.PORTRAIT:
        photos = sorted((SHARED / "data/portraits/london").glob("*/neutral.jpg"))
        return [recogniser.extract(photo) for photo in photos[:people]]
    if modality == Modality.LIPS:
        return [recogniser.extract(lips.track(person)) for person in range(people)]
    larger = FOLDER / f"{MOST_SIMULATED}-{recogniser.models_of(modality)[-1].id}.db"
    if larger.exists():
        with Gallery(larger) as gallery:
            found = (gallery.templates(f"p{person}", modality) for person in range(min(people, MOST_SIMULATED)))
            family = Family(modality, recogniser.models_of(modality)[-1].id)
            return [Extraction("", {family: own[0]} if own else {}) for own in found]  # a rare scan fails to pose
    with Workers() as workers:
        return list(workers.map(lambda own, n: own.extract(scan(n)), range(min(people, MOST_SIMULATED)), recogniser))


def made(name, write):
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        draft = path.with_stem("draft")
        draft.unlink(missing_ok=True)
        write(draft)
        draft.rename(path)
    return path
