"""Rebuild the statistics and the calibration that ship for portraits. Takes about ten minutes on one core.

    python recipes/portrait.py LFW_FOLDER CACHE_FOLDER

Only means over several people, a whitening and a small regression are kept: no photo, and nobody's embedding.
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from portrait_shots import KINDS, gather
from sklearn.neural_network import MLPRegressor

from visavox.core import Modality, Model
from visavox.portrait import templates
from visavox.portrait.conditions import Conditions, unit, with_strength
from visavox.portrait.matcher import template_of
from visavox.portrait.pretrained import DETECTOR, EMBEDDER, STATISTICS, answer
from visavox.scoring.calibration import fit_calibration, floor_for, margin_for
from visavox.scoring.trials import Trials

FOLDS = 4
STRENGTHS = (0.6, 1, 1.4)  # of each known shift
UNTOUCHED = 0.2  # the prior share of pictures with none
FEWEST_FOR_A_MEAN, LEAST_SHIFT = 6, 0.15
CAUTION = 1.1  # on the margin, for settings and populations unlike any here
OF_A_DRAWING = 0.25  # the fidelity that sets it aside
NAME = "shipped: real photos (LFW and London), plain and degraded"


def fit_conditions(plain, large, small):
    known = np.concatenate([unit(plain[name].embeddings) for name in ("train", "singles")])
    mean = known.mean(axis=0)
    originals = {photo: unit(each) - mean for shots in plain.values() for photo, each in zip(*shots[1:3], strict=True)}

    def before_and_after(shots):
        return np.array([originals[photo] for photo in shots.photos]), unit(shots.embeddings) - mean

    shifts = [shift_of(*before_and_after(shots)) for shots in large + small if len(shots.photos) >= FEWEST_FOR_A_MEAN]
    shifts = np.array([each for each in shifts if np.linalg.norm(each) > LEAST_SHIFT])
    shifts = np.vstack([shifts, unit(plain["london"].embeddings).mean(axis=0) - mean])
    variances, axes = np.linalg.eigh(np.eye(128) + 128 * shifts.T @ shifts / len(shifts))
    treated = [shots for shots in large + small if len(shots.photos)]
    fidelities = np.concatenate([np.sum(unit(a) * unit(b), axis=1) for a, b in map(before_and_after, treated)])
    fidelities = np.r_[fidelities, np.full(len(plain["drawings"].photos), OF_A_DRAWING)]
    inputs = np.concatenate([with_strength(shots.cues, shots.embeddings) for shots in [*treated, plain["drawings"]]])
    arrays = mean, *mixture(shifts, np.cov(known.T)), axes / np.sqrt(variances), *regression(inputs, fidelities)
    return Conditions(*(np.asarray(each, np.float32) for each in arrays))


def shift_of(before, after):
    """What is added to everyone, beside the fading of what was there."""
    added = after - before * np.sum(before * after) / np.sum(before**2)
    mean = added.mean(axis=0)
    return mean * max(0, 1 - added.var(axis=0, ddof=1).sum() / len(added) / (mean @ mean))  # less its noise


def mixture(shifts, covariance):
    shifts = np.concatenate([*(strength * shifts for strength in STRENGTHS), np.zeros((1, 128))])
    priors = np.r_[np.full(len(shifts) - 1, (1 - UNTOUCHED) / (len(shifts) - 1)), UNTOUCHED]
    detectors = shifts @ np.linalg.inv(covariance + 0.1 / 128 * np.eye(128))
    return shifts, detectors, np.log(priors) - np.sum(shifts * detectors, axis=1) / 2


def regression(inputs, fidelities):
    centres, scales, gain = inputs.mean(axis=0), inputs.std(axis=0), 5
    network = MLPRegressor(hidden_layer_sizes=[64], alpha=0.3, early_stopping=True, random_state=0)
    network.fit(((inputs - centres) / scales).clip(-4, 4), gain * (fidelities - fidelities.mean()))
    (hidden, output), (biases, bias) = network.coefs_, network.intercepts_
    return centres, scales, hidden, biases, output[:, 0] / gain, bias[0] / gain + fidelities.mean()


def usable(conditions, shots):
    """(person, photo, template) of what the product would not set aside."""
    shots = shots.take(shots.admitted.astype(bool))
    made = (template_of(conditions, *shot) for shot in zip(shots.embeddings, shots.cues, strict=True))
    return [each for each in zip(shots.people, shots.photos, made, strict=True) if each[2]]


def trials(probes, references):
    """Of different photos; and of each pair once, if the two sides are the same."""
    people, photos, enrolled = map(np.array, zip(*references, strict=True))
    vectors, qualities = np.stack([each.vector for each in enrolled]), np.array([each.quality for each in enrolled])
    parts = []
    for person, photo, probe in probes:
        kept = photos > photo if probes is references else photos != photo
        conditions = np.full(kept.sum(), probe.condition, object)
        scores = templates.scores(probe, vectors[kept])
        parts.append(Trials(scores, probe.quality * qualities[kept], conditions, people[kept] == person))
    return Trials.joined(parts)


def unseen_settings(plain, large, small):
    """For each large setting, by statistics fitted without it: (its number, within it, against plain photos)."""
    for fold in range(FOLDS):
        held = [number for number in range(len(large)) if number // len(KINDS) % FOLDS == fold]
        conditions = fit_conditions(plain, [shots for number, shots in enumerate(large) if number not in held], small)
        originals = usable(conditions, plain["train"]) + usable(conditions, plain["london"])
        for number in held:
            if len(made := usable(conditions, large[number])) > 1:
                people = {person for person, _, _ in made}
                yield number, trials(made, made), trials(made, [each for each in originals if each[0] in people])


def calibration_curve(conditions, plain, settings, model):
    """Fitted where true pairs are from different days. Its margin holds in the studio too, and in each setting."""
    lfw, london = (usable(conditions, plain[name]) for name in ("train", "london"))
    fitted = [trials(lfw, lfw), *(part for number, *parts in settings if not in_studio(number) for part in parts)]
    calibration = fit_calibration([Trials.joined(fitted)], model, NAME)
    groups = {}
    for number, within, _ in settings:
        groups.setdefault((number % len(KINDS), in_studio(number)), []).append(within)
    studio, curve = trials(london, london), calibration.curves[templates.CONDITION]
    curve = replace(curve, margin=max(margin_for(curve, each) for each in (fitted[0], studio)))
    curve = wary_of_poor_pairs(curve, [Trials.joined(parts) for parts in groups.values()])
    floor = floor_for(curve, studio, 1 - Modality.PORTRAIT.declaration.veto)
    curve = replace(curve, floor=floor, margin=curve.margin + CAUTION)
    return replace(calibration, curves={templates.CONDITION: curve})


def in_studio(number):
    return number // len(KINDS) % 3 == 1


def wary_of_poor_pairs(curve, groups):
    """Flattens the poor pairs' line until the margin holds in every group, so that good pictures do not pay."""
    curve = replace(curve, offsets=[min(curve.offsets[0], -0.5), curve.offsets[1]])  # a score of 0 is never support
    for share in np.arange(1, 0.1, -0.02).tolist():
        slopes, offsets = ([share * poor, best] for poor, best in (curve.slopes, curve.offsets))
        if all(
            margin_for(wary := replace(curve, slopes=slopes, offsets=offsets), each) <= curve.margin for each in groups
        ):
            return wary
    raise SystemExit("No line for poor pairs keeps the false-match rate in every setting.")


def main(lfw, kept_in):
    kept_in.mkdir(exist_ok=True)
    plain, large, small = gather(lfw, kept_in)
    conditions = fit_conditions(plain, large, small)
    answers = {"detector_answer": answer("detector", DETECTOR.read())}
    answers["embedder_answer"] = answer("embedder", EMBEDDER.read())
    model = Model(Modality.PORTRAIT, "portrait-sface", {}, asdict(conditions) | answers)
    calibration = calibration_curve(conditions, plain, list(unseen_settings(plain, large, small)), model)
    print(calibration)
    replace(model, calibration=calibration.to_json()).save(STATISTICS)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
