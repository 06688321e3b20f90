"""Calibrations and weights, fitted on some of a data set's comparisons. Arrays are (probes, enrolled people)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from visavox.core import Modality, Model
from visavox.scoring.calibration import MIN_GENUINE, MIN_IMPOSTOR, Calibration, fit_calibration, read
from visavox.scoring.logistic import fit_logistic
from visavox.scoring.metrics import eer, ranks
from visavox.scoring.policy import Compared

Calibrations = Mapping[Modality, Calibration]

_CAUTION = 10.0  # over the number of people: a few people show too little of how alike strangers can be
_LEAST_GAIN = 0.02  # of Cllr
_CLEAR_GAIN_Z = 3.0  # strict, since the gain is measured on the trials that were fitted


def fit_curves(
    compared: Compared, people: np.ndarray, chosen: np.ndarray, models: Mapping[Modality, Model], name: str
) -> dict[Modality, Calibration]:
    """From the chosen trials. `people` (probes,) numbers each probe's person: by their column, if they have one."""
    fitted = {}
    for modality, trials in compared.items():
        scored = chosen & ~np.isnan(trials.scores)
        caution = _CAUTION / max(1, len(set(people[scored.any(axis=1)])))
        fitted[modality] = fit_calibration([trials[scored]], models[modality], name, caution)
    return fitted


def merged(
    present: Calibrations, fitted: Calibrations, compared: Compared, people: np.ndarray, chosen: np.ndarray
) -> dict[Modality, Calibration]:
    """Conditions with no new curve keep their present one. Only a modality that is often weak gets a new weight."""
    joined, new = dict(present), {modality: each for modality, each in fitted.items() if each.curves}
    for modality, own in new.items():
        old = present.get(modality)
        joined[modality] = replace(own, curves={**old.curves, **own.curves}, weight=old.weight) if old else own
    for weak in (modality for modality in new if modality.declaration.veto is None):
        ratios = {m: np.where(chosen, read(each, joined.get(m)).ratios, np.nan) for m, each in compared.items()}
        joined[weak] = replace(joined[weak], weight=_weight(ratios.pop(weak), ratios, people))
    return joined


def truth_of(people: np.ndarray, columns: int) -> np.ndarray:
    """(probes,) each probe's own column, or -1 for a stranger."""
    return np.where(people < columns, people, -1)


def _weight(weak: np.ndarray, others: Mapping[Modality, np.ndarray], people: np.ndarray) -> float:
    """Beside the voice, or else a face: zero unless it clearly helps, and harms nothing."""
    genuine = people[:, None] == np.arange(weak.shape[1])
    for partner in reversed(list(others.values())):
        both = np.isfinite(weak + partner)
        if (both & genuine).sum() < MIN_GENUINE or (both & ~genuine).sum() < MIN_IMPOSTOR:
            continue
        features = np.column_stack([partner[both], weak[both], np.ones(both.sum())])
        fitted = fit_logistic(features, genuine[both], np.array([True, True, False]))
        # The partner keeps its full weight, so the other gets no more than its share beside it.
        weight = min(1.0, float(fitted[1] / max(1.0, fitted[0])))
        alone = np.where(both, partner, np.nan)
        return weight if _clearly_better(alone + weight * weak, alone, genuine, people) else 0.0
    return 0.0


def _clearly_better(fused: np.ndarray, alone: np.ndarray, own: np.ndarray, people: np.ndarray) -> bool:
    """No fewer probes ranked first, no higher EER, and a lower Cllr across people."""
    scored = ~np.isnan(alone)
    genuine, impostor = scored & own, scored & ~own
    hits = [np.sum(ranks(scores, truth_of(people, own.shape[1])) == 1) for scores in (fused, alone)]
    errors = [eer(scores[genuine], scores[impostor]) for scores in (fused, alone)]
    signs, shares = np.where(genuine, -1, 1)[scored], np.where(genuine, 1 / genuine.sum(), 1 / impostor.sum())[scored]
    with_weak, without = (shares * np.logaddexp(0, signs * scores[scored]) for scores in (fused, alone))
    gains = np.bincount(np.unique(people[scored.nonzero()[0]], return_inverse=True)[1], without - with_weak)
    doubt = _CLEAR_GAIN_Z * gains.std() / np.sqrt(max(1, len(gains) - 1))
    clear = gains.mean() > doubt and gains.sum() > _LEAST_GAIN * without.sum()
    return bool(clear and hits[0] >= hits[1] and errors[0] <= errors[1])
