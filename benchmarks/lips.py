"""Lips on one core: a track file to a template, and 3LMNet's training step against a plain float32 loop."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import report, seconds
from torch.nn import functional

from visavox import media
from visavox.core import Modality, Model, load_matcher
from visavox.demo.lips import track
from visavox.papers.lips.classifier import Classifier
from visavox.papers.lips.networks import Architecture, LipMotionNetwork
from visavox.papers.lips.presets import PAPER


def published_network(width=1.0):
    return LipMotionNetwork(Architecture(3, 68, width), torch.full((200,), 0.5))


def plain_logits(network, x):
    """The same parameters through PyTorch's stock operations, in the textbook order and the default layout."""
    trunk = network.trunk
    x = torch.cat([network.landmark_stream(x * (1 + network.feedback)), network.change(network.position(x))], dim=1)
    x = functional.max_pool2d(trunk.bn1(x).relu_(), 3, 2, 1)
    for block in (*trunk.layer1, *trunk.layer2, *trunk.layer3, *trunk.layer4):
        y = block.bn1(functional.conv2d(x, block.conv1.weight, None, block.stride, 1)).relu_()
        y = block.bn2(functional.conv2d(y, block.conv2.weight, None, 1, 1))
        if block.stride > 1:
            x = block.downsample[1](functional.conv2d(x, block.downsample[0].weight, None, block.stride))
        x = y.add_(x).relu_()
    return network.head(x.mean(dim=(2, 3)))


def recognition():
    matcher, sample, network = load_matcher(Model.shipped(Modality.LIPS)), track(0), published_network().eval()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "track.npz")
        np.savez(path, points=sample.points, times=sample.times, source=sample.source)
        ours = seconds(lambda: matcher.extract(media.read(path)), repeats=101)
    with torch.inference_mode():
        theirs = seconds(lambda: plain_logits(network, torch.zeros(1, 3, 28, 200)))
    report(f"Track file of {len(sample.points)} frames to template", ours, "3LMNet alone", theirs)


def training(width, batch, repeats):
    random = np.random.default_rng(0)
    sequences, speakers = random.standard_normal((batch, 28, 200, 3), np.float32), random.integers(68, size=batch)
    network, x = published_network(width), torch.from_numpy(sequences).permute(0, 3, 1, 2).contiguous()
    optimiser = torch.optim.Adam(network.parameters())

    def plain_step():
        optimiser.zero_grad()
        functional.cross_entropy(plain_logits(network, x), torch.from_numpy(speakers)).backward()
        optimiser.step()

    plain, classifier = seconds(plain_step, repeats), Classifier(published_network(width), replace(PAPER, width=width))
    ours = seconds(lambda: classifier.step(sequences, speakers, 0.001), repeats)
    report(f"Training step, width {width:g}, {batch} clips", ours, "plain float32", plain)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=float, nargs="*", default=[0.125])
    parser.add_argument("--batch", type=int, default=PAPER.batch)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        recognition()
        for width in options.width:
            training(width, options.batch, options.repeats)


if __name__ == "__main__":
    main()
