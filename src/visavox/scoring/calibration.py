"""Raw scores to log-likelihood ratios, with the caution that keeps the false-match promise."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from visavox.core import Modality, Model
from visavox.scoring.logistic import fit_logistic
from visavox.scoring.policy import LOWEST_THRESHOLD, threshold
from visavox.scoring.trials import Trials

MIN_GENUINE, MIN_IMPOSTOR = 20, 100  # a condition with fewer trials gets no curve
_GENUINE_BELOW_LENIENT_FLOOR = 0.001
_CORROBORATION = 2.0  # counts despite the margin: too little to match, and strangers seldom pass the floor


@dataclass(frozen=True)
class Curve:
    """Two straight lines, for the poorest and the best pairs seen; a pair's quality interpolates between them."""

    qualities: Sequence[float]  # (2,) poorest, best
    slopes: Sequence[float]  # (2,)
    offsets: Sequence[float]  # (2,)
    genuine_trials: int
    impostor_trials: int
    floor: float = 0.0  # a ratio below this is a clear mismatch
    margin: float = 0.0  # how much of a positive ratio is distrusted: strangers in the same room may gain it too

    def llr(self, scores: np.ndarray, qualities: np.ndarray) -> np.ndarray:
        slope, offset = (np.interp(qualities, self.qualities, ends) for ends in (self.slopes, self.offsets))
        # Nothing is known of pairs poorer than any seen, so their evidence fades.
        return (slope * scores + offset) * np.minimum(1, (qualities + 1e-9) / (self.qualities[0] + 1e-9))

    def trusted(self, ratios: np.ndarray) -> np.ndarray:
        """Zero at a positive floor, and less the whole margin at any threshold. It rises strictly with the ratio."""
        floor = max(self.floor, 0.0)
        margin = max(self.margin, floor)
        return ratios - np.interp(ratios, [floor + _CORROBORATION, margin + LOWEST_THRESHOLD], [floor, margin])

    @property
    def lowest_supported_rate(self) -> float:
        """The smallest false-match rate a pair that this many trials can vouch for, by the rule of three."""
        return 3 / self.impostor_trials


@dataclass(frozen=True)
class Calibration:
    name: str  # says in each decision where the calibration came from
    model_id: str
    curves: Mapping[str, Curve]  # by `pair_condition`
    weight: float = 1.0  # in the fused sum, 0 to 1

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Calibration:
        return cls(**{**fields, "curves": {name: Curve(**curve) for name, curve in fields["curves"].items()}})


def read(trials: Trials, calibration: Calibration | None) -> Trials:
    """The comparisons with their evidence."""
    ratios, trusted, floors, rates = np.full((4, *trials.scores.shape), np.nan)
    for condition, curve in calibration.curves.items() if calibration else ():
        if (pairs := trials.conditions == condition).any():
            ratios[pairs] = curve.llr(trials.scores[pairs], trials.qualities[pairs])
            trusted[pairs] = curve.trusted(ratios[pairs])
            floors[pairs], rates[pairs] = curve.floor, curve.lowest_supported_rate
    name, weight = (calibration.name, calibration.weight) if calibration else (None, 0.0)
    measured = trials.scores, trials.qualities, trials.conditions, trials.genuine
    return Trials(*measured, ratios, trusted, floors, weight, rates, name)


def fit_calibration(groups: Sequence[Trials], model: Model, name: str, caution: float = 0.0) -> Calibration:
    """A curve for each condition with enough trials.

    Each group is one setting (a sensor, a room) in which the false-match rate must hold on its own.
    `caution` raises the threshold further, in natural-log units, for settings that no group covers.
    """
    curves = {}
    for condition in sorted(set().union(*(group.conditions for group in groups))):
        parts = [group[group.conditions == condition] for group in groups]
        trials = Trials.joined(parts)
        if trials.genuine.sum() >= MIN_GENUINE and (~trials.genuine).sum() >= MIN_IMPOSTOR:
            curve = _fit_lines(trials)
            margin = max(margin_for(curve, part) for part in [*parts, trials]) + caution
            curves[str(condition)] = replace(curve, floor=_floor(curve, trials, model.modality), margin=margin)
    return Calibration(name, model.id, curves)


def calibrated(model: Model, groups: Sequence[Trials], name: str, caution: float = 0.0) -> Model:
    """The model with its calibration inside."""
    return replace(model, calibration=fit_calibration(groups, model, name, caution).to_json())


def _fit_lines(trials: Trials) -> Curve:
    poorest, best = np.quantile(trials.qualities, [0.01, 0.99])
    share = np.interp(trials.qualities, [poorest, best], [0, 1])
    centre = (trials.scores[trials.genuine].mean() + trials.scores[~trials.genuine].mean()) / 2
    spread = trials.scores.std() or 1.0
    ends = np.column_stack([1 - share, share])
    features = np.hstack([ends * ((trials.scores - centre) / spread)[:, None], ends])
    # The two lines part only as far as the data insists.
    together = np.kron(np.eye(2), [[1, -1], [-1, 1]]) * 0.5 / trials.genuine.sum()
    weights = fit_logistic(features, trials.genuine, np.array([True, True, False, False]), together)
    slopes = weights[:2] / spread
    counts = int(trials.genuine.sum()), int((~trials.genuine).sum())
    return Curve([float(poorest), float(best)], slopes.tolist(), (weights[2:] - slopes * centre).tolist(), *counts)


def margin_for(curve: Curve, trials: Trials) -> float:
    """How far the threshold must rise for these impostors to keep every rate that their number can show."""
    impostors = curve.llr(trials.scores, trials.qualities)[~trials.genuine]
    if len(impostors) < MIN_IMPOSTOR:
        return 0.0
    rates = np.geomspace(0.01, min(0.01, 3 / len(impostors)), 12)
    return max(0.0, float(np.max(np.quantile(impostors, 1 - rates) - [threshold(rate) for rate in rates])))


def floor_for(curve: Curve, trials: Trials, impostors_above: float) -> float:
    """The ratio that only this share of the impostors pass, and never below 0."""
    impostors = curve.llr(trials.scores, trials.qualities)[~trials.genuine]
    return max(0.0, float(np.quantile(impostors, 1 - impostors_above)))


def _floor(curve: Curve, trials: Trials, modality: Modality) -> float:
    if (veto := modality.declaration.veto) is None:  # a strict floor would turn away people whom the others know
        llr = curve.llr(trials.scores, trials.qualities)
        return min(-np.log(100), float(np.quantile(llr[trials.genuine], _GENUINE_BELOW_LENIENT_FLOOR)))
    return floor_for(curve, trials, 1 - veto)
