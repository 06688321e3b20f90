"""Strangers whose scans share one artefact: how many verify as each other, with and without the check for artefacts.

python benchmarks/artefacts_face.py [PEOPLE]
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from timing import SHARED

from visavox.core import Modality, Model, Scan, UnusableCaptureError, load_matcher
from visavox.face.artefacts import Artefacts
from visavox.media.video.networks import Networks
from visavox.media.video.pictures import Picture
from visavox.scoring.calibration import Calibration
from visavox.scoring.policy import threshold

sys.path.append(str(Path(__file__).parents[1] / "recipes"))
import face_alterations as alter
from face_scans import SENSORS, Person

SEED, RATE = 520, 0.001
MODEL = Model.shipped(Modality.FACE)
MATCHER, CHECK = load_matcher(MODEL), Artefacts(MODEL.arrays["modes"])
CURVE = Calibration.from_json(MODEL.calibration).curves["scan"]


@cache
def plain(number):
    return alter.studio_scans([SEED, number])


def altered(change, *arguments):
    return lambda number: [change(scan, *arguments) for scan in plain(number)]


def wearing(worn):
    return lambda number: alter.studio_scans([SEED, number], worn)


def on_sensor(name):
    def scans(number):
        person = Person(np.random.default_rng([SEED, number]))
        return [person.scan(SENSORS[name], "neutral", turn=0.3), person.scan(SENSORS[name])]

    return scans


def fitted(*arguments):
    def scans(number):
        person = Person(np.random.default_rng([SEED, number]))
        return [alter.fitted(person.face, person.rng, *arguments) for _ in range(2)]

    return scans


@cache
def landmarks(number):
    """Of real people, neutral and smiling."""
    photos = sorted(sorted((SHARED / "data/portraits/london").glob("[0-9]*"))[number].glob("*.jpg"))
    pictures = (Picture(0, np.array(Image.open(photo).convert("RGBA")), np.eye(2)) for photo in photos)
    return [alter.landmark_scan(picture, Networks.of_this_thread()) for picture in pictures]


def subdivided(scan):
    points, triangles = trimesh.remesh.subdivide_loop(scan.points, alter.meshed(scan.points).triangles, 2)
    return Scan(points, "mm", triangles)


ARTEFACTS = {
    "None": plain,
    **{f"None, on the sensor '{name}'": on_sensor(name) for name in ("kiosk", "laser", "depth camera", "coarse mesh")},
    **{f"Gaussian smoothing, {mm} mm": altered(alter.gaussian, mm) for mm in (2, 3, 4, 5, 7)},
    "Gaussian smoothing, 5 mm, then noise": altered(alter.gaussian, 5, 0.5),
    **{f"Mean of {count} neighbours": altered(alter.neighbours, count) for count in (20, 60, 150)},
    **{f"Smoothing that does not shrink, {mm} mm": altered(alter.unshrinking, mm) for mm in (4, 7)},
    **{f"Median over {mm} mm": altered(alter.median, mm) for mm in (10, 20)},
    **{f"Mesh of {mm} mm": altered(alter.thinned, mm, True) for mm in (4, 6, 9)},
    **{f"Points {mm} mm apart": altered(alter.thinned, mm, False) for mm in (4, 6)},
    "Means of 6 mm voxels": altered(alter.voxels, 6),
    **{f"Depth steps of {mm} mm": altered(alter.stepped, mm) for mm in (4, 8)},
    **{f"Scaled by {factor}": altered(alter.scaled, factor) for factor in (0.85, 1.15)},
    **{f"Depth scaled by {factor}": altered(alter.scaled, [1, 1, factor]) for factor in (0.75, 1.3)},
    "Cropped to 45 mm about the nose": altered(alter.cropped, 45),
    "One mask over the mouth": wearing(alter.MOUTH_MASK),
    "One mask over nose and mouth": wearing(alter.MASK),
    "One pair of sunglasses": wearing(alter.SUNGLASSES),
    **{f"Morphable model of {modes} modes": fitted(modes) for modes in (5, 15, 40)},
    **{f"Shrunk to {share:.0%} about the mean face": fitted(100, share) for share in (0.75, 0.5, 0.1)},
    "MediaPipe's landmarks": landmarks,
    "MediaPipe's landmarks, meshed": lambda number: [alter.meshed(scan.points) for scan in landmarks(number)],
    "MediaPipe's landmarks, subdivided": lambda number: list(map(subdivided, landmarks(number))),
}


def examined(scan):
    """The template that a scan gives without the check, and whether it passes."""
    try:
        measures = MATCHER.measure(scan)
    except UnusableCaptureError:
        return None, False
    return MATCHER.template_of(measures), not CHECK.found_in(measures.coefficients, measures.surface)


def verified(enrolled, probes):
    """(probes, enrolled) booleans."""
    found, posed = np.zeros((len(probes), len(enrolled)), bool), [i for i, each in enumerate(enrolled) if each]
    references = [enrolled[i] for i in posed]
    for row, probe in zip(found, probes, strict=True):
        if probe and references:
            scores = MATCHER.score(probe, np.array([t.vector for t in references]), [t.details for t in references])
            ratios = CURVE.llr(scores, probe.quality * np.array([t.quality for t in references]))
            row[posed] = CURVE.trusted(ratios) >= threshold(RATE)
    return found


def main(people):
    pairs = people * (people - 1)
    print(f"| On both sides | Scans used | True pairs, of {people} | Unchecked | Strangers, of {pairs:,} | Unchecked |")
    for name, scans_of in ARTEFACTS.items():
        templates, used = np.array([list(map(examined, scans_of(n))) for n in range(people)], object).T
        unchecked = verified(*templates)
        checked = unchecked & np.outer(*used[::-1].astype(bool))
        strangers = [each.sum() - each.trace() for each in (checked, unchecked)]
        cells = [name, f"{used.mean():.0%}", checked.trace(), unchecked.trace(), *strangers]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)
