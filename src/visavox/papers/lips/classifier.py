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
from visavox.training.optimising import muon_step

CHECKPOINT_INTERVAL_S = 60.0
_MUON_GAIN = 7.0  # its rate, as a multiple of Adam's


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def best_precision(device: torch.device) -> torch.dtype:
    """A 16-bit type only where the hardware computes in it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Classifier:
    """A network on the best device. It sees each clip as excerpts (clips, excerpts, frames, points, axes)."""

    def __init__(self, network: nn.Module, preset: Preset, precision: torch.dtype | None = None) -> None:
        self._device, self._preset = best_device(), preset
        self._precision = precision or (torch.float32 if preset.quick else best_precision(self._device))
        self.network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        *hidden, _ = (each for each in self.network.parameters() if each.ndim > 1)
        self._momenta = {each: torch.zeros_like(each) for each in hidden if preset.quick}  # Muon's
        others = [each for each in self.network.parameters() if each not in self._momenta]
        self._adam = torch.optim.Adam(others, fused=True)  # no weight decay
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=self._precision == torch.float16)

    def fit(
        self,
        excerpts: np.ndarray,
        speakers: np.ndarray,
        clips: np.ndarray,
        seed: int,
        checkpoint: Path,
        report: Callable[[int, int], None],
    ) -> None:
        """Train on the clips with these indices. A resumed run sees the batches that an unbroken one would."""
        preset, saved = self._preset, time.monotonic()
        batches = _batches(len(clips) * excerpts.shape[1], preset, seed)
        for step in range(self._restore(checkpoint), preset.steps):
            clip, excerpt = np.divmod(batches[step], excerpts.shape[1])
            self.step(excerpts[clips[clip], excerpt], speakers[clips[clip]], preset.learning_rate(step))
            if time.monotonic() - saved >= CHECKPOINT_INTERVAL_S:
                self._save(checkpoint, step + 1)
                saved = time.monotonic()
            report(step + 1, preset.steps)

    def step(self, batch: np.ndarray, speakers: np.ndarray, learning_rate: float) -> None:
        self.network.train().zero_grad()
        truth = torch.as_tensor(speakers, dtype=torch.long, device=self._device)
        self._scaler.scale(nn.functional.cross_entropy(self._logits(batch), truth)).backward()
        self._adam.param_groups[0]["lr"] = learning_rate
        self._scaler.step(self._adam)
        self._scaler.update()
        muon_step(self._momenta.items(), _MUON_GAIN * learning_rate)

    @torch.no_grad()
    def predict(self, excerpts: np.ndarray) -> np.ndarray:
        """For each clip, the speaker who is likeliest over all its excerpts."""
        self.network.eval()
        flat, size = excerpts.reshape(-1, *excerpts.shape[2:]), self._preset.batch
        logits = torch.cat([self._logits(flat[start : start + size]) for start in range(0, len(flat), size)])
        if not logits.isfinite().all():
            raise InputError("the training data", "training diverged; check the tracks with `visavox check`")
        return logits.view(*excerpts.shape[:2], -1).sum(dim=1).argmax(dim=1).cpu().numpy()

    def _logits(self, batch: np.ndarray) -> Tensor:
        x = torch.tensor(batch, device=self._device).permute(0, 3, 1, 2)  # channels last, as it already lies
        with torch.autocast(self._device.type, self._precision, enabled=self._precision != torch.float32):
            return self.network(x).float()

    def _save(self, path: Path, step: int) -> None:
        parts = {"network": self.network.state_dict(), "run": {"step": torch.tensor(step)}}
        parts["muon"] = {str(index): momentum for index, momentum in enumerate(self._momenta.values())}
        parts |= self._adam.state_dict()["state"]
        tensors = {f"{part}/{name}": tensor.contiguous() for part in parts for name, tensor in parts[part].items()}
        write_whole(path, save(tensors))

    def _restore(self, path: Path) -> int:
        """The number of steps already taken: none if there is no checkpoint."""
        if not path.exists():
            return 0
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            for key, tensor in load_file(path).items():
                part, name = key.split("/")
                parts[part][name] = tensor
            self.network.load_state_dict(parts["network"])
            for index, momentum in enumerate(self._momenta.values()):
                momentum.copy_(parts["muon"][str(index)])
            parameters = self._adam.param_groups[0]["params"]
            state = {index: _laid_out(parts[str(index)], like) for index, like in enumerate(parameters)}
            self._adam.load_state_dict(self._adam.state_dict() | {"state": state})
            return int(parts["run"]["step"])
        except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise InputError(path, "a damaged checkpoint; delete it to start that run again") from error


def _batches(count: int, preset: Preset, seed: int) -> np.ndarray:
    """Indices below `count` (steps, batch): one shuffled pass after another."""
    random, size = np.random.default_rng(seed), min(preset.batch, count)
    passes = [random.permutation(count) for _ in range(preset.steps * size // count + 1)]
    return np.concatenate(passes)[: preset.steps * size].reshape(preset.steps, size)


def write_whole(path: Path, content: bytes) -> None:
    """An interruption leaves the old file or the new one, never half of either."""
    with explained(path.parent):
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(content)
        partial.replace(path)


def _laid_out(state: dict[str, Tensor], parameter: Tensor) -> dict[str, Tensor]:
    """Fused Adam walks a parameter and its moments together in memory, so they must share a layout."""
    return {name: torch.empty_like(parameter).copy_(each) if each.ndim else each for name, each in state.items()}
