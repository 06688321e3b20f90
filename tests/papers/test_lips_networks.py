from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch.nn import functional

from visavox.core import InputError
from visavox.papers.lips import classifier
from visavox.papers.lips.classifier import Classifier
from visavox.papers.lips.inputs import REGIONS, View, quick_excerpts, viewed
from visavox.papers.lips.networks import Architecture, LipMotionNetwork, Lstm
from visavox.papers.lips.presets import PAPER, QUICK
from visavox.papers.lips.resnet import Conv3x3, Trunk, imagenet_file, load_imagenet

NARROW = Architecture(axes=3, people=2, width=1 / 16, centred=True, points=REGIONS)


def test_the_full_network_has_the_published_sizes():
    with torch.device("meta"):
        network = LipMotionNetwork(Architecture(3, 68), torch.zeros(200))
    resnet34 = 21_797_672 - 3 * 64 * 49 - 513 * 1000  # without its first convolution and its classifier
    streams = (3 * 25 + 1) * 32 + (3 + 1) * 32 + (32 * 3 + 1) * 32
    head = 513 * 1024 + 1025 * 256 + 257 * 68
    assert sum(parameter.numel() for parameter in network.parameters()) == resnet34 + streams + head + 200


def test_the_published_schedule():
    rates = [PAPER.learning_rate(step) for step in (0, 199, 200, 1499, 1500, 2499)]
    assert rates == pytest.approx([0.01, 0.01, 0.003, 0.01 * 0.3**7, 1e-4, 1e-4])
    assert (PAPER.steps, PAPER.batch) == (2500, 100)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("size", [(1, 1), (1, 8), (2, 1), (3, 4)])
def test_a_convolution_that_skips_the_padding_gives_the_same(size, stride):
    layer, x = Conv3x3(4, 6, stride), torch.randn(2, 4, *size)
    torch.testing.assert_close(layer(x), functional.conv2d(x, layer.weight, None, stride, 1))


def separable(clips=8):
    speakers = np.arange(clips) % 2
    noise = np.random.default_rng(0).normal(size=(clips, 3, 2, REGIONS, 3))
    return (noise + 2 * speakers[:, None, None, None, None]).astype("f"), speakers


def quick_classifier(people=2, width=1 / 16, **settings):
    torch.manual_seed(0)
    network = LipMotionNetwork(replace(NARROW, people=people, width=width), torch.full((REGIONS,), 0.5))
    return Classifier(network, replace(QUICK, **settings))


def trained(checkpoint, report=lambda done, total: None):
    model = quick_classifier(batch=4, steps=6)
    model.fit(*separable(), np.arange(8), 0, checkpoint, report)
    return model


def test_the_quick_preset_learns_a_faint_habit_of_motion(tmp_path):
    """All share one mean shape and two large gestures. Each makes the gestures differently by a thirtieth."""
    random, speakers, training = np.random.default_rng(0), np.arange(240) % 4, np.arange(240) < 200
    gestures = random.normal(size=(2, 600)) + random.normal(size=(4, 2, 600)) / 30
    sequences = random.normal(size=(240, 28, 2)) @ gestures[speakers] + random.normal(0, 0.1, (240, 28, 600))
    excerpts = quick_excerpts(viewed(sequences.reshape(240, 28, 200, 3).astype("f"), View.MEAN_REMOVED, 0), training)
    model = quick_classifier(people=4, width=1 / 8, batch=96, steps=60)
    model.fit(excerpts, speakers, np.flatnonzero(training), 0, tmp_path / "run.safetensors", lambda done, total: None)
    assert (model.predict(excerpts[~training]) == speakers[~training]).mean() >= 0.9
    assert model.network.feedback.std() > 1e-3


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    unbroken, checkpoint, steps = trained(tmp_path / "other.safetensors"), tmp_path / "run.safetensors", []
    monkeypatch.setattr(classifier, "CHECKPOINT_INTERVAL_S", 0)
    with pytest.raises(KeyboardInterrupt):
        trained(checkpoint, interrupt)
    resumed = trained(checkpoint, lambda done, total: steps.append(done))
    assert steps == [4, 5, 6]
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict())
    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    with pytest.raises(InputError, match="damaged checkpoint"):
        trained(checkpoint)


@pytest.mark.parametrize("build", [LipMotionNetwork, Lstm])
def test_mixed_precision_follows_the_float32_gradient(build):
    excerpts, speakers = separable(4)
    gradients = []
    for precision in (torch.float32, torch.bfloat16):
        torch.manual_seed(0)
        model = Classifier(build(replace(NARROW, centred=False)), PAPER, precision)
        model.step(excerpts[:, 0], speakers, 0.001)
        gradients.append(model.network.head[-1].weight.grad.flatten())
    assert not torch.equal(*gradients)
    assert functional.cosine_similarity(*gradients, dim=0) > 0.95


def test_imagenet_weights_fill_the_trunk(tmp_path, monkeypatch):
    source, trunk = Trunk(1 / 16).state_dict(), Trunk(1 / 16)
    assert {"bn1.running_mean", "layer3.5.conv2.weight", "layer4.0.downsample.1.bias"} <= set(source)
    replaced = {"conv1.weight": torch.ones(4, 3, 7, 7), "fc.weight": torch.ones(9, 32), "fc.bias": torch.ones(9)}
    save_file(source | replaced, tmp_path / "resnet34.a1_in1k.safetensors")
    monkeypatch.setenv("VISAVOX_MODELS", str(tmp_path))
    load_imagenet(trunk, imagenet_file())
    torch.testing.assert_close(trunk.state_dict(), source)
    with pytest.raises(InputError, match="not ResNet-34 weights of this width"):
        load_imagenet(Trunk(1 / 8), imagenet_file())
