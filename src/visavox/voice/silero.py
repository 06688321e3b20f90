"""Silero's detector of speech (Silero Team 2024), which tells a voice from every other sound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visavox.core import Model
from visavox.core.inference import onnx_session
from visavox.voice.spectra import FRAME_SAMPLES, HOP_SAMPLES, RATE_HZ

_STEP, _CONTEXT = 512, 64  # samples
_LEVEL = 0.1  # of the loud steps: the answer depends on it
_LANE_STEPS, _MOST_LANES = 30, 16
_SURE, _LIKELY = 0.6, 0.3
_REACH_STEPS = 3  # it is late to hear a word start


class Silero:
    def __init__(self, graph: bytes) -> None:
        self._session = onnx_session(graph)

    def __call__(self, samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Whether each of these frames of `power_spectra` is part of speech."""
        chances = self.chances(samples)
        runs = np.cumsum(chances < _LIKELY)
        spoken = (chances >= _LIKELY) & np.isin(runs, runs[chances >= _SURE])
        near = np.convolve(spoken, np.ones(2 * _REACH_STEPS + 1))[_REACH_STEPS:] > 0
        return near[(frames * HOP_SAMPLES + FRAME_SAMPLES // 2) // _STEP]

    def chances(self, samples: np.ndarray) -> np.ndarray:
        """Of speech in each 32 ms. Stretches of a second or more run side by side, which costs half as much."""
        count = -(-len(samples) // _STEP)
        lanes = int(np.clip(count // _LANE_STEPS, 1, _MOST_LANES))
        padded = np.pad(samples - samples.mean(), (_CONTEXT, -len(samples) % (lanes * _STEP)))
        steps = sliding_window_view(padded, _CONTEXT + _STEP)[::_STEP]
        levels = np.sqrt(np.einsum("sn,sn->s", steps, steps) / steps.shape[1])
        padded *= _LEVEL / np.percentile(levels[levels >= levels.max() / 30], 85)
        inputs, chances = {"state": np.zeros((2, lanes, 128), np.float32), "sr": np.array(RATE_HZ)}, []
        for step in steps.reshape(lanes, -1, steps.shape[1]).swapaxes(0, 1):
            chance, inputs["state"] = self._session.run(None, {"input": np.ascontiguousarray(step), **inputs})
            chances.append(chance)
        return np.hstack(chances).ravel()[:count]


def detector_of(model: Model) -> Silero | None:
    return Silero(model.arrays["silero"].tobytes()) if "silero" in model.arrays else None
