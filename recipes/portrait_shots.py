"""What the two networks make of LFW's and the London set's photos, as they are and in random settings."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import portrait_conditions as conditions
from PIL import Image
from portrait_drawings import drawing

from visavox.core import UnusableCaptureError
from visavox.portrait import gates
from visavox.portrait.cropping import Similarity, crop
from visavox.portrait.cues import cues
from visavox.portrait.finding import aligned_face, subject_of
from visavox.portrait.networks import LAYOUT, Detector, Embedder
from visavox.portrait.pretrained import DETECTOR, EMBEDDER

SHARED = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared"))
KINDS = conditions.CAMERAS + conditions.SCENES
LARGE_SETTINGS, SMALL_SETTINGS, DRAWINGS = 10 * len(KINDS), 400, 500
_CYCLE = [
    *[[conditions.slanted]] * 3,
    [conditions.through_glass],
    [conditions.mask, conditions.patch],
    [conditions.glasses, conditions.patch],
    [conditions.harsh_light],
]
ODD_KINDS = (_CYCLE * 22)[:150] + [[conditions.doubled]] * 50


class Shots(NamedTuple):
    """Each array has a row a picture in which a face was found."""

    people: np.ndarray
    photos: np.ndarray  # the name of the photo that it was made from
    embeddings: np.ndarray
    cues: np.ndarray
    admitted: np.ndarray  # by the gates

    def take(self, rows):
        return Shots(*(each[rows] for each in self))


def photo_sets(lfw):
    """Paths by use. Only people from A to K are read; `held` and `strangers` are for benchmarks alone."""
    photos = {folder.name: sorted(folder.glob("*.jpg"))[:3] for folder in Path(lfw).glob("[A-K]*")}
    people = np.random.default_rng(1).permutation(sorted(photos))
    several, single = ([photos[each] for each in people if (len(photos[each]) > 1) == more] for more in (True, False))
    sets = {"held": several[:300], "train": several[300:], "strangers": single[:600], "singles": single[600:]}
    london = sorted((SHARED / "data/portraits/london").glob("*/*.jpg"))
    return {name: [path for own in found for path in own] for name, found in sets.items()} | {"london": london}


def gather(lfw, kept_in):
    """The plain sets by name; settings of 36 people with two photos each; and many more, of 6 or 10 photos each."""
    sets = photo_sets(lfw)
    plain = {name: _kept(kept_in / name, sets[name], Image.open) for name in ("train", "singles", "london")}
    drawn = [Path("drawings", str(seed)) for seed in range(DRAWINGS)]
    plain["drawings"] = _kept(kept_in / "drawings", drawn, lambda path: drawing(int(path.name)))
    pairs = [_pairs(sets[name], plain[name]) for name in ("train", "london")]
    large, small = [], []
    for number in range(LARGE_SETTINGS):
        rng, kind, pool = (
            np.random.default_rng(number),
            KINDS[number % len(KINDS)],
            pairs[number // len(KINDS) % 3 == 1],
        )
        paths = [path for person in rng.choice(len(pool), 36, replace=False) for path in pool[person]]
        large.append(_kept(kept_in / f"large{number}", paths, _in_setting([kind], 1000 + number, rng)))
    for number in range(SMALL_SETTINGS):
        rng, pool = np.random.default_rng(2000 + number), pairs[number % 2]
        paths = [pool[person][0] for person in rng.choice(len(pool), 6, replace=False)]
        small.append(_kept(kept_in / f"small{number}", paths, _in_setting(_mixture(rng), 3000 + number, rng)))
    for number, kinds in enumerate(ODD_KINDS):
        rng, pool = np.random.default_rng(4000 + number), pairs[number % 4 > 0]
        paths = [pool[person][0] for person in rng.choice(len(pool), 10, replace=False)]
        small.append(_kept(kept_in / f"odd{number}", paths, _in_setting(kinds, 5000 + number, rng)))
    return plain, large, small


def _mixture(rng):
    scene = rng.choice([*conditions.SCENES, conditions.stylised, conditions.stylised, conditions.warped, None])
    camera = rng.choice([*conditions.CAMERAS, conditions.streamed, conditions.streamed])
    return [camera] if scene is None else [scene, camera] if rng.random() < 0.3 else [scene]


def _pairs(paths, shots):
    found, by_person = set(shots.photos), {}
    for path in (path for path in paths if _name(path) in found):
        by_person.setdefault(path.parent, []).append(path)
    return [own[:2] for own in by_person.values() if len(own) > 1]


def _in_setting(kinds, seed, noise):
    return lambda path: conditions.setting(kinds, seed)(_levelled(path), noise)


@cache
def _levelled(path):
    image = Image.open(path).convert("RGB")
    points = subject_of(_networks()[0], image).points
    step = Similarity.fitted(LAYOUT, points).step * abs(LAYOUT[1] - LAYOUT[0]) / conditions.EYES
    return Image.fromarray(crop(image, Similarity(step, points[:2].mean() - step * conditions.CENTRE), conditions.SIDE))


def _kept(stem, paths, picture_of):
    if not (file := stem.with_suffix(".npz")).exists():
        rows = [row for path in paths if (row := _shot(path, picture_of(path).convert("RGB")))]
        np.savez(file, *([row[column] for row in rows] for column in range(len(Shots._fields))))
    with np.load(file) as arrays:
        return Shots(*arrays.values())


def _shot(path, image):
    detector, embedder = _networks()
    try:
        face = aligned_face(detector, image)
    except UnusableCaptureError:
        return None
    return path.parent.name, _name(path), embedder.embed(face.pixels), cues(face), not gates.obstacle(face)


def _name(path):
    return f"{path.parent.name}/{path.name}"


@cache
def _networks():
    return Detector(DETECTOR.read()), Embedder(EMBEDDER.read())
