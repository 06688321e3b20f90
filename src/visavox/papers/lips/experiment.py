"""Every run behind the lip paper's Tables II and III, and the controls. Finished runs are kept, so work resumes."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from visavox.core import InputError, Progress
from visavox.papers.lips import networks
from visavox.papers.lips.classifier import Classifier, write_whole
from visavox.papers.lips.corpus import Corpus, Split
from visavox.papers.lips.inputs import REGION_MEANS, REGION_OF_POINT, View, quick_excerpts, viewed
from visavox.papers.lips.linear import linear_predictions
from visavox.papers.lips.presets import Preset
from visavox.papers.lips.resnet import imagenet_file, load_imagenet
from visavox.papers.lips.statistics import landmark_variances, prior
from visavox.scoring.metrics import Rate


class Method(StrEnum):
    FULL = "3lmnet"
    NO_FEEDBACK = "3lmnet_no_feedback"
    NO_PRIOR = "3lmnet_no_prior"
    OPPOSITE_PRIOR = "3lmnet_opposite_prior"
    LSTM = "lstm"
    VGG = "vgg16"
    RESNET = "resnet34"
    LINEAR = "linear"


@dataclass(frozen=True)
class Run:
    method: Method
    view: View = View.FULL
    split: Split = Split.INDEPENDENT

    def __str__(self) -> str:
        return f"{self.method}.{self.view}.{self.split}"


@dataclass(frozen=True)
class Result:
    correct: int
    tested: int
    cpu_seconds: float
    feedback: list[float] | None = None  # (200,) as learnt

    @property
    def accuracy(self) -> Rate:
        return Rate(self.correct, self.tested)


BASELINES = {Method.LSTM: networks.Lstm, Method.VGG: networks.Vgg16, Method.RESNET: networks.ResNet34}
ABLATIONS = (Method.NO_FEEDBACK, Method.NO_PRIOR, Method.OPPOSITE_PRIOR, Method.FULL)
CONTROLS = (View.MEAN_SHAPE, View.MEAN_REMOVED, View.SHUFFLED)
RUNS = (
    *(Run(method, split=split) for split in Split for method in (Method.LINEAR, *reversed(ABLATIONS))),
    *(Run(method, View.FLAT) for method in (*BASELINES, Method.LINEAR)),
    *(Run(method) for method in BASELINES),
    *(Run(method, view) for method in (Method.LINEAR, Method.FULL) for view in CONTROLS),
)


def runs_named(names: Sequence[str]) -> list[Run]:
    """The runs whose names start with any of these, up to a dot; or all runs."""
    chosen = {name: [run for run in RUNS if f"{run}.".startswith(f"{name}.")] for name in names}
    if unknown := [name for name in names if not chosen[name]]:
        raise InputError(unknown[0], f"no such run; give {', '.join(Method)}, or a whole name such as {RUNS[1]}")
    return [run for run in RUNS if not names or any(run in runs for runs in chosen.values())]


class Experiment:
    def __init__(self, corpus: Corpus, preset: Preset, folder: Path, progress: Progress) -> None:
        self.corpus, self.preset = corpus, preset
        self.variances = landmark_variances(corpus.sequences)  # (clips, 200)
        self._folder, self._progress = folder, progress

    def result(self, run: Run, seed: int) -> Result:
        """Read from the folder if this run was finished before, on the same data with the same settings."""
        key = hashlib.sha256(f"{self.corpus.digest}{self.preset}".encode()).hexdigest()[:12]
        path = self._folder / f"{run}.seed{seed}.{key}.json"
        if not path.exists():
            checkpoint = path.with_suffix(".safetensors")
            write_whole(path, json.dumps(asdict(self._run(run, seed, checkpoint))).encode())
            checkpoint.unlink(missing_ok=True)
        try:
            return Result(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(path, "a damaged result; delete it to repeat that run") from error

    def _run(self, run: Run, seed: int, checkpoint: Path) -> Result:
        started, speakers, feedback = time.process_time(), self.corpus.speakers, None
        training, sequences = self.corpus.training_mask(run.split, seed), viewed(self.corpus.sequences, run.view, seed)
        if run.method == Method.LINEAR:
            predicted = linear_predictions(sequences, speakers, training)
        else:
            torch.manual_seed(seed)
            excerpts = quick_excerpts(sequences, training) if self.preset.quick else sequences[:, None]
            network = self._network(run.method, excerpts.shape[-2], excerpts.shape[-1], training)
            classifier, report = Classifier(network, self.preset), partial(self._progress, f"{run}, seed {seed}")
            classifier.fit(excerpts, speakers, np.flatnonzero(training), seed, checkpoint, report)
            predicted, feedback = classifier.predict(excerpts[~training]), self._feedback(network)
        correct = int((predicted == speakers[~training]).sum())
        return Result(correct, len(predicted), round(time.process_time() - started, 1), feedback)

    def _feedback(self, network: nn.Module) -> list[float] | None:
        if not isinstance(network, networks.LipMotionNetwork) or network.feedback is None:
            return None
        return (network.feedback[REGION_OF_POINT.tolist()] if self.preset.quick else network.feedback).tolist()

    def _network(self, method: Method, points: int, axes: int, training: np.ndarray) -> nn.Module:
        architecture = networks.Architecture(axes, self.corpus.people, self.preset.width, self.preset.quick, points)
        if method in BASELINES:
            network = BASELINES[method](architecture)
        else:
            fluctuation = self.variances[training].mean(axis=0)
            known = torch.tensor(prior(REGION_MEANS @ fluctuation if self.preset.quick else fluctuation))
            starts = {
                Method.FULL: known,
                Method.OPPOSITE_PRIOR: 1 - known,
                Method.NO_PRIOR: torch.full_like(known, 0.5),
            }
            network = networks.LipMotionNetwork(architecture, starts.get(method))
        if self.preset.imagenet and isinstance(network, networks.LipMotionNetwork | networks.ResNet34):
            load_imagenet(network.trunk, imagenet_file())
        return network
