"""The decision rule: from each modality's evidence to match, no match or inconclusive."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from operator import attrgetter
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from visavox.core import Modality, Outcome
from visavox.scoring.trials import Trials

Compared = Mapping[Modality, Trials]
"""Calibrated comparisons of one shape, by modality. At least one is given."""
Part = Callable[[Trials], np.ndarray]

_RATIOS, _TRUSTED = attrgetter("ratios"), attrgetter("trusted")
CLEAR_LEAD = math.log(10)  # the best candidate must be this much likelier than the next
_LAXEST_RATE = 0.01  # margins are fitted from here down
_LAST = -1e9  # puts raw scores behind all evidence


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str


def threshold(rate_per_pair: float) -> float:
    """The log-likelihood ratio that impostors pass at this rate or less.

    Calibrated normal impostor scores have mean -m and variance 2m. Whatever m is, at most Phi(-sqrt(2t)) of them
    exceed t. So the bound holds for any matcher, strong or weak, and for any sum of independent ones.
    """
    return NormalDist().inv_cdf(min(rate_per_pair, _LAXEST_RATE)) ** 2 / 2


LOWEST_THRESHOLD = threshold(_LAXEST_RATE)


def judge(compared: Compared, needed: float, required: Collection[Modality] = ()) -> Verdict:
    """The verdict on the best candidate, from arrays (people,) in which someone was compared."""
    score, supported = fuse(compared), support(compared) >= needed
    best, *others = [person for person in ranking(compared)[:2] if counted(compared, person)] or [None]
    if best is None:
        return Verdict(Outcome.INCONCLUSIVE, "This kind of capture is not calibrated, so it cannot decide a match.")
    agreed = counted(compared, best)
    vetoed = np.any([each.ratios < each.floors for each in compared.values()], axis=0)
    if score[best] < needed + caution(compared)[best] or vetoed[best]:
        if (disputed := np.flatnonzero(supported & vetoed)).size:
            return Verdict(Outcome.INCONCLUSIVE, f"The {_listed(counted(compared, disputed[0]))} disagree.")
        return Verdict(Outcome.NO_MATCH, f"The {_listed(agreed)} did not match.")
    if missing := [modality for modality in required if modality not in agreed]:
        return Verdict(Outcome.INCONCLUSIVE, f"The required {_listed(missing)} could not be compared.")
    if others and score[best] - score[others[0]] < CLEAR_LEAD:
        return Verdict(Outcome.INCONCLUSIVE, "Two people are too close to tell apart.")
    if any(set(agreed).isdisjoint(counted(compared, rival)) for rival in np.flatnonzero(supported & ~vetoed).tolist()):
        return Verdict(Outcome.INCONCLUSIVE, "The captures match two different people.")
    return Verdict(Outcome.MATCH, f"The {_listed(agreed)} matched.")


def fuse(compared: Compared) -> np.ndarray:
    """Each comparison's score: the sum of its ratios, or without any, of its raw scores. NaN without either."""
    score = _sum(compared, _RATIOS)
    if (uncounted := np.isnan(score)).any():
        return np.where(uncounted, reduce(_add_known, (each.scores for each in compared.values())), score)
    return score


def caution(compared: Compared) -> np.ndarray:
    """How much of each score the calibrations do not trust. It raises that candidate's threshold."""
    return _sum(compared, _RATIOS) - _sum(compared, _TRUSTED)


def support(compared: Compared) -> np.ndarray:
    """The trusted evidence in favour, whatever speaks against."""
    return _in_favour(compared, _TRUSTED)


def _sum(compared: Compared, part: Part) -> np.ndarray:
    """NaN where no modality counts. One that stands alone counts in full, whatever its weight."""
    values = [part(each) for each in compared.values()]
    alone = reduce(np.fmax, values)
    if len(values) == 1:
        return alone
    against = sum(np.fmin(each.weights * part(each), 0) for each in compared.values())
    return np.where(sum(~np.isnan(each) for each in values) > 1, _in_favour(compared, part) + against, alone)


def _add_known(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """NaN only where both are."""
    total = first + second
    return np.where(np.isnan(total), np.fmax(first, second), total)


def _in_favour(compared: Compared, part: Part) -> np.ndarray:
    """What modalities share is discounted, but never to less than the strongest of them."""
    by_sight: dict[str, np.ndarray] = {}
    for modality, each in compared.items():
        sight = modality.declaration.sees or modality
        by_sight[sight] = np.fmax(by_sight.get(sight, 0.0), each.weights * part(each))
    return reduce(np.fmax, map(part, compared.values()), reduce(np.add, by_sight.values()))


def merit(compared: Compared) -> np.ndarray:
    """What ranks comparisons: the score, but with those that no calibration covers behind all that one does."""
    uncounted = np.isnan(reduce(np.fmax, map(_RATIOS, compared.values())))
    return fuse(compared) + _LAST * uncounted


def ranking(compared: Compared) -> np.ndarray:
    """Indices of the people who were compared, best first."""
    merits = merit(compared)
    return np.argsort(-merits, kind="stable")[: np.count_nonzero(~np.isnan(merits))]


def counted(compared: Compared, person: int) -> list[Modality]:
    return [modality for modality, each in compared.items() if not np.isnan(each.ratios[person])]


def _listed(modalities: Collection[Modality]) -> str:
    *first, last = (modality.value for modality in Modality if modality in modalities)
    return f"{', '.join(first)} and {last}" if first else last
