"""`visavox scores`: from score files to findings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.core import InputError
from visavox.evaluation.analysis import Analysis
from visavox.evaluation.findings import Findings
from visavox.evaluation.joining import Joined
from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.score_files import read_scores
from visavox.evaluation.scores import FUSED, Scores
from visavox.scoring.fusion import FOLDS

_SAMPLED = 100_000
_SIGNIFICANT_Z = 1.64
_FUSION = (
    "The fused score is a log-likelihood ratio: a sum of one rising curve a matcher, fitted by logistic regression. "
    f"It is cross-validated over people in {FOLDS} folds, so no score comes from a fit that saw its probe's person."
)


def analyse_files(
    paths: Sequence[Path],
    distances: bool | None = None,
    threshold: float | None = None,
    origin: Origin | None = None,
    histogram: bool | None = None,
) -> Findings:
    """`distances` says whether lower is more alike; by default each file shows it, and the findings say so."""
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("--threshold", "give a finite score")
    oriented = [
        _oriented(scores, headed if distances is None else distances)
        for scores, headed in read_scores(paths, histogram)
    ]
    cautions = [remark for _, remark in oriented if remark]
    singles = [scores for scores, _ in oriented if scores.name != FUSED]
    fused = [scores for scores, _ in oriented if scores.name == FUSED]  # as in our own scores.csv
    joined, method = Joined.of(singles), []
    if len(singles) > 1 and not fused:
        try:
            fused, method = [_fuse(joined)], [_FUSION]
        except ValueError as error:
            cautions.append(f"The matchers are not fused: {error}.")
    analyses = [Analysis(each) for each in singles + fused]
    cautions += [_failures(each) for each in analyses if each.failures.count]
    cautions += filter(None, [_strangers(analyses[0])])
    return Findings(
        f"Scores of {', '.join(each.name for each in singles or fused)}",
        describe(origin),
        analyses,
        cautions,
        method,
        rules=joined.rank1_by_rule() if joined else {},
        threshold=threshold,
    )


def _fuse(joined: Joined | None) -> Scores:
    if joined is None:
        raise ValueError("the files do not name the same probes and references")
    return joined.fused()


def _oriented(scores: Scores, distances: bool | None) -> tuple[Scores, str | None]:
    """Scores for which higher is more alike, and what the reader should know of that."""
    lower = _genuine_lower_by(scores)
    if distances is False or (distances is None and lower <= _SIGNIFICANT_Z):
        doubt = f"{scores.name} is read as similarities, and is no better than chance. Does it need --distances?"
        return scores, doubt if lower > 0 else None
    if distances is None:
        why = ", since its genuine scores are clearly the lower (pass --similarities if it is not)"
    else:
        why = ", although its genuine scores are mostly the higher" if lower < 0 else ""
    remark = f"{scores.name} is read as distances{why}. Its scores and thresholds are shown negated."
    return replace(scores, values=-scores.values), remark


def _strangers(analysis: Analysis) -> str | None:
    """A misspelt name makes a stranger too, so the reader should see one."""
    if not (analysis.searches and analysis.scores.pairs and analysis.searches.strangers.any()):
        return None
    strangers = analysis.searches.strangers
    example = analysis.scores.pairs.probes.names[int(strangers.argmax())]
    return f"Probes with no genuine trial count as strangers: {strangers.sum():,}, such as {example}."


def _failures(analysis: Analysis) -> str:
    failed, acquired = analysis.failures, analysis.acquired
    without = f" Without them its EER is {acquired.equal_error().mean_error:.2%}." if acquired else ""
    return (
        f"{analysis.name} has no score in {failed.count:,} of {failed.total:,} trials; they count as failures.{without}"
    )


def _genuine_lower_by(scores: Scores) -> float:
    """The Mann-Whitney z of a sample; 0 for a small difference, however significant."""
    present = ~np.isnan(scores.values)
    classes = scores.values[present & scores.genuine], scores.values[present & ~scores.genuine]
    genuine, impostor = (np.sort(each[:: len(each) // _SAMPLED + 1]) for each in classes)
    if not (len(genuine) and len(impostor)):
        return 0.0
    beaten = (impostor.searchsorted(genuine, "left") + impostor.searchsorted(genuine, "right")).mean() / 2
    excess = 0.5 - beaten / len(impostor)
    spread = math.sqrt((len(genuine) + len(impostor) + 1) / (12 * len(genuine) * len(impostor)))
    return excess / spread if abs(excess) > 0.05 else 0.0
