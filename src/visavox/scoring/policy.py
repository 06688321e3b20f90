"""From each modality's evidence to match, no match or inconclusive."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from visavox.core import Modality, Outcome

_CLEAR_LEAD = math.log(10)  # the best candidate must be this much likelier than the next
_CORROBORATION = 2.0  # a second modality's support that counts despite its margin: strangers seldom pass its floor too


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one modality says of one probe. Arrays are (people,)."""

    raw: np.ndarray  # NaN where there is nothing to compare
    llr: np.ndarray  # NaN also where the pair's condition has no calibration
    floors: np.ndarray
    margins: np.ndarray
    weight: float


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    threshold: float | None = None


def threshold(rate_per_pair: float) -> float:
    """The log-likelihood ratio that impostors pass at this rate or less.

    Calibrated normal impostor scores have mean -m and variance 2m. Whatever m is, at most Phi(-sqrt(2t)) of them
    exceed t. So the bound holds for any matcher, strong or weak, and for any sum of independent ones.
    """
    return NormalDist().inv_cdf(rate_per_pair) ** 2 / 2


def fuse(evidence: Mapping[Modality, Evidence]) -> np.ndarray:
    """Fused scores (people,): NaN with nothing to compare, and raw scores if no calibration applies to anyone."""
    raw, llr = (np.array([getattr(each, name) for each in evidence.values()]) for name in ("raw", "llr"))
    fused = np.nansum(raw if np.isnan(llr).all() else _weights(evidence) * llr, axis=0)
    return np.where(np.isnan(raw).all(axis=0), np.nan, fused)


def ranking(fused: np.ndarray) -> np.ndarray:
    """Indices of the people who were compared, best first."""
    compared = np.flatnonzero(~np.isnan(fused))
    return compared[np.argsort(-fused[compared], kind="stable")]


def judge(evidence: Mapping[Modality, Evidence], rate_per_pair: float, required: Collection[Modality]) -> Verdict:
    """The verdict on the best candidate. At least one person must have been compared."""
    fused = fuse(evidence)
    best, *others = ranking(fused)[:2]
    counted = {modality: each for modality, each in evidence.items() if not np.isnan(each.llr[best])}
    if all(np.isnan(each.llr).all() for each in evidence.values()):
        return Verdict(Outcome.INCONCLUSIVE, "This kind of capture is not calibrated, so it cannot decide a match.")
    needed = threshold(rate_per_pair) + _distrusted(evidence, best)
    if fused[best] < threshold(rate_per_pair):
        return Verdict(Outcome.NO_MATCH, f"The {_listed(counted or evidence)} did not match.", needed)
    if against := [modality for modality, each in counted.items() if each.llr[best] < each.floors[best]]:
        return Verdict(Outcome.NO_MATCH, f"The {_listed(against)} did not match.", needed)
    if fused[best] < needed:  # enough on a sensor like the calibration's, but this one may not be
        return Verdict(Outcome.INCONCLUSIVE, f"The {_listed(counted)} came close, but not enough to be sure.", needed)
    if missing := [modality for modality in required if modality not in counted]:
        return Verdict(Outcome.INCONCLUSIVE, f"The required {_listed(missing)} could not be compared.", needed)
    if others and fused[best] - fused[others[0]] < _CLEAR_LEAD:
        return Verdict(Outcome.INCONCLUSIVE, "Two people are too close to tell apart.", needed)
    return Verdict(Outcome.MATCH, f"The {_listed(counted)} matched.", needed)


def resembles(evidence: Mapping[Modality, Evidence], person: int, fused: float, rate_per_pair: float) -> bool:
    """Whether a person reaches their own threshold, by their score from `fuse` or in any one calibrated modality."""
    llr = np.array([each.llr[person] for each in evidence.values()])
    if np.isnan(llr).all():
        return False
    return bool(max(fused, np.nanmax(llr)) >= threshold(rate_per_pair) + _distrusted(evidence, person))


def _distrusted(evidence: Mapping[Modality, Evidence], person: int) -> float:
    """Each modality's margin comes off its own support, so a cautious one never costs another its match."""
    llr, margins = np.array([(each.llr[person], each.margins[person]) for each in evidence.values()]).T
    if np.isnan(llr).all():
        return 0.0
    distrusted = np.clip(llr - _CORROBORATION, 0, margins)
    strongest = np.nanargmax(llr - margins)
    distrusted[strongest] = margins[strongest]  # it has nothing to corroborate
    return float(np.nansum(_weights(evidence)[:, person] * distrusted))


def _weights(evidence: Mapping[Modality, Evidence]) -> np.ndarray:
    """(modalities, people). Weights discount what modalities share, so one that stands alone counts in full."""
    alone = np.sum([~np.isnan(each.llr) for each in evidence.values()], axis=0) == 1
    return np.where(alone, 1.0, [[each.weight] for each in evidence.values()])


def _listed(modalities: Collection[Modality]) -> str:
    *first, last = (modality.value for modality in Modality if modality in modalities)
    return f"{', '.join(first)} and {last}" if first else last
