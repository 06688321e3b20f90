"""Sound, from a file or an array, to mono float32 at 16 kHz. Both go through one resampler."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from numbers import Real

import av
import numpy as np

from visavox.core import Audio
from visavox.media import limits
from visavox.media.numerals import numbers
from visavox.media.refusal import RefusalError

RATE = 16_000
_LOWEST_RATE = 1_000
_BLOCK = 1 << 16  # samples a channel


def canonical_audio(audio: Audio) -> Audio:
    samples = numbers(audio.samples, "audio samples")
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and 0 < len(samples) < samples.shape[1] > limits.CHANNELS.most):
        raise RefusalError(f"audio must have the shape (samples,) or (samples, channels), not {samples.shape}")
    if not isinstance(audio.rate, Real) or not np.isfinite(float(audio.rate)):
        raise RefusalError(f"audio needs its rate in samples a second, not {audio.rate!r}")
    if samples.size == 0:
        return from_frames([])
    samples, rate = samples.reshape(len(samples), -1), round(audio.rate)
    _check_layout(rate, samples.shape[1])
    limits.SECONDS.check(len(samples) / rate)
    return from_frames(_frame(samples[start : start + _BLOCK], rate) for start in range(0, len(samples), _BLOCK))


def from_frames(frames: Iterable[av.AudioFrame]) -> Audio:
    pieces, length = [np.empty(0, np.float32)], 0
    # A stream may change its form part of the way through, and a resampler takes only one.
    for _, run in groupby(frames, key=lambda frame: (frame.sample_rate, frame.format.name, frame.layout.name)):
        mixer = _Mixer()
        for block in _resampled(run):
            length += len(block)
            limits.SECONDS.check(length / RATE)
            pieces.append(mixer.mono(block))
    return Audio(np.concatenate(pieces), RATE)


def _check_layout(rate: int, channels: int) -> None:
    if rate < _LOWEST_RATE:
        raise RefusalError(f"a rate of {rate} samples a second is too low to hold speech")
    limits.SAMPLE_RATE.check(rate)
    limits.CHANNELS.check(channels)


def _frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    with np.errstate(over="ignore", invalid="ignore"):
        floats = np.ascontiguousarray(samples, np.float32)
    if samples.dtype.kind != "f":
        floats = floats / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    frame = av.AudioFrame.from_ndarray(floats.reshape(1, -1), format="flt", layout=f"{samples.shape[1]} channels")
    frame.sample_rate = rate
    return frame


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    """Blocks (samples, channels) at 16 kHz."""
    resampler = av.AudioResampler(format="flt", rate=RATE, frame_size=_BLOCK)
    for frame in frames:
        _check_layout(frame.sample_rate, frame.layout.nb_channels)
        frame.pts = None
        yield from (block.to_ndarray().reshape(block.samples, -1) for block in resampler.resample(frame))
    yield from (block.to_ndarray().reshape(block.samples, -1) for block in resampler.resample(None))


class _Mixer:
    """Weighs each channel by its covariance so far with the loudest: a silent one drops out, an inverted one adds."""

    def __init__(self) -> None:
        self._scatter = np.zeros((1, 1))

    def mono(self, block: np.ndarray) -> np.ndarray:
        if block.shape[1] == 1:
            return block[:, 0]
        with np.errstate(all="ignore"):  # a NaN passes through, for the voice gate to report
            channels = block.T.astype(np.float64, order="C")
            centred = channels - channels.mean(axis=1, keepdims=True)
            self._scatter = self._scatter + centred @ centred.T
            weights = self._scatter[np.argmax(np.diag(self._scatter))]
            if not weights.any():
                return block[:, 0]
            sign = np.sign(weights[np.argmax(np.abs(weights) > weights.max() / 2)])  # so that it never flips
            return (sign * weights / np.abs(weights).sum() @ channels).astype(np.float32)
