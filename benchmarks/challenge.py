"""A spoken challenge on real video (GRID): true attempts, attempts by someone who is not there, and the time taken."""

import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from clips import frames_of, held_photograph, sound_of, webcam_clip, write_video
from timing import report, seconds
from video import ENROLLED, SPEAKERS, clips_of

from visavox import Audio, Gallery
from visavox.media.audio import RATE

# A clip's name spells its sentence: the first letter of each word, but for the letter and the digit.
WORDS = ["bin lay place set", "blue green red white", "at by in with", "", "", "again now please soon"]


def sentence(clip):
    said = [next((word for word in WORDS[at].split() if word[0] == code), code) for at, code in enumerate(clip.stem)]
    return " ".join([*said[:4], said[4].replace("z", "0"), said[5]])


def attempts(clip, earlier, stranger, out):
    """(kind, captures, phrase), where `earlier` is another clip of the same person."""
    images, sound, phrase = frames_of(clip), sound_of(clip), sentence(clip)
    yield "true", [clip], phrase
    yield "true, sound 0.15 s late", [write_video(out, images, np.pad(sound, (int(0.15 * RATE), 0)))], phrase
    yield "held photograph", [write_video(out, held_photograph(images[35], shake=0.3), sound)], phrase
    yield "shaken photograph", [write_video(out, held_photograph(images[35], shake=1.5), sound)], phrase
    yield "voice alone", [Audio(sound, RATE)], phrase
    yield "earlier clip", [earlier], phrase
    joined = np.concatenate([sound, sound_of(stranger)])
    yield "recording, then a stranger", [write_video(out, images + images[::-1], joined)], sentence(stranger)
    yield "dubbed with another sentence", [write_video(out, frames_of(earlier), sound)], phrase


def main(folder):
    tried, matched = Counter(), Counter()
    with Gallery(folder / "people.db") as gallery:
        for speaker in SPEAKERS:
            gallery.enroll(speaker, clips_of(speaker)[:ENROLLED])
        for place, speaker in enumerate(SPEAKERS):
            own, others = clips_of(speaker), clips_of(SPEAKERS[place - 1])
            for at in range(ENROLLED, len(own)):
                for kind, captures, phrase in attempts(own[at], own[at - ENROLLED], others[at], folder / "try.mp4"):
                    tried[kind] += 1
                    matched[kind] += gallery.verify(speaker, captures, phrase=phrase).person is not None
        for kind in tried:
            print(f"{kind:<32}{matched[kind]:>3} of {tried[kind]} matched")
        print_time(gallery, clips_of(SPEAKERS[0])[-1], folder)


def print_time(gallery, source, folder):
    clip = webcam_clip(source, folder / "long.webm", seconds=5, live=True)

    def decide():
        assert gallery.identify([clip], phrase=sentence(source)).person

    report("The checked decision for a 5 s, 720p clip, CPU time", seconds(decide))
    report("The same, by the wall clock", seconds(decide, clock=time.perf_counter))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
