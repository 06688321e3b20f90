"""`visavox calibrate`: fit to the user's own sensors and people, and measure what that changes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from visavox.core import InputError, Modality, Progress, no_progress
from visavox.core.addresses import Location, shown
from visavox.datasets.manifest import Role, assign_roles, read_rows
from visavox.datasets.workers import Workers
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.evaluation.comparing import compare_all
from visavox.evaluation.failures import Problem
from visavox.evaluation.features import extract_features
from visavox.evaluation.protocol import Protocol
from visavox.evaluation.refitting import Calibrations, fit_curves, merged, truth_of
from visavox.evaluation.run import choose_system, narrowed
from visavox.evaluation.scores import FUSED, labelled
from visavox.evaluation.vetting import Accuracy, accuracies, mislabelled, trials_lacking
from visavox.gallery.gallery import Gallery
from visavox.scoring.calibration import read
from visavox.scoring.fusion import person_folds
from visavox.scoring.policy import Compared
from visavox.store import gallery_exists

MIN_PEOPLE = 5
FOLDS = 10
_MOST_NAMED = 10


@dataclass(frozen=True)
class Recalibration:
    calibrations: Calibrations  # of the modalities that changed
    fitted: Mapping[Modality, Sequence[str]]  # the conditions that got a new curve
    too_small: Mapping[Modality, Mapping[str, str]]  # the conditions that were seen too little, and what they need
    rejected: Mapping[Modality, str]  # why a fit was not kept
    before: Mapping[str, Accuracy]
    after: Mapping[str, Accuracy]  # cross-validated over people
    people: int
    settings: Settings
    problems: Sequence[Problem] = ()
    stored_in: str | None = None


def calibrate_gallery(
    source: Path,
    gallery: Location,
    modalities: Collection[Modality] = (),
    store: bool = True,
    cluster: str | None = None,
    progress: Progress = no_progress,
) -> Recalibration:
    """Nobody is enrolled, and nothing of the people is kept. A gallery that does not exist is created."""
    rows = read_rows(source)
    protocol = Protocol.of(source, rows if any(row.role == Role.PROBE for row in rows) else assign_roles(rows))
    _need_people(protocol)
    recogniser, settings = choose_system(gallery if gallery_exists(gallery) else None)
    wanted = [modality for modality in Modality if modality in (modalities or Modality)]
    with Workers(cluster) as workers:
        features = extract_features(protocol, recogniser, wanted, workers, progress)
        problems, protocol = list(features.problems(protocol)), narrowed(protocol, features, recogniser)
        _need_people(protocol)
        compared, _ = compare_all(protocol, features, recogniser, Settings(), workers, progress)
    names = [each.person for each in protocol.references]
    people = labelled([*names, *(each.person for each in protocol.probes)]).codes[len(names) :]
    genuine = people[:, None] == np.arange(len(names))
    grid = {
        m: replace(each.mapped(lambda a: a.reshape(genuine.shape)), genuine=genuine) for m, each in compared.items()
    }
    result = replace(recalibrate(grid, people, names, recogniser, settings, source, progress), problems=problems)
    if not store:
        return result
    with Gallery(gallery) as opened:
        opened.set_calibrations(result.calibrations)
    return replace(result, stored_in=shown(gallery))


def recalibrate(
    compared: Compared,
    people: np.ndarray,
    names: Sequence[str],
    recogniser: Recogniser,
    settings: Settings,
    source: Path,
    progress: Progress = no_progress,
) -> Recalibration:
    """Arrays are (probes, names). `people` (probes,) numbers each probe's person: by their column, if they have one.

    A condition gets a curve only if it can be fitted without each fold, so that "after" speaks for it.
    """
    own = {modality: recogniser.models_of(modality)[-1] for modality in compared}
    models = {modality: each.load() for modality, each in own.items()}
    present = {modality: each.calibration for modality, each in own.items() if each.calibration}
    truth, rate = truth_of(people, len(names)), settings.identify_rate
    compared = {modality: read(each, present.get(modality)) for modality, each in compared.items()}
    if suspects := mislabelled(compared, truth, names, rate):
        raise InputError(source, f"nothing was stored, as some labels look wrong: {_named(suspects)}")

    folds = list(person_folds(people[:, None], np.arange(len(names)), FOLDS))
    masks, enrolled = [np.ones_like(folds[0][0]), *(training for training, _ in folds)], len(set(truth[truth >= 0]))
    lacking = {modality: dict(trials_lacking(modality, each, masks)) for modality, each in compared.items()}
    fits = []
    for mask in masks:
        fit = fit_curves(compared, people, mask, models, f"calibrated on {enrolled} local people")
        curves = {m: {name: c for name, c in each.curves.items() if name not in lacking[m]} for m, each in fit.items()}
        fits.append({modality: replace(fit[modality], curves=curves[modality]) for modality in fit if curves[modality]})
        progress("Fitting", len(fits), len(masks))
    if not fits[0]:
        needs = "; ".join(need for conditions in lacking.values() for need in conditions.values())
        raise InputError(source, f"too little data: {needs}; add people or sessions")

    def held_out(kept: Collection[Modality]) -> dict[str, Accuracy]:
        read_anew = {modality: each.mapped(np.copy) for modality, each in compared.items()}
        read_anew = {m: replace(each, weights=np.zeros(each.scores.shape)) for m, each in read_anew.items()}
        for fit, (training, fold) in zip(fits[1:], folds, strict=True):
            calibrations = merged(present, {m: fit[m] for m in kept}, compared, people, training)
            for modality, each in compared.items():
                read_anew[modality][fold[:, 0]] = read(each[fold[:, 0]], calibrations.get(modality))
        return accuracies(read_anew, truth, rate)

    before, after = accuracies(compared, truth, rate), held_out(fits[0])
    rejected = {modality: fault for modality in fits[0] if (fault := after[modality].fault(before[modality]))}
    kept = {modality: each for modality, each in fits[0].items() if modality not in rejected}
    after = held_out(kept) if rejected and kept else after
    if kept and (fault := after[FUSED].fault(before[FUSED])):
        rejected |= dict.fromkeys(kept, f"with the others {fault}")
    if len(rejected) == len(fits[0]):
        faults = "; ".join(f"the {modality} calibration was not stored, as {why}" for modality, why in rejected.items())
        suspects = mislabelled(compared, truth, names, None)
        raise InputError(source, faults + (f". Check the labels: {_named(suspects)}" if suspects else ""))
    final = merged(present, kept, compared, people, masks[0])
    fitted, too_small = {m: list(each.curves) for m, each in kept.items()}, {m: c for m, c in lacking.items() if c}
    return Recalibration({m: final[m] for m in kept}, fitted, too_small, rejected, before, after, enrolled, settings)


def _named(suspects: Mapping[str, str]) -> str:
    listed = [f"{name}'s probes look like {other}" for name, other in list(suspects.items())[:_MOST_NAMED]]
    more = f" and {len(suspects) - len(listed):,} more" if len(suspects) > len(listed) else ""
    return f"{', '.join(listed)}{more}; correct them, or leave these people out"


def _need_people(protocol: Protocol) -> None:
    people = len({each.person for each in protocol.references} & {each.person for each in protocol.probes})
    if people < MIN_PEOPLE:
        needed = f"at least {MIN_PEOPLE}, and better 20 or more"
        raise InputError(
            protocol.source, f"too little data: {people} people are both enrolled and probed; need {needed}"
        )
