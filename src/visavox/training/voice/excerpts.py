"""Stretches of each training voice, as recorded and through simulated channels, described by every part."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from visavox.core import Model
from visavox.training.voice.channels import Channel
from visavox.training.voice.corpus import Sitting, speech_in
from visavox.voice.codebooks import Codebooks
from visavox.voice.parts import Parts, total
from visavox.voice.spectra import RATE_HZ
from visavox.voice.speech import Speech

WARPS = (1.0, 0.93, 1.07)  # each makes a new person of a real one
_STRETCH_S = 8.5


@dataclass(frozen=True, eq=False)
class Excerpt:
    voice: tuple[str, float]  # the person and the warp
    narrowband: bool
    degraded: bool  # by noise or echo
    pieces: Parts  # (pieces, length)
    whole: Parts  # (length,)


def describe_excerpts(model: Model, sitting: Sitting) -> list[Excerpt]:
    """For `Workers.map`."""
    front_end, excerpts = Codebooks(model), []
    for warp, channel, speech in _stretches(sitting):
        sums = [front_end.sums(piece, warp) for piece in speech.pieces(model.settings["piece_frames"])]
        vectors, whole = [front_end.vectors(each, 1) for each in sums], front_end.vectors(total(sums), len(sums))
        pieces = {name: np.stack([each[name] for each in vectors]) for name in whole}
        excerpts.append(Excerpt((sitting.person, warp), speech.narrowband, channel.degrades, pieces, whole))
    return excerpts


def _stretches(sitting: Sitting) -> Iterator[tuple[float, Channel, Speech]]:
    """For each warp, one stretch through a random channel and up to three as recorded, spread over the sitting."""
    samples, length = sitting.samples(), int(_STRETCH_S * RATE_HZ)
    if len(samples) < RATE_HZ:
        return
    random = np.random.default_rng(zlib.crc32(f"{sitting.person}/{sitting.session}".encode()))
    count = int(np.clip(len(samples) // (2 * length), 2, 4))
    for warp in WARPS:
        starts = (np.arange(count) + random.random()) / count * max(0, len(samples) - length)
        for number, start in enumerate(random.permutation(starts).astype(int)):
            channel = Channel() if number else Channel.drawn(random)
            if speech := speech_in(channel(samples[start : start + length], random)):
                yield warp, channel, speech
