"""One way in for every capture. A reader is imported when a file first needs it, to keep a cold start short."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from visavox.core import (
    Audio,
    Capture,
    InputError,
    LipTrack,
    Modality,
    Progress,
    Sample,
    Scan,
    SetAside,
    UnusableCaptureError,
    no_progress,
)
from visavox.media.formats import Format, detect
from visavox.media.refusal import RefusalError, naming

Source = str | os.PathLike[str] | Sample
Kind = TypeVar("Kind", Scan, Audio, LipTrack)

_NOUNS = {Scan: "3D scan", Audio: "sound", LipTrack: "lip track"}


def name_of(source: Source) -> str:
    """What messages call a source."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"<{type(source).__name__} in memory>"


def read(
    source: Source, modalities: Collection[Modality] = tuple(Modality), progress: Progress = no_progress
) -> Capture:
    """The canonical samples of the wanted modalities in a file or an in-memory sample."""
    name = name_of(source)
    with naming(name):
        if isinstance(source, Sample):
            found: list[Sample | SetAside] = [_canonical(source)]
        elif isinstance(source, str | os.PathLike):
            found = _read_file(name, modalities, progress)
        else:
            raise RefusalError("give a path, or wrap an array in Scan, Audio or LipTrack")
    wanted = [item for item in found if item.modality in modalities]
    samples = tuple(item for item in wanted if not isinstance(item, SetAside))
    return Capture(name, samples, tuple(item for item in wanted if isinstance(item, SetAside)))


def read_one(path: str | os.PathLike[str], kind: type[Kind]) -> Kind:
    """A file's sample of one kind, or `InputError` if it gives none."""
    capture = read(path, [kind.modality])
    for sample in capture.samples:
        if isinstance(sample, kind):
            return sample
    raise InputError(path, capture.set_aside[0].reason if capture.set_aside else f"it holds no {_NOUNS[kind]}")


def _read_file(name: str, modalities: Collection[Modality], progress: Progress) -> list[Sample | SetAside]:
    if not name or "\0" in name:
        raise RefusalError("not a file name")
    found = detect(Path(name))
    if found is Format.RECORDING:
        from visavox.media.recordings import read_recording

        return read_recording(name, modalities, progress)
    try:
        sample = _geometry(Path(name), found)
    except UnusableCaptureError as error:  # only a track can be read and yet be of several people
        return [SetAside(name, Modality.LIPS, str(error))]
    if isinstance(sample, Scan) and sample.points.size == 0 and found not in (Format.PNG, Format.ABS, Format.BNT):
        raise RefusalError("it holds no points")  # a range image with no reading is a capture, though a useless one
    return [_canonical(sample)]


def _geometry(path: Path, found: Format) -> Scan | LipTrack:
    if found in (Format.NPY, Format.NPZ):
        from visavox.media import arrays

        return arrays.read_npy(path) if found is Format.NPY else arrays.read_npz(path)
    if found in (Format.TABLE, Format.FRAMES):
        from visavox.media import tables

        return tables.read_delimited(path) if found is Format.TABLE else tables.read_frame_folder(path)
    if found is Format.PNG:
        from visavox.media.depth import read_depth

        return read_depth(path)
    from visavox.media.scans import parse_scan

    return parse_scan(path.read_bytes(), found)


def _canonical(sample: Sample) -> Sample:
    if isinstance(sample, Audio):
        from visavox.media.audio import canonical_audio

        return canonical_audio(sample)
    from visavox.media.samples import canonical_scan, canonical_track

    return canonical_scan(sample) if isinstance(sample, Scan) else canonical_track(sample)
