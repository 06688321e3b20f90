"""`visavox scores`: from score files to findings."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.evaluation.analysis import Analysis
from visavox.evaluation.findings import Findings, check_threshold
from visavox.evaluation.fusing import fuse, set_aside
from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.score_files import read_scores
from visavox.evaluation.scores import FUSED, Scores
from visavox.evaluation.sets import split

_SAMPLED = 100_000
_SIGNIFICANT_Z = 1.64


def analyse_files(
    paths: Sequence[Path],
    distances: bool | None = None,
    threshold: float | None = None,
    origin: Origin | None = None,
    histogram: bool | None = None,
    chosen: Collection[str] = (),
) -> Findings:
    """`distances` says whether lower is more alike; by default each file shows it, and the findings say so."""
    check_threshold(threshold)
    read = read_scores(paths, histogram)
    oriented = [_oriented(scores, headed if distances is None else distances) for scores, headed in read]
    matchers, cautions = [scores for scores, _ in oriented], [remark for _, remark in oriented if remark]
    title = f"Scores of {', '.join([each.name for each in matchers if not each.is_fusion] or [FUSED])}"
    method = []
    # Only a run's own file, alone, is sure to hold the fusion of all its matchers.
    if (chosen or len(set(paths)) > 1) and len(matchers) > 1 and any(each.name == FUSED for each in matchers):
        matchers = set_aside(matchers, f"{FUSED} (as given)")
        cautions.append(f"The scores that came as {FUSED!r} are shown as '{FUSED} (as given)'.")
    elif len(matchers) > 2 and any(each.name == FUSED for each in matchers):
        method = ["The fused scores are the file's own. To fuse its matchers afresh, name them with --fuse."]
    findings = Findings(title, describe(origin), fuse(split(matchers), chosen), method=method, threshold=threshold)
    findings.cautions += cautions + [_failures(each) for each in findings.matchers if each.failures.count]
    findings.cautions += filter(None, [_strangers(findings.matchers[0])])
    return findings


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
    remark = f"{scores.name} is read as distances{why}. "
    remark += "A pair is accepted at or below a threshold; scores.csv has them negated."
    return replace(scores, values=-scores.values, sign=-1), remark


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
