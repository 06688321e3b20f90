"""The cuts of real speech on which the pretrained voice model is normalised and calibrated, as CAM++ hears them."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

import numpy as np
import voice_settings as settings
from voice_settings import DATA, RATE

from visavox.core import Audio, UnusableCaptureError
from visavox.datasets.manifest import rows_for
from visavox.training.voice.corpus import sittings_of
from visavox.voice.campplus import WINDOW
from visavox.voice.speech import find_speech

AS_RECORDED, ANY = "as_recorded", "any_setting"
# Each is shared by everyone in a trial, and is drawn afresh for each corpus.
SHARED_SETTINGS = ("telephone", "babble", "real_room", "simulated_room", "noise")
COHORT, REFERENCE, PROBE, PAIRED = "cohort", "reference", "probe", "paired"
HARSH_SETTINGS, PEOPLE_A_SETTING = 14 * len(settings.HARSH), 4
BOOKS, STUDIO, HOMES = "ls", "an", "sc"  # how the names of each corpus's people start


@dataclass(frozen=True)
class Cut:
    person: str
    day: int
    role: str
    setting: str
    start_s: float
    seconds: float


@cache
def people():
    """Each person's sittings."""
    rows = [row for name in ("train", "commands") for row in rows_for(DATA / "speech" / name / "manifest.csv", "train")]
    return {person: list(days) for person, days in groupby(sittings_of(rows), lambda sitting: sitting.person)}


def cuts_of(person, days):
    corpus = person[:2]
    seconds = 6 if corpus == HOMES else 4  # six words with pauses hold about 3 s of speech
    yield Cut(person, 0, COHORT, AS_RECORDED, 0, 6)
    yield from (Cut(person, take % days, COHORT, ANY, 3 * take, seconds) for take in (1, 2, 3))
    if corpus == HOMES and days > 1:
        for day in range(1, min(days, 4)):
            yield Cut(person, day, PROBE, AS_RECORDED, 0, 6)
        yield Cut(person, 1, PROBE, AS_RECORDED, 0, 3)
    elif corpus == STUDIO or days > 1:
        other, start_s = (0, 10) if corpus == STUDIO else (1, 0)
        yield from (Cut(person, 0, REFERENCE, AS_RECORDED, 0, each) for each in (3, 10 if corpus == STUDIO else 20))
        for take, each in enumerate((3, 1.8, 3, 7 if corpus == BOOKS else 2)):
            yield Cut(person, other * (1 + take % max(1, days - 1)), PROBE, AS_RECORDED, start_s + 3 * take, each)
    if corpus == BOOKS and days > 1:
        for setting in SHARED_SETTINGS:
            yield from (Cut(person, 0, REFERENCE, setting, 0, each) for each in (10, 3))
            yield from (Cut(person, 1 + take % (days - 1), PROBE, setting, 3 * take, 3) for take in (0, 1))
    elif corpus == HOMES and days > 1:
        for setting in SHARED_SETTINGS[:3]:
            yield from (Cut(person, day, role, setting, 0, 6) for day, role in enumerate((REFERENCE, PROBE)))


def generator(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def paired_cuts():
    """By person: one cut as recorded, and through a few harsh settings that three other people share."""
    spare = [person for person, days in people().items() if len(days) == 1 and not person.startswith(STUDIO)][::2]
    cuts = {
        person: [Cut(person, 0, PAIRED, AS_RECORDED, 0, 5 if person.startswith(HOMES) else 3.5)] for person in spare
    }
    for number in range(HARSH_SETTINGS):
        name = f"{settings.HARSH[number % len(settings.HARSH)].__name__} {number}"
        for person in generator(name).choice(spare, PEOPLE_A_SETTING, replace=False):
            cuts[person].append(replace(cuts[person][0], setting=name))
    return cuts


def setting_of(cut, random):
    draw = getattr(settings, cut.setting.split()[0])
    if cut.role == PAIRED:
        return draw(generator("paired", cut.setting))
    return draw(random if cut.setting == ANY else generator(cut.person[:2], cut.setting))


def heard_cuts(person, cuts, network, detector):
    """Each usable cut, with its samples, its speech and the network's moments."""
    days = [sitting.samples() for sitting in people()[person]]
    for cut in cuts:
        random, length = generator(cut), int(cut.seconds * RATE)
        start = min(int(cut.start_s * RATE), max(0, len(days[cut.day]) - length))
        samples = setting_of(cut, random)(days[cut.day][start : start + length], random).astype(np.float32)
        with suppress(UnusableCaptureError):
            speech = find_speech(Audio(samples, RATE), WINDOW, detector)
            yield cut, samples, speech, network.moments(speech)
