"""`visavox train face`: refit the learned vector, and the calibration, to a user's own scanner and people."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from visavox import media
from visavox.core import InputError, Modality, Model, Progress, Scan, UnusableCaptureError, no_progress
from visavox.datasets.manifest import Row
from visavox.datasets.workers import Workers
from visavox.face.matcher import FaceMatcher, Measures
from visavox.scoring.calibration import calibrated
from visavox.scoring.trials import Trials
from visavox.training.face.discriminant import Scatter, projection

Person = Sequence[Measures]

MIN_PEOPLE = 3
_MIN_TO_CALIBRATE, _HELD_OUT_LIMITS = 40, (20, 300)
_PROBES = 4  # of each held-out person, at most
# What the shipped model counts for, in people: a mean needs far fewer than a covariance.
_PRIOR_PEOPLE, _PRIOR_PEOPLE_FOR_CENTRE = 100, 10


def train(
    rows: Sequence[Row], workers: Workers, progress: Progress = no_progress, *, seed: int = 0, caution: float = 1.0
) -> Model:
    """The shipped model moved towards these people, calibrated on a quarter of them (20 at least) if there are 40.

    `caution` raises the match threshold, in natural-log units.
    """
    base = Model.shipped(Modality.FACE)
    named = _measured(rows, FaceMatcher(base), workers, progress)
    people, held_out = _split(named, seed)
    prior = Scatter(*(base.arrays[name].astype(np.float64) for name in Scatter._fields))
    shares = (len(people) / (len(people) + weight) for weight in (_PRIOR_PEOPLE, _PRIOR_PEOPLE_FOR_CENTRE))
    model = with_scatter(base, prior.towards(scatter_of(people), *shares))
    model = replace(model, settings={**model.settings, "training_people": sorted(named)})
    if not held_out:
        return model
    trials = trials_of(FaceMatcher(model), [(person[:1], person[1 : 1 + _PROBES]) for person in held_out])
    return calibrated(model, [trials], f"{len(held_out)} people held out of training", caution)


def scatter_of(people: Sequence[Person]) -> Scatter:
    return Scatter.of([np.array([scan.coefficients for scan in person], np.float64) for person in people])


def with_scatter(model: Model, scatter: Scatter) -> Model:
    """The model with the vector that this scatter gives, and no calibration."""
    axes = projection(scatter, model.arrays["symmetric"], model.settings["length"], model.settings["ridge"])
    arrays = {name: array.astype(np.float32) for name, array in scatter._asdict().items()}
    return replace(model, arrays={**model.arrays, **arrays, "projection": axes}, calibration=None)


def trials_of(matcher: FaceMatcher, people: Sequence[tuple[Person, Person]], scans_per_probe: int = 1) -> Trials:
    """Everyone against everyone, from each person's scans to enrol and scans to probe with."""
    probes, references = [], []
    for number, (enrolled, probed) in enumerate(people):
        references.append((str(number), matcher.pool([matcher.template_of(scan) for scan in enrolled])))
        templates = [matcher.template_of(scan) for scan in probed]
        starts = range(0, len(templates), scans_per_probe)
        probes += [(str(number), matcher.pool(templates[start : start + scans_per_probe])) for start in starts]
    return Trials.between(matcher, probes, references)


def _measured(rows: Sequence[Row], matcher: FaceMatcher, workers: Workers, progress: Progress) -> dict[str, Person]:
    """Each person's distinct usable scans. A copy would teach that a person's scans never differ."""
    rows = sorted(rows, key=lambda row: (row.person, row.session, row.path))
    people: dict[str, dict[bytes, Measures]] = defaultdict(dict)
    for done, (row, found) in enumerate(zip(rows, workers.map(_measure, rows, matcher), strict=True), 1):
        if isinstance(found, str):
            logging.getLogger("visavox").warning("Left out %s: %s", row.path, found)
        elif found:
            people[row.person][found.surface] = found
        progress("Posing faces", done, len(rows))
    return {name: list(scans.values()) for name, scans in people.items()}


def _measure(matcher: FaceMatcher, row: Row) -> Measures | str | None:
    """A scan's measures, or why it is useless; None for another kind of file."""
    scan = media.read(row.path)
    try:
        return matcher.measure(scan) if isinstance(scan, Scan) else None
    except UnusableCaptureError as error:
        return str(error)


def _split(named: Mapping[str, Person], seed: int) -> tuple[list[Person], list[Person]]:
    """The people to train on and those to calibrate on. A single scan shows nothing of how a person varies."""
    people = [person for person in named.values() if len(person) > 1]
    if len(people) < MIN_PEOPLE:
        cause = f"{len(people)} people have two or more usable face scans; training needs {MIN_PEOPLE}"
        raise InputError("the training data", cause)
    people = [people[index] for index in np.random.default_rng(seed).permutation(len(people))]
    held_out = int(np.clip(len(people) // 4, *_HELD_OUT_LIMITS)) if len(people) >= _MIN_TO_CALIBRATE else 0
    return people[held_out:], people[:held_out]
