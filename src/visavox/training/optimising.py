"""The step rule and the schedule of learning rates that several networks share."""

from collections.abc import Iterable

import torch
from torch import Tensor

_WARM_UP = 0.1


def one_cycle(done: float) -> float:
    """The share of the peak rate, given the share of the run that is done: straight up, then straight down."""
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


@torch.no_grad()
def muon_step(momenta: Iterable[tuple[Tensor, Tensor]], rate: float) -> None:
    """Muon: step each matrix along its momentum made orthogonal. PyTorch's own takes no convolutions."""
    for matrix, momentum in momenta:
        assert matrix.grad is not None
        direction = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.1), 0.9).reshape(len(matrix), -1)
        matrix.mul_(1 - 0.1 * rate).sub_(_orthogonal(direction).reshape(matrix.shape), alpha=rate)
        matrix.grad = None


def _orthogonal(matrix: Tensor) -> Tensor:
    """Singular values brought near 1 by the Newton-Schulz iteration, which is cheapest on a wide matrix."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
