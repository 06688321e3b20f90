"""Metrics and paired intervals beside scikit-learn's `roc_curve`, and reading a large score file beside NumPy."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_curve
from timing import report, seconds

from visavox.evaluation.score_files import read_scores
from visavox.scoring.intervals import estimate_eer
from visavox.scoring.metrics import ErrorCurve


def all_figures(scores, genuine):
    curve = ErrorCurve(scores[genuine], scores[~genuine])
    return curve.equal_error(), curve.at_fmr(1e-4), curve.min_dcf(), curve.min_cllr(), curve.det()


def peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def time_metrics(rng, count):
    genuine = rng.random(count) < 0.01
    scores = rng.normal(3.0 * genuine)
    ours, peer = (lambda: all_figures(scores, genuine)), (lambda: roc_curve(genuine, scores))
    report(f"EER, FNMR, minDCF, minCllr and DET of {count:,} scores", seconds(ours, 3), "roc_curve", seconds(peer, 1))
    print(f"  memory beyond the scores: {peak_megabytes(ours):.0f} MB; roc_curve {peak_megabytes(peer):.0f} MB")


def time_comparison(rng, people):
    """The peer is the plain way to resample people, of which 3 draws in 1,000 are timed."""
    probes, references = np.indices((people, people), np.int32).reshape(2, -1)
    genuine = probes == references
    both = rng.normal(3.0 * genuine, size=(2, len(genuine)))

    def ours():
        a, b = (estimate_eer(ErrorCurve(s[genuine], s[~genuine]), s, genuine, probes, references) for s in both)
        return a - b

    def one_draw():
        drawn = np.bincount(rng.integers(people, size=people), minlength=people)
        weights = drawn[probes] * np.where(genuine, 1, drawn[references])
        return [roc_curve(genuine, scores, sample_weight=weights) for scores in both]

    title = f"Paired interval of two EERs on {len(genuine):,} trials"
    report(title, seconds(ours, 3), "roc_curve for each draw", 1000 * seconds(one_draw, 3))


def time_reading(rng, probes, folder):
    path, scores = folder / "scores.txt", rng.normal(size=(probes, 1000)).tolist()
    with path.open("w") as file:
        for probe, row in enumerate(scores):
            file.writelines(f"s{person} s{probe % 1000} f{probe} {score:.6f}\n" for person, score in enumerate(row))
    ours, peer = seconds(lambda: read_scores([path]), 1), seconds(lambda: np.loadtxt(path, "O,O,O,f8"), 1)
    report(f"Read and index {probes * 1000:,} lines of bob's four columns", ours, "loadtxt, parsing alone", peer)


if __name__ == "__main__":
    generator = np.random.default_rng()
    for size in (1_000_000, 10_000_000):
        time_metrics(generator, size)
    time_comparison(generator, 1000)
    with tempfile.TemporaryDirectory() as scratch:
        for size in (100, 1000):
            time_reading(generator, size, Path(scratch))
