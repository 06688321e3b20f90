"""Recognition from real talking-face video (GRID), as recorded and degraded. Four people are too few for a claim."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from clips import frames_of, on_canvas, sound_of, write_video
from PIL import ImageFilter
from timing import SHARED

from visavox import Gallery, Modality

GRID = SHARED / "data/video/grid"
SPEAKERS = ("s1", "s2", "s4", "s29")
ENROLLED = 3  # clips of each; the rest are probes
NOISE_BELOW_SPEECH_DB = 10
USES = {"both": [Modality.PORTRAIT, Modality.VOICE], "portrait": [Modality.PORTRAIT], "voice": [Modality.VOICE]}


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
    return sorted((GRID / speaker).glob("*.webm"))


def only(extraction, modalities):
    kept = {family: template for family, template in extraction.templates.items() if family.modality in modalities}
    return replace(extraction, templates=kept, set_aside=())


def judge(gallery, speaker, extraction):
    """For portrait with voice, and for each alone: whether the speaker came first, was matched, or another was."""
    tally = Counter()
    for use, modalities in USES.items():
        decision = gallery.identify([only(extraction, modalities)])
        tally[use, "first"] += bool(decision.candidates) and decision.candidates[0].person == speaker
        tally[use, "matched"] += decision.person == speaker
        tally[use, "wrong"] += decision.person not in (None, speaker)
    return tally


def print_swaps(gallery, own, strangers):
    """Each probe's face with each stranger's voice, and the reverse, as a claim to be the probe's person."""
    for theirs, strange in (("portrait", "voice"), ("voice", "portrait")):
        claims = [
            (who, [only(one, USES[theirs]), only(other, USES[strange])]) for who, one in own for other in strangers
        ]
        matched = sum(gallery.verify(*claim).person is not None for claim in claims)
        print(f"A person's {theirs} with a stranger's {strange}: {matched} of {len(claims)} matched")


def main(folder):
    with Gallery(folder / "people.db") as gallery:
        for speaker in SPEAKERS:
            gallery.enroll(speaker, clips_of(speaker)[:ENROLLED])
        probes = [(speaker, clip) for speaker in SPEAKERS for clip in clips_of(speaker)[ENROLLED:]]
        strangers = [clip for clip in GRID.glob("*/*") if clip.parent.name not in SPEAKERS]
        print(
            f"Of {len(probes)} probes: ranked first / matched / wrongly matched; of {len(strangers)} strangers: matched"
        )
        for condition, degrade in CONDITIONS.items():
            own = [(who, gallery.extract(degrade(clip, folder / "probe.mp4"))[0]) for who, clip in probes]
            others = [gallery.extract(degrade(clip, folder / "probe.mp4"))[0] for clip in strangers]
            tally = sum((judge(gallery, *each) for each in own), Counter())
            cells = (f"{use} {tally[use, 'first']} / {tally[use, 'matched']} / {tally[use, 'wrong']}" for use in USES)
            matched = sum(gallery.identify([each]).person is not None for each in others)
            print(f"{condition:<14}", *cells, f"strangers {matched}", sep="    ", flush=True)
            if condition == "as recorded":
                print_swaps(gallery, own, others)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
