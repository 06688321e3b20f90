"""Training state on disk, as plain tensors: a checkpoint can hold no code."""

from collections import defaultdict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from visavox.core import InputError
from visavox.evaluation.report.page import writing_to


def write_whole(path: Path, content: bytes) -> None:
    """An interruption leaves the old file or the new one, never half of either."""
    with writing_to(path.parent):
        partial = path.with_suffix(".partial")
        partial.write_bytes(content)
        partial.replace(path)


def save_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    tensors["run/step"] = torch.tensor(step)
    write_whole(path, save({name: tensor.contiguous() for name, tensor in tensors.items()}))


def restore_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """The number of steps already taken: none if there is no checkpoint."""
    if not path.exists():
        return 0
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        for key, tensor in load_file(path).items():
            part, name = key.split("/")
            parts[part][name] = tensor
        network.load_state_dict(parts["network"])
        state = {index: _laid_out(parts[str(index)], like) for index, like in enumerate(network.parameters())}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return int(parts["run"]["step"])
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(path, "a damaged checkpoint; delete it to start that run again") from error


def _laid_out(state: dict[str, Tensor], parameter: Tensor) -> dict[str, Tensor]:
    """Fused Adam walks a parameter and its moments together in memory, so they must share a layout."""
    return {name: torch.empty_like(parameter).copy_(each) if each.ndim else each for name, each in state.items()}
