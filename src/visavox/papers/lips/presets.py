"""How a classifier is trained: the published settings, and a quick set for a CPU."""

from dataclasses import dataclass, replace

from visavox.core import InputError
from visavox.training.optimising import one_cycle


@dataclass(frozen=True)
class Preset:
    width: float  # the share of the published channels
    batch: int
    steps: int
    imagenet: bool  # start the ResNet-34 trunk from ImageNet weights; needs full width
    quick: bool  # whitened excerpts, centred features, Muon and a one-cycle rate: not the paper's

    def learning_rate(self, step: int) -> float:
        if self.quick:
            return 0.003 * one_cycle((step + 0.5) / self.steps)
        published = step * PAPER.steps // self.steps  # a run of another length keeps the proportions
        return 0.01 * 0.3 ** (published // 200) if published < 1500 else 0.0001


PAPER = Preset(width=1.0, batch=100, steps=2500, imagenet=True, quick=False)
QUICK = Preset(width=0.125, batch=1024, steps=700, imagenet=False, quick=True)


def choose_preset(quick: bool, width: float | None, steps: int | None, imagenet: bool | None) -> Preset:
    """A preset with the user's changes. ImageNet weights are the paper's default, where the width lets them fit."""
    preset = QUICK if quick else PAPER
    width = preset.width if width is None else width
    if not 0 < width <= 2:
        raise InputError("--width", f"{width} is not a share of the published width, above 0 and at most 2")
    if imagenet and width != 1:
        raise InputError("--imagenet", "the ImageNet weights fit only --width 1")
    imagenet = preset.imagenet and width == 1 if imagenet is None else imagenet
    return replace(preset, width=width, steps=steps or preset.steps, imagenet=imagenet)
