"""Lips on one core: a track file to a template, against one pass through the paper's network."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import report, seconds

from visavox import media
from visavox.core import Modality, Model, load_matcher
from visavox.demo.lips import track
from visavox.papers.lips.networks import Architecture, LipMotionNetwork


def main():
    torch.set_num_threads(1)
    matcher, sample = load_matcher(Model.shipped(Modality.LIPS)), track(0)
    network = LipMotionNetwork(Architecture(3, 68), torch.full((200,), 0.5)).eval()
    with threadpool_limits(1), torch.inference_mode(), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "track.npz")
        np.savez(path, points=sample.points, times=sample.times, source=sample.source)
        ours = seconds(lambda: matcher.extract(media.read(path)), repeats=101)
        theirs = seconds(lambda: network(torch.zeros(1, 3, 28, 200)))
    report(f"Track file of {len(sample.points)} frames to template", ours, "3LMNet alone", theirs)


if __name__ == "__main__":
    main()
