"""Rebuild models/face.npz from simulated scans. Run face_shapes.py first if that has changed.

python recipes/face.py
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from face_scans import SENSORS, Person, random_sensor

from visavox.core import Modality, Model, UnusableCaptureError
from visavox.core.model import SHIPPED
from visavox.datasets.workers import Workers
from visavox.face.embedding import ShapeSpace
from visavox.face.matcher import KIND, FaceMatcher
from visavox.face.posing import Poser
from visavox.scoring.calibration import calibrated
from visavox.scoring.metrics import eer
from visavox.training.face.fit import scatter_of, trials_of, with_scatter

SEED, TRAINING_PEOPLE, MODES, CAUTION = 100, 2500, 200, 1.0
SETTINGS = {
    "regions": [
        {"name": "whole", "ellipse": [8, 72, 86], "stride": 7, "p_rate": 0.7, "iterations": 4, "weight": 0.2},
        {"name": "upper", "ellipse": [42, 58, 42], "stride": 4, "p_rate": 0.7, "iterations": 3, "weight": 0.2},
        {"name": "nose", "ellipse": [20, 18, 32], "stride": 1, "p_rate": 0.9, "iterations": 3, "weight": 0.2},
    ],
    "length": 64,
    "ridge": 0.1,
    "rarity": 0.45,
    "extra_scan_cost": 0.1,
    "training_people": [],
}
# Settings in which the false-match rate must hold: the sensor that all share, people, and scans of each.
GROUPS = {
    "studio": ("studio", 400, 3),
    "kiosk": ("kiosk", 400, 3),
    **{name: (name, 150, 3) for name in ("laser", "depth camera", "coarse mesh", "noisy")},
    **{f"population {number}": ("laser", 80, 3) for number in (1, 2, 3)},
    "many scans": ("kiosk", 80, 11),
}


def posed(poser, scans):
    faces = []
    for scan in scans:
        with suppress(UnusableCaptureError):
            faces.append(poser.pose(scan)._replace(sampled=None))
    return faces


def training_person(poser, number):
    rng = np.random.default_rng([SEED, 0, number])
    person = Person(rng)
    enrolment = person.scan(random_sensor(rng), "neutral", turn=0.4)
    return posed(poser, [enrolment, *map(person.scan, [SENSORS["kiosk"], random_sensor(rng), random_sensor(rng)])])


def group_person(poser, item):
    name, number = item
    (sensor, _, scans), seed = GROUPS[name], [SEED, 1 + list(GROUPS).index(name)]
    person = Person(np.random.default_rng([*seed, 1 + number]), seed if name.startswith("population") else None)
    enrolment = person.scan(SENSORS[sensor], "neutral", turn=0.3)
    return posed(poser, [enrolment, *(person.scan(SENSORS[sensor]) for _ in range(scans - 1))])


def shape_modes(mean_face, depths):
    """PCA with unseen cells filled in by the modes so far. Mirroring makes each mode symmetric or antisymmetric."""
    space = ShapeSpace(mean_face, np.empty((0, 0)))
    heights = np.array([space.heights(side) for depth in depths for side in (depth, depth[:, ::-1])])
    filled = np.nan_to_num(heights)
    for count in (20, 40, 60, MODES):
        variances, axes = np.linalg.eigh(filled.T @ filled / len(filled))
        variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
        filled = np.where(np.isnan(heights), filled @ axes @ axes.T, heights)
    images = np.zeros((MODES, *space.cells.shape))
    images[:, space.cells] = axes.T
    symmetric = (images * images[..., ::-1]).sum(axis=(1, 2)) > 0
    return {"modes": (axes * np.sqrt(variances)).T.astype(np.float16), "symmetric": symmetric}


def measured(model, people):
    matcher = FaceMatcher(model)
    return [list(map(matcher.measure_posed, faces)) for faces in people if len(faces) > 1]


def with_estimate(model, people):
    """Fit the line that predicts a full score from the vectors alone."""
    matcher = FaceMatcher(replace(model, settings={**model.settings, "estimate": [1, 0]}))
    enrolled = [matcher.template_of(person[0]) for person in people]
    probes, vectors = [matcher.template_of(person[1]) for person in people], np.array([t.vector for t in enrolled])
    quick, full = (
        np.concatenate([matcher.score(probe, vectors, details) for probe in probes])
        for details in (None, [each.details for each in enrolled])
    )
    return replace(model, settings={**model.settings, "estimate": np.polyfit(quick, full, 1).round(3).tolist()})


def calibration_trials(matcher, groups):
    many = [person for person in groups.pop("many scans") if len(person) > 8]
    trials = {name: trials_of(matcher, [(own[:1], own[1:]) for own in people]) for name, people in groups.items()}
    for enrolled, probed in ((3, 1), (8, 1), (1, 3), (3, 3)):
        split = [(own[:enrolled], own[8:]) for own in many]
        trials[f"{enrolled} enrolled, {probed} a probe"] = trials_of(matcher, split, probed)
    return trials


def build(shapes, training, groups):
    arrays = {**shapes, **shape_modes(shapes["mean_face"], [face.depth for faces in training for face in faces])}
    model = Model(Modality.FACE, KIND, SETTINGS, arrays)
    model = with_scatter(model, scatter_of(measured(model, training)))
    groups = {name: measured(model, people) for name, people in groups.items()}
    model = with_estimate(model, groups["studio"][:100])
    trials = calibration_trials(FaceMatcher(model), groups)
    for name, each in trials.items():
        print(f"{name}: EER {eer(each.scores[each.genuine], each.scores[~each.genuine]):.2%} in {len(each):,} trials")
    return calibrated(model, list(trials.values()), "shipped, from simulated scans", CAUTION)


def main():
    with np.load(SHIPPED / "face_shapes.npz") as file:
        shapes = {name: file[name] for name in ("mean_face", "pose_modes")}
    poser = Poser(shapes)
    with Workers() as workers:
        training = list(workers.map(training_person, range(TRAINING_PEOPLE), poser))
        groups = {
            name: list(workers.map(group_person, [(name, number) for number in range(count)], poser))
            for name, (_, count, _) in GROUPS.items()
        }
    build(shapes, training, groups).save(SHIPPED / "face.npz")


if __name__ == "__main__":
    main()
