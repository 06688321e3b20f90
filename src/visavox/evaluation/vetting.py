"""Whether data is fit to calibrate on, and the result fit to store. Arrays are (probes, enrolled people)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from visavox.core import Modality
from visavox.evaluation.comparing import fused_scores
from visavox.evaluation.scores import FUSED
from visavox.evaluation.tally import Tally
from visavox.scoring import metrics
from visavox.scoring.calibration import MIN_GENUINE, MIN_IMPOSTOR
from visavox.scoring.policy import Compared, judge, ranking, threshold
from visavox.scoring.trials import Trials

_NEAR_CHANCE_EER = 0.35
_RANK1_NOISE = 0.02  # what holding people out may cost a sound calibration; at least one probe


@dataclass(frozen=True)
class Accuracy:
    """How one modality, or the fusion, does on the data."""

    rank1: float
    eer: float
    cllr: float | None  # None where scores are not calibrated
    decisions: Tally

    def fault(self, before: "Accuracy") -> str | None:
        """Why a calibration that gives this should not take the place of the one that gave `before`."""
        if self.eer >= _NEAR_CHANCE_EER:
            return f"it tells people apart little better than chance (EER {self.eer:.0%})"
        if round(before.rank1 - self.rank1, 9) > max(_RANK1_NOISE, round(1 / self.decisions.true_probes, 9)):
            return f"it ranks {self.rank1:.0%} of probes first, and the present one {before.rank1:.0%}"
        return None


def accuracies(compared: Compared, truth: np.ndarray, rate: float) -> dict[str, Accuracy]:
    """Of each modality and the fusion, over the probes that they scored: a calibration changes nothing for others."""
    subsets = {modality.value: {modality: each} for modality, each in compared.items()} | {FUSED: dict(compared)}
    found = {}
    for name, subset in subsets.items():
        scores, is_llr = fused_scores(subset)
        rows, tally = np.flatnonzero(~np.isnan(scores).all(axis=1)), Tally()
        for row in rows:
            own = {modality: each[row] for modality, each in subset.items()}
            outcome = judge(own, threshold(rate / scores.shape[1])).outcome
            tally.add(outcome, bool(truth[row] >= 0), bool(ranking(own)[0] == truth[row]))
        if tally.true_probes:
            classes = metrics.split(scores[rows], truth[rows])
            rank1 = float(np.mean(metrics.ranks(scores[rows], truth[rows]) == 1))
            found[name] = Accuracy(rank1, metrics.eer(*classes), metrics.cllr(*classes) if is_llr else None, tally)
    return found


def mislabelled(compared: Compared, truth: np.ndarray, names: Sequence[str], rate: float | None) -> dict[str, str]:
    """The people most of whose probes look like one other person, and who that is.

    With a rate, only where the present calibration would match that other and rule the named person out.
    """
    found = {}
    for trials in compared.values():
        scores = np.nan_to_num(trials.scores, nan=-np.inf)
        best, rows = scores.argmax(axis=1), np.arange(len(truth))
        confused = best != truth
        if rate:
            matches = trials.trusted[rows, best] >= threshold(rate / len(names))
            confused &= matches & (trials.ratios[rows, truth] < np.minimum(trials.floors[rows, truth], 0))
        for person, name in enumerate(names):
            own = (truth == person) & np.isfinite(scores[:, person])
            if (votes := np.bincount(best[own & confused], minlength=1)).max() > own.sum() / 2:
                found[name] = names[int(votes.argmax())]
    return found


def trials_lacking(modality: Modality, trials: Trials, folds: Sequence[np.ndarray]) -> Iterator[tuple[str, str]]:
    """Each condition that is too rare to fit with some people held out, and how much more it needs."""
    for condition in sorted(set(trials.conditions[~np.isnan(trials.scores)])):
        seen, counts, needs = (trials.conditions == condition) & ~np.isnan(trials.scores), [], []
        for kind, pairs, least in (
            ("genuine", trials.genuine, MIN_GENUINE),
            ("impostor", ~trials.genuine, MIN_IMPOSTOR),
        ):
            total, kept = np.sum(seen & pairs), min(np.sum(seen & pairs & fold) for fold in folds)
            counts.append(f"{total:,} {kind}")
            if kept < least:
                needs.append(f"{ceil((least - kept) * (total / kept if kept else 1.25)):,} more {kind}")
        if needs:
            has = f"{modality} ({condition}) has {' and '.join(counts)} trials"
            yield condition, f"{has}, and needs about {' and '.join(needs)}, from several people"
