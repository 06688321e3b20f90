import pytest
import torch

from visavox.training.optimising import muon_step


@pytest.mark.parametrize("shape", [(4, 12), (12, 4), (4, 3, 2, 2)])
def test_muon_steps_about_equally_along_each_singular_direction_of_the_gradient(shape):
    torch.manual_seed(0)
    matrix = torch.zeros(shape, requires_grad=True)
    matrix.grad = torch.randn(shape)
    left, _, right = torch.linalg.svd(matrix.grad.flatten(1), full_matrices=False)
    muon_step([(matrix, torch.zeros(shape))], rate=1.0)
    torch.testing.assert_close(left.T @ -matrix.detach().flatten(1) @ right.T, 0.9 * torch.eye(4), atol=0.25, rtol=0)
