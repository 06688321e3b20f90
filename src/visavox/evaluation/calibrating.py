"""`visavox calibrate`: fit to the user's own sensors and people, and measure what that changes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from visavox.core import InputError, Modality, Progress, no_progress
from visavox.datasets.manifest import Role, assign_roles, read_rows
from visavox.datasets.workers import Workers
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.evaluation.comparing import compare_all
from visavox.evaluation.features import Features, extract_features
from visavox.evaluation.findings import Problem
from visavox.evaluation.protocol import Protocol
from visavox.evaluation.refitting import Calibrations, Grid, fit_curves, merged
from visavox.evaluation.run import choose_system, narrowed
from visavox.evaluation.scores import FUSED, labelled
from visavox.evaluation.tally import Tally
from visavox.gallery.gallery import Gallery
from visavox.scoring import metrics
from visavox.scoring.calibration import MIN_GENUINE, MIN_IMPOSTOR
from visavox.scoring.fusion import person_folds
from visavox.scoring.policy import Evidence, fuse, judge, ranking
from visavox.scoring.trials import Trials, pair_condition

MIN_PEOPLE = 5
FOLDS = 10


@dataclass(frozen=True)
class Standing:
    """How one modality, or the fusion, does on the data."""

    rank1: float
    eer: float
    cllr: float | None  # None where scores are not calibrated
    decisions: Tally


@dataclass(frozen=True)
class Recalibration:
    calibrations: Calibrations  # of the modalities that changed
    fitted: Mapping[Modality, Sequence[str]]  # the conditions that got a new curve
    too_small: Mapping[Modality, Sequence[str]]  # the conditions that were seen, but too little
    before: Mapping[str, Standing]
    after: Mapping[str, Standing]  # cross-validated over people
    people: int
    settings: Settings
    problems: Sequence[Problem] = ()
    stored_in: Path | None = None


def calibrate_gallery(
    source: Path,
    gallery: Path,
    modalities: Collection[Modality] = (),
    store: bool = True,
    cluster: str | None = None,
    progress: Progress = no_progress,
) -> Recalibration:
    """Nobody is enrolled, and nothing of the people is kept. A gallery that does not exist is created."""
    rows = read_rows(source)
    protocol = Protocol.of(source, rows if any(row.role == Role.PROBE for row in rows) else assign_roles(rows))
    _need_people(protocol)
    recogniser, settings = choose_system(gallery if gallery.exists() else None)
    wanted = [modality for modality in Modality if modality in (modalities or Modality)]
    with Workers(cluster) as workers:
        features = extract_features(protocol, recogniser, wanted, workers, progress)
        problems, protocol = list(features.problems(protocol)), narrowed(protocol, features, recogniser)
        _need_people(protocol)
        raw = compare_all(protocol, features, recogniser, Settings(), workers, progress).raw
    grid = _grid(protocol, features, recogniser, raw)
    result = replace(recalibrate(grid, recogniser, settings, source, progress), problems=problems)
    if not store:
        return result
    with Gallery(gallery) as opened:
        opened.set_calibrations(result.calibrations)
    return replace(result, stored_in=gallery)


def recalibrate(
    grid: Grid, recogniser: Recogniser, settings: Settings, source: Path, progress: Progress = no_progress
) -> Recalibration:
    """A condition gets a curve only if it can be fitted without each fold, so that "after" speaks for it."""
    everything, present = np.ones_like(grid.genuine), recogniser.calibrations
    folds = list(person_folds(grid.probe_people[:, None], np.arange(everything.shape[1]), FOLDS))
    people = len(set(grid.truth[grid.truth >= 0]))
    masks, fits = [everything, *(training for training, _ in folds)], []
    for mask in masks:
        fits.append(fit_curves(grid, mask, recogniser.models, f"calibrated on {people} local people"))
        progress("Fitting", len(fits), len(masks))
    fitted = {m: [c for c in fits[0][m].curves if all(c in fit[m].curves for fit in fits)] for m in grid.trials}
    if not any(fitted.values()):
        raise InputError(source, _too_small(grid))
    final, *partial = (merged(present, _only(fit, fitted), grid, mask) for fit, mask in zip(fits, masks, strict=True))
    held_out = (_rows(grid, each, fold[:, 0]) for each, (_, fold) in zip(partial, folds, strict=True))
    seen = {m: set(trials.conditions[~np.isnan(trials.scores)]) for m, trials in grid.trials.items()}
    return Recalibration(
        {modality: final[modality] for modality in fitted if fitted[modality]},
        {modality: conditions for modality, conditions in fitted.items() if conditions},
        {modality: left for modality in seen if (left := sorted(seen[modality] - set(fitted[modality])))},
        _standings(grid, dict(_rows(grid, present, everything[:, 0])), settings),
        _standings(grid, {row: evidence for fold in held_out for row, evidence in fold}, settings),
        people,
        settings,
    )


def _need_people(protocol: Protocol) -> None:
    people = len({each.person for each in protocol.references} & {each.person for each in protocol.probes})
    if people < MIN_PEOPLE:
        needed = f"at least {MIN_PEOPLE}, and better 20 or more"
        raise InputError(
            protocol.source, f"too little data: {people} people are both enrolled and probed; need {needed}"
        )


def _too_small(grid: Grid) -> str:
    scored = {modality: ~np.isnan(trials.scores) for modality, trials in grid.trials.items()}
    counts = (f"{m} {np.sum(s & grid.genuine)} and {np.sum(s & ~grid.genuine)}" for m, s in scored.items())
    return (
        f"too little data: a kind of sensor needs {MIN_GENUINE} genuine and {MIN_IMPOSTOR} impostor trials even with "
        f"some people held out, and in all there are: {', '.join(counts) or 'none'}; add people or sessions"
    )


def _only(fit: Calibrations, conditions: Mapping[Modality, Sequence[str]]) -> Calibrations:
    return {m: replace(each, curves={name: each.curves[name] for name in conditions[m]}) for m, each in fit.items()}


def _grid(protocol: Protocol, features: Features, recogniser: Recogniser, raw: Mapping[Modality, np.ndarray]) -> Grid:
    people = labelled(each.person for each in (*protocol.references, *protocol.probes)).codes
    columns = len(protocol.references)
    probe_people = people[columns:]
    sides = [[recogniser.pool(features.of(each)) for each in side] for side in (protocol.probes, protocol.references)]
    trials = {}
    for modality in (each for each in features.modalities if not np.isnan(raw[each]).all()):
        qualities = [[own[modality].quality if modality in own else 0 for own in side] for side in sides]
        kinds = [labelled(own[modality].condition if modality in own else "" for own in side) for side in sides]
        conditions = np.array([[pair_condition(a, b) for b in kinds[1].names] for a in kinds[0].names], object)
        trials[modality] = Trials(
            raw[modality].reshape(-1, columns),
            np.outer(qualities[0], qualities[1]),
            conditions[np.ix_(kinds[0].codes, kinds[1].codes)],
            probe_people[:, None] == np.arange(columns),
        )
    if not trials:
        raise InputError(protocol.source, "no modality has usable captures among both the enrolments and the probes")
    return Grid(trials, np.where(probe_people < columns, probe_people, -1), probe_people)


def _rows(grid: Grid, calibrations: Calibrations, chosen: np.ndarray) -> Iterator[tuple[int, dict[Modality, Evidence]]]:
    """The chosen probes' evidence, as a gallery with these calibrations would have it."""
    whole = grid.evidence(calibrations)
    for row in np.flatnonzero(chosen).tolist():
        compared = {modality: each for modality, each in whole.items() if not np.isnan(each.raw[row]).all()}
        parts = {m: [a[row].copy() for a in (e.raw, e.llr, e.floors, e.margins)] for m, e in compared.items()}
        yield (
            row,
            {
                m: Evidence(raw, llr, floors, margins, whole[m].weight)
                for m, (raw, llr, floors, margins) in parts.items()
            },
        )


def _standings(grid: Grid, rows: Mapping[int, Mapping[Modality, Evidence]], settings: Settings) -> dict[str, Standing]:
    """Over the probes that gave evidence: a calibration changes nothing for the others."""
    subsets = {modality.value: [modality] for modality in grid.trials} | {FUSED: list(grid.trials)}
    standings = {}
    for name, subset in subsets.items():
        kept = {row: own for row, each in rows.items() if (own := {m: each[m] for m in subset if m in each})}
        truth = grid.truth[list(kept)]
        if (truth >= 0).any():
            standings[name] = _standing(list(kept.values()), truth, settings)
    return standings


def _standing(probes: Sequence[Mapping[Modality, Evidence]], truth: np.ndarray, settings: Settings) -> Standing:
    scores, tally = np.array([fuse(evidence) for evidence in probes]), Tally()
    for evidence, fused, column in zip(probes, scores, truth.tolist(), strict=True):
        outcome = judge(evidence, settings.identify_rate / len(fused), ()).outcome
        tally.add(outcome, column >= 0, bool(ranking(fused)[0] == column))
    is_llr = all(any(np.isfinite(each.llr).any() for each in evidence.values()) for evidence in probes)
    classes = metrics.split(scores, truth)
    rank1 = float(np.mean(metrics.ranks(scores, truth) == 1))
    return Standing(rank1, metrics.eer(*classes), metrics.cllr(*classes) if is_llr else None, tally)
