"""Sound, from a file or an array, to mono float32 at 16 kHz. Both go through one resampler."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from numbers import Real
from pathlib import Path

import av
import numpy as np

from visavox.core import Audio
from visavox.media import limits
from visavox.media.containers import open_container
from visavox.media.refusal import RefusalError, naming
from visavox.media.samples import numbers

RATE = 16_000
_LOWEST_RATE = 1_000
_BLOCK = 1 << 16  # samples a channel
_MIXED_AT_ONCE = 60 * RATE  # so that a long recording is never held in all its channels


def read_audio(path: str | os.PathLike[str]) -> Audio:
    with naming(path), open_container(Path(path)) as container:
        if not container.streams.audio:
            raise RefusalError("it has no sound track")
        return from_frames(container.decode(container.streams.best("audio")))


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
    pieces, waiting, length, mixed = [np.empty(0, np.float32)], [], 0, 0
    for _, run in groupby(frames, key=lambda frame: (frame.sample_rate, frame.format.name, frame.layout.name)):
        for block in _resampled(run):  # a stream may change its form part of the way through
            waiting.append(block)
            length += len(block)
            limits.SECONDS.check(length / RATE)
            if length - mixed >= _MIXED_AT_ONCE and block.shape[1] == 1:
                pieces.append(_mono(np.concatenate(waiting)))
                waiting, mixed = [], length
        if waiting:
            pieces.append(_mono(np.concatenate(waiting)))
            waiting, mixed = [], length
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


def _mono(samples: np.ndarray) -> np.ndarray:
    """Weighs each channel by its covariance with the loudest: a silent one drops out, and an inverted one adds."""
    if samples.shape[1] == 1:
        return samples[:, 0]
    with np.errstate(all="ignore"):  # a NaN passes through, for the voice gate to report
        covariance = np.cov(samples, rowvar=False, ddof=0, dtype=np.float32)
        weights = covariance[np.argmax(np.diag(covariance))]
        return samples @ (weights / np.abs(weights).sum()) if weights.any() else samples[:, 0]
