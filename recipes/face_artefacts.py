"""Rebuild models/face_artefacts.npz: how smoothing, a landmark mesh and a mask each change the average face.

python recipes/face_artefacts.py LFW_FOLDER
"""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import face_alterations as alter
import numpy as np
from face_scans import Person, make_scans, random_sensor
from PIL import Image

from visavox.core import Modality, Model, UnusableCaptureError, load_matcher
from visavox.face.artefacts import FILE
from visavox.media.video.networks import Networks
from visavox.media.video.pictures import Picture, pictures

SEED, PEOPLE, VARIED_PEOPLE, MASKED_PEOPLE = 100, 60, 300, 300  # few masked faces are found at all
RIDGE = 0.3
BROAD = 16  # the vector's first numbers, which even a model of few modes can fill

MODEL = Model.shipped(Modality.FACE)
MATCHER = load_matcher(MODEL)


@cache
def plain():
    return [alter.studio_scans([SEED, 20, number])[1] for number in range(PEOPLE)]


def coefficients(scans):
    found = []
    for scan in scans:
        with suppress(UnusableCaptureError):
            found.append(MATCHER.measure(scan).coefficients)
    return np.array(found)


def change_by(alteration, *arguments):
    altered = (alteration(scan, *arguments) for scan in plain())
    return coefficients(altered).mean(axis=0) - coefficients(plain()).mean(axis=0)


def varied_scans():
    for number in range(VARIED_PEOPLE):
        rng = np.random.default_rng([SEED, 22, number])
        yield Person(rng).scan(random_sensor(rng))


def landmark_meshes(lfw):
    speakers = sorted(path for path in (make_scans.MODEL.parent / "video/grid").iterdir() if path.is_dir())
    frames = [next(pictures(min(speaker.iterdir()))) for speaker in speakers]
    photos = sorted(lfw.rglob("[A-K]*_0001.jpg"))[::40]  # L to Z are test data
    for picture in frames + [Picture(0, np.array(Image.open(photo).convert("RGBA")), np.eye(2)) for photo in photos]:
        with suppress(IndexError, AttributeError):  # no face was found
            scan = alter.landmark_scan(picture, Networks.of_this_thread())
            yield from (scan, alter.meshed(scan.points))


def masked():
    scans = (scan for number in range(MASKED_PEOPLE) for scan in alter.studio_scans([SEED, 21, number], alter.MASK))
    return coefficients(scans).mean(axis=0)


def detector(change, blind_to):
    """Reads 1 for the whole change, and nothing for a face that is only small."""
    direction = change - blind_to * (change @ blind_to) / (blind_to @ blind_to)
    return direction / (direction @ change)


def main(lfw):
    smoothing = (change_by(alter.gaussian, 5) + change_by(alter.neighbours, 150)) / 2
    smallness, meshes = change_by(alter.scaled, 0.85), coefficients(landmark_meshes(lfw))
    detectors = np.array([detector(change, smallness) for change in (smoothing, masked())]).T
    spread = np.cov(coefficients(varied_scans()).T) + np.cov(meshes.T) + RIDGE * np.eye(meshes.shape[1])
    whitening, projection = np.linalg.cholesky(np.linalg.inv(spread)), MODEL.arrays["projection"]
    shared, _ = np.linalg.qr((np.array([smoothing, meshes.mean(axis=0)]) @ projection).T)
    detail = (projection - projection @ shared @ shared.T)[:, BROAD:]
    landmarks = meshes.mean(axis=0) @ whitening
    # Stored for heights, so that they serve a model with other modes.
    from_heights = np.linalg.pinv(MODEL.arrays["modes"].astype(np.float64))
    maps = {"detectors": detectors, "whitening": whitening, "detail": detail}
    np.savez(
        FILE,
        **{name: (from_heights @ matrix).astype(np.float16) for name, matrix in maps.items()},
        landmarks=(landmarks / np.linalg.norm(landmarks)).astype(np.float32),
        usual_detail=(MODEL.arrays["centre"] @ detail).astype(np.float32),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
