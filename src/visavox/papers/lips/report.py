"""`visavox reproduce lips`: run the lip paper's experiments on a folder, and write the report."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from visavox import media
from visavox.core import Modality, Progress, no_progress
from visavox.datasets.workers import Workers
from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.report.charts import Chart
from visavox.evaluation.report.page import Page, Section, report_folder, write_report
from visavox.evaluation.report.tables import Table, percent_text
from visavox.papers.lips import figures, statistics, tables
from visavox.papers.lips.corpus import MIN_TRACKS, Corpus, Split, read_corpus
from visavox.papers.lips.experiment import RUNS, Experiment, Method, Run
from visavox.papers.lips.inputs import View
from visavox.papers.lips.presets import Preset
from visavox.papers.lips.resnet import imagenet_file
from visavox.papers.lips.tables import RunResults

_ONE_SEED = "There is one seed. SE is the standard error over the test clips; another seed adds to that."
_HIGHLIGHTS = {
    "3LMNet": Run(Method.FULL),
    "3LMNet, mean shape alone": Run(Method.FULL, View.MEAN_SHAPE),
    "3LMNet, mean removed": Run(Method.FULL, View.MEAN_REMOVED),
    "Linear baseline": Run(Method.LINEAR),
}


def reproduce(
    source: Path,
    out: Path,
    preset: Preset,
    *,
    seeds: int = 1,
    runs: Sequence[Run] = RUNS,
    origin: Origin | None = None,
    cluster: str | None = None,
    progress: Progress = no_progress,
) -> tuple[Table, dict[str, Any]]:
    """Write the report into `out`, and return a summary and the results. A second call resumes the first."""
    with report_folder(out, source) as draft:
        if preset.imagenet:  # what can fail should fail before hours of training
            imagenet_file()
        with Workers(cluster) as workers:
            corpus = read_corpus(source, workers, progress)
        experiment = Experiment(corpus, preset, out / "runs", progress)
        measured = {run: [experiment.result(run, seed) for seed in range(seeds)] for run in runs}
        page, results = _report(experiment, measured, seeds, origin)
        write_report(draft, page, results)
    return tables.summary_table(measured), results


def _report(
    experiment: Experiment, measured: RunResults, seeds: int, origin: Origin | None
) -> tuple[Page, dict[str, Any]]:
    corpus, preset = experiment.corpus, experiment.preset
    motion_tables, motion_results = _table_one(experiment)
    page = Page(
        "Speaker recognition from 3D lip motion",
        _verdict(corpus, measured),
        describe(origin, corpus.simulated),
        [
            Section("Recognition", [_setting(corpus, preset, seeds), tables.ablation_table(measured)]),
            Section("Baselines and controls", [tables.baselines_table(measured), tables.controls_table(measured)]),
            Section("Text and speaker", motion_tables),
            Section("The lips", _charts(experiment, measured)),
        ],
        [(name, tables.accuracy(measured, run)) for name, run in _HIGHLIGHTS.items() if run in measured],
        _cautions(corpus, preset),
    )
    results: dict[str, Any] = {"verdict": page.verdict, "origin": page.origin, "cautions": page.cautions}
    results |= {"speakers": corpus.people, "clips": len(corpus.speakers), "preset": asdict(preset), "seeds": seeds}
    return page, results | _accuracy_results(measured) | {"table1": motion_results}


def _accuracy_results(measured: RunResults) -> dict[str, Any]:
    """accuracy.<method>.<input>.<split> is the mean over the seeds, which runs.<name> lists."""
    nested: dict[str, Any] = {}
    for run in measured:
        nested.setdefault(run.method, {}).setdefault(run.view, {})[run.split] = tables.accuracy(measured, run).value
    return {
        "accuracy": nested,
        "runs": {str(run): [asdict(result) for result in each] for run, each in measured.items()},
        "published_on_other_data": {str(run): value for run, value in tables.PUBLISHED.items()},
    }


def _table_one(experiment: Experiment) -> tuple[list[Table], dict[str, Any]]:
    corpus, motion = experiment.corpus, experiment.variances.mean(axis=1)
    groups = {"speakers": (statistics.by_speaker(motion, corpus.speakers), tables.PUBLISHED_BY_SPEAKER)}
    factors = {"speaker": corpus.speakers}
    if corpus.shared_text:
        groups["sentences"] = statistics.by_sentence(motion, corpus.sentences), tables.PUBLISHED_BY_SENTENCE
        factors["text"] = corpus.sentences
    measures = {"sequence": corpus.sequences, "mean_shape": corpus.sequences.mean(axis=1), "motion_variance": motion}
    shares = {}
    for name, values in measures.items():
        explained = {factor: statistics.variance_share(values, labels) for factor, labels in factors.items()}
        shares[name] = explained | {"rest": max(0.0, 1 - math.fsum(explained.values()))}
    shown = [tables.groups_table(f"table1_{kind}", kind, *pair) for kind, pair in groups.items()]
    results = {kind: asdict(ours) for kind, (ours, _) in groups.items()}
    return [*shown, tables.shares_table(shares)], results | {"variance_shares": shares}


def _charts(experiment: Experiment, measured: RunResults) -> list[Chart]:
    corpus = experiment.corpus
    training = corpus.training_mask(Split.INDEPENDENT)
    mouth = corpus.sequences.mean(axis=1)[training].mean(axis=0)
    fluctuation = experiment.variances[training].mean(axis=0)
    panels = {"(a) The prior, from the fluctuation": statistics.prior(fluctuation)}
    for title, method in (("(b) Learnt without a prior", Method.NO_PRIOR), ("(c) Learnt from the prior", Method.FULL)):
        if Run(method) in measured:
            panels[title] = np.array([result.feedback for result in measured[Run(method)]]).mean(axis=0)
    recorded = Modality.LIPS.declaration.sample(media.read(corpus.example))
    return [
        figures.lattice_chart(recorded, mouth),
        figures.fluctuation_chart(mouth, fluctuation),
        figures.feedback_chart(mouth, panels),
    ]


def _verdict(corpus: Corpus, measured: RunResults) -> str:
    found = [f"{name}: {tables.accuracy(measured, run).text}" for name, run in _HIGHLIGHTS.items() if run in measured]
    chance = f"chance: {percent_text(1 / corpus.people)}"
    return f"Accuracy among {corpus.people} known speakers, on sentences not trained on. {'; '.join([*found, chance])}."


def _setting(corpus: Corpus, preset: Preset, seeds: int) -> str:
    training = corpus.training_mask(Split.INDEPENDENT)
    return (
        f"{training.sum():,} clips train and {(~training).sum():,} test. Each network has {preset.width:g} of the "
        f"published width and trains for {preset.steps:,} batches of {preset.batch}"
        f"{', a ResNet trunk starting from ImageNet weights' if preset.imagenet else ', from scratch'}. "
        + (f"Figures are the mean and standard deviation of {seeds} seeds." if seeds > 1 else _ONE_SEED)
    )


def _cautions(corpus: Corpus, preset: Preset) -> list[str]:
    cautions = []
    if preset.quick:
        cautions.append(
            "This is the quick setting, not the paper's. The networks see whitened pairs of frames in 16 lip regions, "
            "and the pairs of a clip vote. Short runs favour the networks that learn fastest."
        )
    if not corpus.shared_text:
        cautions.append(
            "Speakers' files do not share names, so the text is unknown: each speaker's first files train, "
            "and nothing is grouped by sentence."
        )
    if corpus.left_out:
        cautions.append(
            f"{corpus.left_out:,} files are left out: they hold no usable lip track, or their speaker has fewer than "
            f"{MIN_TRACKS}."
        )
    return cautions
