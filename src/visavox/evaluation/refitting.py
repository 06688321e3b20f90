"""Calibrations and the lips' weight, fitted on some of a data set's trials and judged on the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from visavox.core import Modality, Model
from visavox.scoring.calibration import MIN_GENUINE, MIN_IMPOSTOR, Calibration, fit_calibration
from visavox.scoring.logistic import fit_logistic
from visavox.scoring.metrics import eer, ranks
from visavox.scoring.policy import Evidence
from visavox.scoring.trials import Trials

Calibrations = Mapping[Modality, Calibration]

_CAUTION = 10.0  # over the number of people: a few people show too little of how alike strangers can be
_LEAST_GAIN = 0.02  # of Cllr
_CLEAR_GAIN_Z = 3.0  # strict, since the gain is measured on the trials that were fitted


@dataclass(frozen=True, eq=False)
class Grid:
    """Every probe against every enrolled person."""

    trials: Mapping[Modality, Trials]  # with arrays (probes, people); NaN scores where a side lacks the modality
    truth: np.ndarray  # (probes,) the person's column, or -1
    probe_people: np.ndarray  # (probes,) the same, with further numbers for strangers

    @property
    def genuine(self) -> np.ndarray:
        return next(iter(self.trials.values())).genuine

    def evidence(self, calibrations: Calibrations) -> dict[Modality, Evidence]:
        """With arrays (probes, people)."""
        return {modality: _evidence(trials, calibrations.get(modality)) for modality, trials in self.trials.items()}

    def people_in(self, chosen: np.ndarray) -> int:
        return len(set(self.probe_people[chosen.any(axis=1)]))


def fit_curves(
    grid: Grid, chosen: np.ndarray, models: Mapping[Modality, Model], name: str
) -> dict[Modality, Calibration]:
    """From the trials marked in (probes, people). A condition with too few trials or people gets no curve."""
    fitted = {}
    for modality, trials in grid.trials.items():
        scored = chosen & ~np.isnan(trials.scores)
        caution = _CAUTION / max(1, grid.people_in(scored))
        fitted[modality] = fit_calibration([trials[scored]], models[modality], name, caution)
    return fitted


def merged(present: Calibrations, fitted: Calibrations, grid: Grid, chosen: np.ndarray) -> dict[Modality, Calibration]:
    """Conditions with no new curve keep their present one.

    A face and a voice are separate evidence and keep their weights. Lips share a source with both, and are often weak.
    """
    joined = dict(present)
    for modality, new in fitted.items():
        if new.curves and (old := present.get(modality)):
            joined[modality] = replace(new, curves={**old.curves, **new.curves}, weight=old.weight)
        elif new.curves:
            joined[modality] = new
    if Modality.LIPS in fitted and fitted[Modality.LIPS].curves:
        joined[Modality.LIPS] = replace(joined[Modality.LIPS], weight=_lip_weight(grid, joined, chosen))
    return joined


def _lip_weight(grid: Grid, calibrations: Calibrations, chosen: np.ndarray) -> float:
    """The lips' weight beside the voice, or else the face: zero unless they clearly help, and harm nothing."""
    llr = {modality: np.where(chosen, each.llr, np.nan) for modality, each in grid.evidence(calibrations).items()}
    for partner in (Modality.VOICE, Modality.FACE):
        both = np.isfinite(llr[Modality.LIPS] + llr.get(partner, np.nan))
        if (both & grid.genuine).sum() < MIN_GENUINE or (both & ~grid.genuine).sum() < MIN_IMPOSTOR:
            continue
        features = np.column_stack([llr[partner][both], llr[Modality.LIPS][both], np.ones(both.sum())])
        fitted = fit_logistic(features, grid.genuine[both], np.array([True, True, False]))
        # The partner keeps its full weight, so the lips get no more than their share beside it.
        weight = min(1.0, float(fitted[1] / max(1.0, fitted[0])))
        alone = np.where(both, llr[partner], np.nan)
        return weight if _clearly_better(alone + weight * llr[Modality.LIPS], alone, grid) else 0.0
    return 0.0


def _clearly_better(fused: np.ndarray, alone: np.ndarray, grid: Grid) -> bool:
    """No fewer probes ranked first, no higher EER, and a lower Cllr across people."""
    scored = ~np.isnan(alone)
    genuine, impostor = scored & grid.genuine, scored & ~grid.genuine
    hits = [np.sum(ranks(scores, grid.truth) == 1) for scores in (fused, alone)]
    errors = [eer(scores[genuine], scores[impostor]) for scores in (fused, alone)]
    signs, shares = np.where(genuine, -1, 1)[scored], np.where(genuine, 1 / genuine.sum(), 1 / impostor.sum())[scored]
    with_lips, without = (shares * np.logaddexp(0, signs * scores[scored]) for scores in (fused, alone))
    gains = np.bincount(np.unique(grid.probe_people[scored.nonzero()[0]], return_inverse=True)[1], without - with_lips)
    doubt = _CLEAR_GAIN_Z * gains.std() / np.sqrt(max(1, len(gains) - 1))
    clear = gains.mean() > doubt and gains.sum() > _LEAST_GAIN * without.sum()
    return bool(clear and hits[0] >= hits[1] and errors[0] <= errors[1])


def _evidence(trials: Trials, calibration: Calibration | None) -> Evidence:
    llr, floors, margins = np.full((3, *trials.scores.shape), np.nan)
    for condition, curve in calibration.curves.items() if calibration else ():
        pairs = trials.conditions == condition
        llr[pairs] = curve.llr(trials.scores[pairs], trials.qualities[pairs])
        floors[pairs], margins[pairs] = curve.floor, curve.margin
    return Evidence(trials.scores, llr, floors, margins, calibration.weight if calibration else 0.0)
