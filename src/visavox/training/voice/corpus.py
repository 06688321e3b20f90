"""The training speech, session by session, and the choice of people who are kept out of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from visavox import media
from visavox.core import Audio, UnusableCaptureError, Video
from visavox.datasets.manifest import Row
from visavox.voice.spectra import RATE_HZ
from visavox.voice.speech import Speech, find_speech

_MOST_HELD_OUT = 100  # of each kind; more would slow the calibration and hardly change it
_LONGEST_SESSION_S = 180  # more of one day adds little, and memory is finite


@dataclass(frozen=True)
class Sitting:
    """The files of one person on one day."""

    person: str
    session: str
    paths: tuple[Path, ...]
    studio: str = ""  # names a room and microphone that several people shared

    def recordings(self) -> Iterator[np.ndarray]:
        """The sound in each file that has any, up to three minutes in all."""
        room = _LONGEST_SESSION_S * RATE_HZ
        for path in self.paths:
            medium = media.read(path)
            sound = medium.sound if isinstance(medium, Video) else medium
            if isinstance(sound, Audio) and np.isfinite(sound.samples).all():
                yield sound.samples[:room]
                room -= len(sound.samples)
            if room <= 0:
                return

    def samples(self) -> np.ndarray:
        return np.concatenate([np.empty(0, np.float32), *self.recordings()])


@dataclass(frozen=True, eq=False)
class Session:
    """All the speech of a sitting."""

    magnitudes: np.ndarray  # (frames, 257) float16, which has the range for roots of power but not for power
    pitch_hz: np.ndarray  # (frames,)
    periodicity: np.ndarray  # (frames,)

    def __len__(self) -> int:
        return len(self.magnitudes)

    def power(self, frames: slice | np.ndarray) -> np.ndarray:
        return np.square(self.magnitudes[frames].astype(np.float32))


def sittings_of(rows: Sequence[Row]) -> list[Sitting]:
    paths = defaultdict(list)
    for row in rows:
        paths[row.person, row.session, row.extras.get("studio", "")].append(row.path)
    return [Sitting(person, day, tuple(files), studio) for (person, day, studio), files in sorted(paths.items())]


def held_out_people(sittings: Sequence[Sitting]) -> set[str]:
    """A third of the people heard on several days, a seventh of the rest, and everyone in a named studio.

    A studio that the model has never heard shows how far a shared room, microphone and script lift strangers' scores.
    """
    days = Counter(sitting.person for sitting in sittings)
    people = np.random.default_rng(0).permutation(sorted(days)).tolist()
    several = [person for person in people if days[person] > 1]
    single = [person for person in people if days[person] == 1]
    in_studios = {sitting.person for sitting in sittings if sitting.studio}
    return {*several[2::3][:_MOST_HELD_OUT], *single[6::7][:_MOST_HELD_OUT], *in_studios}


def read_session(_: None, sitting: Sitting) -> Session | None:
    """For `Workers.map`. None if the sitting holds no speech."""
    found = [speech for samples in sitting.recordings() if (speech := speech_in(samples))]
    arrays = [(np.sqrt(each.power).astype(np.float16), each.pitch_hz, each.periodicity) for each in found]
    return Session(*map(np.concatenate, zip(*arrays, strict=True))) if found else None


def speech_in(samples: np.ndarray) -> Speech | None:
    with suppress(UnusableCaptureError):
        return find_speech(Audio(samples, RATE_HZ))
    return None
