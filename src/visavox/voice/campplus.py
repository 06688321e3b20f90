"""The CAM++ speaker network (Wang et al. 2023), opened before its pooling.

One pass then gives the embedding of a recording and of any part of it, which shows whether the speaker changes.
"""

import numpy as np

from visavox.core.inference import onnx_session, with_outputs
from visavox.voice.faults import Faults
from visavox.voice.spectra import filter_bank, unit
from visavox.voice.speech import Speech
from visavox.voice.turns import BLOCK_FRAMES

WINDOW = "povey"
_STRIDE = 2  # frames to each of the network's
_PIECE_FRAMES = 30 * BLOCK_FRAMES
_FLOOR = 5e-5  # of the mean energy, so that a band which the line left empty reads alike whatever the resampler
_OVERLONG = ((12, 18), (1, 0.5))  # an embedding's length: about 7, and under 12 for 99.5% of speech
_INSIDE = (
    "/xvector/out_nonlinear/relu/Relu_output_0",
    "xvector.dense.linear.weight",
    "xvector.dense.nonlinear.batchnorm.running_mean",
    "xvector.dense.nonlinear.batchnorm.running_var",
)
# As exported, runtimes disagree on what a last, partial pooling window is divided by. This says: by what it holds.
_AMBIGUOUS, _PLAIN = b"count_include_pad\x18\x01", b"count_include_pad\x18\x00"


def opened(graph: bytes) -> bytes:
    """The published graph, as `CamPlusPlus` takes it."""
    return with_outputs(graph.replace(_AMBIGUOUS, _PLAIN), _INSIDE)


def overwhelmed(embedding: np.ndarray) -> Faults:
    """A few recordings drive the network far out of its range. Their parts are then all alike, and unlike others."""
    share = float(np.interp(np.linalg.norm(embedding), *_OVERLONG))
    remark = "something in the sound, such as crackle, masks the voice: add a recording from another microphone"
    return {remark: share} if share < 1 else {}


class CamPlusPlus:
    def __init__(self, graph: bytes) -> None:
        self._session = onnx_session(graph)
        weights, mean, variance = self._session.run(_INSIDE[1:], {"x": np.zeros((1, 4, 80), np.float32)})
        spread = np.sqrt(variance + np.float32(1e-5))
        self._weights, self._offset = weights[..., 0].T / spread, mean / spread

    def moments(self, speech: Speech) -> np.ndarray:
        """For each 0.2 s of speech, a count, then the sums and summed squares of the activations: (blocks, 1025)."""
        starts = np.arange(0, len(speech.power), BLOCK_FRAMES)
        edges = [each[0] for each in np.array_split(starts, max(1, round(len(speech.power) / _PIECE_FRAMES)))]
        return np.concatenate([self._moments(piece) for piece in np.split(speech.power, edges[1:])])

    def answer(self) -> np.ndarray:
        """The unit embedding of a fixed sound: gliding ripples, long enough to end in a partial pooling window."""
        frames, bins = np.ogrid[:250, :257]
        power = np.exp(3 * np.sin(bins * (1 + np.sin(frames / 17) / 4)) + 2 * np.sin(frames / 5 + bins / 20))
        return unit(self.embeddings(self._moments(power.astype(np.float32)).sum(axis=0)))

    def inputs(self, power: np.ndarray) -> np.ndarray:
        """Kaldi's log mel energies less their means: (1, frames, 80)."""
        energies = power @ filter_bank(80, 20, 8000)
        energies = np.log(np.maximum(energies / (energies.mean() + np.float32(1e-20)), np.float32(_FLOOR)))
        return (energies - energies.mean(axis=0))[None]

    def _moments(self, power: np.ndarray) -> np.ndarray:
        activations = self._session.run(_INSIDE[:1], {"x": self.inputs(power)})[0][0].T
        powers = np.hstack([np.ones_like(activations[:, :1]), activations, np.square(activations)])
        return np.add.reduceat(powers, np.arange(0, len(powers), BLOCK_FRAMES // _STRIDE))

    def embeddings(self, moments: np.ndarray) -> np.ndarray:
        """(..., 192), from the summed moments (..., 1025) of any blocks."""
        count = moments[..., :1]
        means, squares = np.split(moments[..., 1:] / count, 2, axis=-1)
        spreads = np.sqrt(np.maximum(squares - np.square(means), 0) * count / np.maximum(count - 1, 1))
        return np.concatenate([means, spreads], axis=-1) @ self._weights - self._offset
