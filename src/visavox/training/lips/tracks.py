"""Reading a data set's lip tracks, whatever else lies among them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from visavox import media
from visavox.core import InputError, Modality, Progress, UnusableCaptureError
from visavox.datasets.manifest import Row
from visavox.datasets.workers import Workers
from visavox.lips.sequence import speaking_windows
from visavox.media.refusal import naming

Window = TypeVar("Window")


@dataclass(frozen=True, eq=False)
class Track(Generic[Window]):
    row: Row
    source: str  # the kind of sensor
    windows: list[Window]


def read_tracks(
    rows: Sequence[Row], convert: Callable[[np.ndarray], Window], workers: Workers, progress: Progress
) -> Iterator[Track[Window]]:
    """The usable tracks, each speaking window converted where it is read. Unusable ones are left out with a warning."""
    for done, (row, found) in enumerate(
        zip(rows, workers.map(_read, [row.path for row in rows], convert), strict=True)
    ):
        progress("Reading lip tracks", done + 1, len(rows))
        if isinstance(found, str):
            logging.getLogger("visavox").warning("Left out %s", found)
        elif found is not None:
            yield Track(row, *found)


def _read(convert: Callable[[np.ndarray], Window], path: Path) -> tuple[str, list[Window]] | str | None:
    """The sensor and the windows; or what is wrong; or nothing, for a scan or a recording."""
    medium, lips = media.read(path), Modality.LIPS.declaration
    if type(medium) not in lips.takes:
        return None
    try:
        with naming(path):
            track = lips.sample(medium)
        return track.source, [convert(window) for window in speaking_windows(track)]
    except UnusableCaptureError as error:
        return str(InputError(path, str(error)))
