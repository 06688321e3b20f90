"""Recognition from real talking-face video (GRID), as recorded and degraded. Four people are too few for a claim."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from clips import frames_of, on_canvas, sound_of, write_video
from PIL import ImageFilter
from timing import SHARED

from visavox import Gallery
from visavox.core import Modality

SPEAKERS = ("s1", "s2", "s4", "s29")
ENROLLED = 3  # clips of each; the rest are probes
NOISE_BELOW_SPEECH_DB = 10


def blurred(clip, out):
    return write_video(out, [image.filter(ImageFilter.GaussianBlur(3)) for image in frames_of(clip)], sound_of(clip))


def small_face(clip, out):
    images = [on_canvas((640, 360), (image.resize((96, 96)), (400, 150))) for image in frames_of(clip)]
    return write_video(out, images, sound_of(clip))


def low_bit_rate(clip, out):
    return write_video(out, frames_of(clip), sound_of(clip), crf=45)


def noisy_sound(clip, out):
    sound = sound_of(clip)
    noise = np.random.default_rng(0).normal(0, sound.std() * 10 ** (-NOISE_BELOW_SPEECH_DB / 20), len(sound))
    return write_video(out, frames_of(clip), sound + noise)


CONDITIONS = {
    "as recorded": lambda clip, out: clip,
    "blurred": blurred,
    "small face": small_face,
    "low bit rate": low_bit_rate,
    "noisy sound": noisy_sound,
}


def clips_of(speaker):
    return sorted((SHARED / "data/video/grid" / speaker).glob("*.webm"))


def judge(gallery, speaker, path):
    """For voice with lips, and for each alone: whether the speaker came first, was matched, or another was."""
    (whole,) = gallery.extract(path)
    tally = Counter()
    for name, kept in {"both": Modality, "voice": [Modality.VOICE], "lips": [Modality.LIPS]}.items():
        templates = {modality: whole.templates[modality] for modality in kept if modality in whole.templates}
        decision = gallery.decide([replace(whole, templates=templates, set_aside=())])
        order = (lambda each: each.evidence[Modality.LIPS]) if name == "lips" else (lambda each: each.score)
        tally[name, "first"] += bool(decision.candidates) and max(decision.candidates, key=order).person == speaker
        tally[name, "matched"] += decision.person == speaker
        tally[name, "wrong"] += decision.person not in (None, speaker)
    return tally


def main(folder):
    with Gallery(folder / "people.db") as gallery:
        for speaker in SPEAKERS:
            gallery.enroll(speaker, clips_of(speaker)[:ENROLLED])
        probes = [(speaker, clip) for speaker in SPEAKERS for clip in clips_of(speaker)[ENROLLED:]]
        print(f"Of {len(probes)} probes: ranked first / matched / wrongly matched")
        for condition, degrade in CONDITIONS.items():
            tally = sum((judge(gallery, who, degrade(clip, folder / "probe.mp4")) for who, clip in probes), Counter())
            cells = (
                f"{name} {tally[name, 'first']:>2} / {tally[name, 'matched']:>2} / {tally[name, 'wrong']}"
                for name in ("both", "voice", "lips")
            )
            print(f"{condition:<14}", *cells, sep="    ", flush=True)
        strangers = [clip for clip in (SHARED / "data/video/grid").glob("*/*") if clip.parent.name not in SPEAKERS]
        matched = sum(gallery.identify(clip).person is not None for clip in strangers)
        print(f"Strangers matched: {matched} of {len(strangers)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
