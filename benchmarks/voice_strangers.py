"""Real speakers and strangers who all share one channel. None of these channels is made as training makes them."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from scipy import signal
from timing import SHARED

from visavox import Gallery
from visavox.core import Audio
from visavox.datasets.manifest import read_rows
from visavox.media import read_as

SPEECH = SHARED / "data" / "speech"
RATE = 16_000


def telephone(samples):
    band = signal.ellip(6, 1, 50, (300, 3400), "band", fs=RATE, output="sos")
    return Audio(signal.sosfilt(band, samples)[::2], 8000)


def babble():
    """Eight other people talking, 10 dB down."""
    talkers = [read_as(path, Audio).samples for path in sorted(SPEECH.glob("train/an4*/1-00.opus"))[::10][:8]]
    crowd = sum(np.resize(talker / talker.std(), 60 * RATE) for talker in talkers)
    random = np.random.default_rng(0)

    def heard(samples):
        noise = np.resize(np.roll(crowd, random.integers(len(crowd))), len(samples))
        return Audio(samples + noise * samples.std() / noise.std() / 10**0.5, RATE)

    return heard


def room():
    """A box of 5 x 4 x 2.7 m by the image method, with the microphone 1.5 m away."""
    size, mouth, microphone = np.array([[5, 4, 2.7], [1.7, 1.4, 1.6], [3.0, 2.1, 1.3]])
    images = np.array(list(product(range(-25, 26), repeat=3)))
    metres = np.linalg.norm(images * size + np.where(images % 2, size - mouth, mouth) - microphone, axis=1)
    response = np.bincount(np.round(metres / 343 * RATE).astype(int), (-0.88) ** np.abs(images).sum(axis=1) / metres)
    return lambda samples: Audio(signal.oaconvolve(samples, response)[: len(samples)], RATE)


def measure(name, channel, rows, recordings):
    with tempfile.TemporaryDirectory() as folder, Gallery(Path(folder) / "people.db") as gallery:
        for row in rows:
            if row.role == "enroll":
                gallery.enroll(row.person, [channel(recordings[row])])
        people = set(gallery.people())
        probes = [(row.person, gallery.identify([channel(recordings[row])])) for row in rows if row.role == "probe"]
    known = [(person, decision) for person, decision in probes if person in people]
    first = sum(bool(decision.candidates) and decision.candidates[0].person == person for person, decision in known)
    right = sum(decision.person == person for person, decision in known)
    wrong = sum(decision.person not in (None, person) for person, decision in known)
    strangers = [decision.person is not None for person, decision in probes if person not in people]
    print(
        f"{name:<12} of {len(known)} true probes: {first} first, {right} matched, {wrong} matched wrongly; "
        f"of {len(strangers)} strangers: {sum(strangers)} matched",
        flush=True,
    )


def main():
    rows = read_rows(SPEECH / "eval" / "manifest.csv")
    recordings = {row: read_as(row.path, Audio).samples for row in rows}
    channels = {"as recorded": lambda samples: Audio(samples, RATE), "telephone": telephone}
    for name, channel in {**channels, "babble": babble(), "room": room()}.items():
        measure(name, channel, rows, recordings)


if __name__ == "__main__":
    main()
