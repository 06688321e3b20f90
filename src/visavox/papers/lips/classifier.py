"""Training the paper's classifiers. Checkpoints are plain tensors, so they can hold no code."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from visavox.core import InputError
from visavox.core.drafts import explained
from visavox.papers.lips.presets import Preset

CHECKPOINT_INTERVAL_S = 60.0
_LABEL_SMOOTHING = 0.1


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def best_precision(device: torch.device) -> torch.dtype:
    """A 16-bit type only where the hardware computes in it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Classifier:
    """A network on the best device. Sequences are NumPy arrays (clips, frames, 200, axes)."""

    def __init__(self, network: nn.Module, preset: Preset, precision: torch.dtype | None = None) -> None:
        self._device, self._preset = best_device(), preset
        self._precision = precision or best_precision(self._device)
        self.network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser = torch.optim.Adam(self.network.parameters(), fused=True)  # no weight decay
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=self._precision == torch.float16)

    def fit(
        self,
        sequences: np.ndarray,
        speakers: np.ndarray,
        clips: np.ndarray,
        seed: int,
        checkpoint: Path,
        report: Callable[[int, int], None],
    ) -> None:
        """Train on the clips with these indices. A resumed run sees the batches that an unbroken one would."""
        preset, saved = self._preset, time.monotonic()
        batches = _batches(clips, preset, seed)
        for step in range(_restore_checkpoint(checkpoint, self.network, self._optimiser), preset.steps):
            batch, frames = batches[step], preset.frames(step)
            first = np.random.default_rng([seed, step]).integers(sequences.shape[1] - frames + 1)
            self.step(sequences[batch, first : first + frames], speakers[batch], preset.learning_rate(step))
            if time.monotonic() - saved >= CHECKPOINT_INTERVAL_S:
                _save_checkpoint(checkpoint, self.network, self._optimiser, step + 1)
                saved = time.monotonic()
            report(step + 1, preset.steps)

    def step(self, sequences: np.ndarray, speakers: np.ndarray, learning_rate: float) -> None:
        self.network.train()
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.zero_grad()
        truth = torch.as_tensor(speakers, dtype=torch.long, device=self._device)
        smoothing = _LABEL_SMOOTHING if self._preset.quick else 0.0
        loss = nn.functional.cross_entropy(self._logits(sequences), truth, label_smoothing=smoothing)
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()

    @torch.no_grad()
    def predict(self, sequences: np.ndarray) -> np.ndarray:
        self.network.eval()
        size = self._preset.batch
        logits = torch.cat([self._logits(sequences[start : start + size]) for start in range(0, len(sequences), size)])
        if not logits.isfinite().all():
            raise InputError("the training data", "training diverged; check the tracks with `visavox check`")
        return logits.argmax(dim=1).cpu().numpy()

    def _logits(self, sequences: np.ndarray) -> Tensor:
        x = torch.tensor(sequences, device=self._device).permute(0, 3, 1, 2)  # channels last, as it already lies
        with torch.autocast(self._device.type, self._precision, enabled=self._precision != torch.float32):
            return self.network(x).float()


def _batches(clips: np.ndarray, preset: Preset, seed: int) -> np.ndarray:
    """Clip indices (steps, batch): one shuffled pass after another."""
    random, size = np.random.default_rng(seed), min(preset.batch, len(clips))
    passes = [random.permutation(clips) for _ in range(preset.steps * size // len(clips) + 1)]
    return np.concatenate(passes)[: preset.steps * size].reshape(preset.steps, size)


def write_whole(path: Path, content: bytes) -> None:
    """An interruption leaves the old file or the new one, never half of either."""
    with explained(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(content)
        partial.replace(path)


def _save_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    tensors["run/step"] = torch.tensor(step)
    write_whole(path, save({name: tensor.contiguous() for name, tensor in tensors.items()}))


def _restore_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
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
