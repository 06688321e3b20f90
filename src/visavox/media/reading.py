"""One way in for every capture."""

import os
from collections.abc import Collection
from pathlib import Path

from visavox.core import Audio, Capture, LipTrack, Modality, Sample, Scan
from visavox.media.formats import Format, detect
from visavox.media.refusal import naming

Source = str | os.PathLike[str] | Sample


def name_of(source: Source) -> str:
    """What messages call a source."""
    return f"<{type(source).__name__} in memory>" if isinstance(source, Sample) else os.fspath(source)


def read(source: Source, modalities: Collection[Modality] = tuple(Modality)) -> Capture:
    """The canonical samples of the wanted modalities in a file or an in-memory sample."""
    from visavox.media import audio, samples, scans, tracks

    sample: Sample
    with naming(name_of(source)):
        if isinstance(source, Scan):
            sample = samples.canonical_scan(source)
        elif isinstance(source, LipTrack):
            sample = samples.canonical_track(source)
        elif isinstance(source, Audio):
            sample = audio.canonical_audio(source)
        elif (found := detect(Path(source))) is Format.PLY:
            sample = scans.read_scan(source)
        else:
            sample = tracks.read_track(source) if found is Format.NPZ else audio.read_audio(source)
    return Capture(name_of(source), (sample,) if sample.modality in modalities else ())
