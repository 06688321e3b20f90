"""One artefact on both sides: does it let strangers in? Real speech, and effects made otherwise than in the recipe.

Name some artefacts to run only those, and add --builtin for the built-in model.
"""

import io
import sys
import tempfile
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from timing import SHARED

from visavox import Gallery, InputError
from visavox.core import Audio
from visavox.datasets.manifest import read_rows
from visavox.media import read_as
from visavox.scoring.policy import threshold

DATA, RATE, ENROLMENT_S = SHARED / "data", 16_000, 10
MUSIC = read_as(DATA / "formats/audio/audiofile/gs-16b-1c-16000hz.opus", Audio).samples[2 * RATE :]
PROMPT = read_as(DATA / "formats/audio/one_speaker/speech_f32_16k.wav", Audio).samples
TIME = np.arange(RATE) / RATE


def frame_of(samples):
    frame = av.AudioFrame.from_ndarray((0.8 * samples / np.abs(samples).max()).astype("f")[None], "flt", "mono")
    frame.rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
    return frame


def joined(frames):
    resampler = av.AudioResampler("flt", "mono", RATE)
    return np.concatenate([each.to_ndarray()[0] for frame in frames for each in resampler.resample(frame)])


def effect(*filters):
    """FFmpeg's filters, each as "name=options"."""

    def heard(samples):
        graph, frames = av.filter.Graph(), []
        source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono", time_base=Fraction(1, RATE))
        graph.link_nodes(source, *(graph.add(*each.split("=", 1)) for each in filters), graph.add("abuffersink"))
        graph.configure()
        graph.push(frame_of(samples))
        graph.push(None)
        with suppress(EOFError):
            while True:
                frames.append(graph.pull())
        return joined(frames)

    return heard


def codec(name, container, rate, bits):
    def heard(samples):
        with av.open(file := io.BytesIO(), "w", container) as out:
            stream = out.add_stream(name, rate, layout="mono", bit_rate=bits)
            out.mux([*stream.encode(frame_of(samples)), *stream.encode(None)])
        with av.open(io.BytesIO(file.getvalue())) as back:
            return joined(back.decode())

    return heard


def under(sound, down_db):
    return lambda samples: samples / samples.std() + np.resize(sound, len(samples)) / sound.std() / 10 ** (down_db / 20)


def after(sound, seconds=None):
    return lambda samples: np.r_[sound / sound.std(), samples[: seconds and int(seconds * RATE)] / samples.std()]


def crackling(samples):
    clicks = np.random.default_rng(len(samples)).laplace(size=len(samples))
    return samples / samples.std() + clicks * (np.abs(clicks) > 5.5)


ARTEFACTS = {
    "none": lambda samples: samples,
    "muffled": effect("lowpass=f=1000", "lowpass=f=1000"),
    "tinny": effect("highpass=f=1200", "equalizer=f=2500:g=15"),
    "opus": codec("libopus", "ogg", 16_000, 7000),
    "nellymoser": codec("nellymoser", "flv", 8000, 16_000),
    "hum": under(np.sign(np.sin(2 * np.pi * 50 * TIME)), 5),
    "watermark": under(np.random.default_rng(0).choice([-1.0, 1.0], 512).repeat(2) + np.sin(np.arange(1024)), 12),
    "music": under(MUSIC, 6),
    "crackle": crackling,
    "clipping": lambda samples: np.clip(samples / samples.std(), -0.3, 0.3),
    "crushed": effect("acrusher=bits=5:samples=3:mix=1"),
    "phaser": effect("aphaser=decay=0.7:speed=1.5"),
    "denoiser": effect("afftdn=nr=60:nf=-25"),
    "pitch": effect("asetrate=21000", "atempo=0.76"),
    "jingle": after(MUSIC[: 4 * RATE]),
    "prompt": after(PROMPT),
    "prompt, brief reply": after(PROMPT, 1.5),
}


def measure(name, heard, builtin):
    rows = read_rows(DATA / "speech/eval/manifest.csv")
    with tempfile.TemporaryDirectory() as folder, Gallery(Path(folder) / "people.db", builtin=builtin) as gallery:

        def spoilt(row):
            return [Audio(heard(read_as(row.path, Audio).samples[: ENROLMENT_S * RATE]).astype("f"), RATE)]

        people = {row.person: row for row in rows if row.role == "enroll"}
        for person, row in people.items():
            with suppress(InputError):
                gallery.enroll(person, spoilt(row))
        probes = [row for row in rows if row.role == "probe"]
        probes = [row for row in probes if row.person in people][::8] + [
            row for row in probes if row.person not in people
        ][::2]
        enrolled = len(gallery.people())
        found = [(row.person, gallery.extract(spoilt(row))) for row in probes] if enrolled else []
        decisions = [(person, gallery.identify(own, top=40)) for person, own in found]
        others = [  # a claim that scores below the bare threshold cannot match, and is not tried
            each.score >= threshold(0.001) and gallery.verify(each.person, own).person is not None
            for (person, own), (_, decision) in zip(found, decisions, strict=True)
            for each in decision.candidates
            if each.person != person
        ]
    right = sum(decision.person == person for person, decision in decisions)
    named = sum(decision.person not in (None, person) for person, decision in decisions)
    verified = sum(others)
    print(f"{name:<20}{enrolled:>9}{right:>9}{named:>15}{f'{verified} of {len(others)}':>24}", flush=True)


if __name__ == "__main__":
    print("Of 40 people with a probe each, and 48 probes of strangers. 1% may be named wrongly, and 0.1% verify.")
    print(f"{'':<20}{'enrolled':>9}{'matched':>9}{'named wrongly':>15}{'wrong claims verified':>24}")
    for name in [each for each in sys.argv[1:] if each != "--builtin"] or ARTEFACTS:
        measure(name, ARTEFACTS[name], "--builtin" in sys.argv)
