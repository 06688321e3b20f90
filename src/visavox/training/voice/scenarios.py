"""Trials among held-out people, in each setting where the false-match rate must hold."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from visavox.core import Audio, Matcher, Model, Progress, Template, UnusableCaptureError, load_matcher
from visavox.datasets.workers import Workers
from visavox.scoring.trials import Trials
from visavox.training.voice.channels import Channel
from visavox.training.voice.corpus import Sitting
from visavox.voice.spectra import RATE_HZ

AS_RECORDED = "as recorded"
CHANNELS = {
    AS_RECORDED: Channel(),
    "one microphone": Channel(seed=1, colour_db=4),
    "one room": Channel(seed=2, reverberation_s=0.5),
    "white noise": Channel(snr_db=10, noise_slope=0),
    "a noisy office": Channel(seed=3, reverberation_s=0.3, direct_db=6, colour_db=2, snr_db=18),
    "telephone": Channel(band_hz=(300, 3400)),
    "8 kHz": Channel(seed=4, colour_db=2, snr_db=25, band_hz=(30, 3900)),
}
_REFERENCES_S = (30, 5)
_PROBES_S = (3, 2, 3, 7)


@dataclass(frozen=True)
class Take:
    sitting: Sitting
    channel: str
    is_probe: bool
    template: Template


def scenario_trials(model: Model, sittings: Sequence[Sitting], workers: Workers, progress: Progress) -> list[Trials]:
    """For each channel: both sides through it, as when strangers share the enrolment's room; then the probe alone.

    The people of a studio meet only one another.
    """
    takes = []
    for done, found in enumerate(workers.map(_takes, sittings, model), 1):
        takes += found
        progress("Calibrating", done, len(sittings))
    matcher = load_matcher(model)
    pairs = [(name, name) for name in CHANNELS] + [(name, AS_RECORDED) for name in CHANNELS if name != AS_RECORDED]
    pairs.append(("telephone", "white noise"))  # the one pair of conditions that is still missing
    several_days = len({sitting.person for sitting in sittings}) < len(sittings)
    return [
        trials
        for studio in sorted({sitting.studio for sitting in sittings})
        for pair in pairs
        if (trials := _trials(matcher, [take for take in takes if take.sitting.studio == studio], *pair, several_days))
    ]


def _takes(model: Model, sitting: Sitting) -> list[Take]:
    matcher, takes = load_matcher(model), []
    random = np.random.default_rng(zlib.crc32(f"{sitting.person}/{sitting.session}".encode()))
    samples = sitting.samples()
    for name, channel in CHANNELS.items():
        for is_probe, cut in _cuts(samples, thorough=name == AS_RECORDED):
            with suppress(UnusableCaptureError):
                takes.append(Take(sitting, name, is_probe, matcher.extract(Audio(channel(cut, random), RATE_HZ))))
    return takes


def _cuts(samples: np.ndarray, thorough: bool) -> Iterator[tuple[bool, np.ndarray]]:
    """References from the first two thirds of a sitting, and probes from the rest."""
    early, late = np.split(samples, [len(samples) * 2 // 3])
    if len(late) < RATE_HZ:
        return
    for seconds in _REFERENCES_S:
        yield False, early[: (seconds if thorough else min(seconds, 15)) * RATE_HZ]
    if thorough:
        yield True, late
    edges = np.cumsum(_PROBES_S * (3 if thorough else 1)) * RATE_HZ
    yield from ((True, cut) for cut in np.split(late, edges)[:-1] if len(cut) >= RATE_HZ)


def _trials(
    matcher: Matcher, takes: Sequence[Take], probe_channel: str, reference_channel: str, several_days: bool
) -> Trials | None:
    probes = [take for take in takes if take.is_probe and take.channel == probe_channel]
    references = [take for take in takes if not take.is_probe and take.channel == reference_channel]
    if not probes or not references:
        return None
    trials = Trials.between(matcher, *([(t.sitting.person, t.template) for t in side] for side in (probes, references)))
    if not several_days:
        return trials
    # One day's recordings flatter a matcher, so where there are other days only those count.
    return trials[np.array([probe.sitting != each.sitting for probe in probes for each in references])]
