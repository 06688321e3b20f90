"""What spoils a recording of speech: a remark for whoever enrols, and the share of the quality that it leaves."""

import numpy as np

Faults = dict[str, float]

_BLOCK_SAMPLES = 320
_MOST_BLOCKS = 3000
_CLIPPED = ((0.05, 0.2), (1, 0.5))  # the share of loud samples at the ceiling: under 0.03 in nearly all speech
_CLICKING = ((0.15, 0.4), (1, 0.5))  # the share of blocks with a click: under 0.1 in nearly all speech
_CLICK = 25  # a block's sharpest turn over its median one


def faults_in(samples: np.ndarray) -> Faults:
    blocks = samples[: len(samples) // _BLOCK_SAMPLES * _BLOCK_SAMPLES].reshape(-1, _BLOCK_SAMPLES)
    blocks = blocks[:: 1 + len(blocks) // _MOST_BLOCKS].astype(np.float64)
    blocks -= blocks.mean()
    levels = blocks.std(axis=1)
    loud = np.percentile(levels, 95)
    shares = {
        "the sound is clipped: lower the microphone's level": np.interp(
            _clipped(blocks[levels >= loud / 8]), *_CLIPPED
        ),
        "the sound crackles: check the microphone and its cable": np.interp(_clicking(blocks, loud), *_CLICKING),
    }
    return {remark: float(share) for remark, share in shares.items() if share < 1}


def _clipped(samples: np.ndarray) -> float:
    """Resampling and codecs blur a flat top, so being near it is enough."""
    lowest, highest = 0.85 * np.percentile(samples, [1, 99])
    return float(max(np.mean(samples < lowest), np.mean(samples > highest)))


def _clicking(blocks: np.ndarray, loud: float) -> float:
    turns = np.sort(np.abs(np.diff(blocks, 3, axis=1)), axis=1)
    return float(np.mean(turns[:, -1] > np.maximum(_CLICK * turns[:, turns.shape[1] // 2], loud / 10)))
