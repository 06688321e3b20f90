"""What the voice sets aside, and whether a phrase was said. All sound is real; no setting was chosen on most of it."""

import csv
import sys
import time

import numpy as np
from timing import SHARED

from visavox.core import Audio, Modality, Model, UnusableCaptureError, load_matcher
from visavox.media import read_as
from visavox.voice.phrase import spoken_part
from visavox.voice.pretrained import default_model
from visavox.voice.words import DIGITS

DATA, RATE = SHARED / "data", 16_000
GRID_WORDS = [
    dict(zip("blps", ["bin", "lay", "place", "set"], strict=True)),
    dict(zip("bgrw", ["blue", "green", "red", "white"], strict=True)),
    dict(zip("abiw", ["at", "by", "in", "with"], strict=True)),
    {letter: letter for letter in "abcdefghijklmnopqrstuvxyz"},
    dict(zip("z123456789", DIGITS, strict=True)),
    dict(zip("anps", ["again", "now", "please", "soon"], strict=True)),
]
COMMANDS = ["down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes"]


def sound(path):
    return read_as(path, Audio).samples


def outcome(function, samples, *arguments):
    try:
        return function(Audio(samples, RATE), *arguments)
    except UnusableCaptureError:
        return None


def show(job, results):
    print(f"  {job:<62}{sum(each is not None for each in results):>4} of {len(results)}", flush=True)


def mixtures(turns_s):
    """Pairs of test speakers who take turns, at one level."""
    voices = [sound(path) for path in sorted(DATA.glob("speech/eval/*/enroll.flac"))]
    for pair in zip(voices[::2], voices[1::2], strict=True):
        turns = [pair[at % 2][at * 7 * RATE :][: int(seconds * RATE)] for at, seconds in enumerate(turns_s)]
        yield np.concatenate([turn / turn.std() for turn in turns])


def gates():
    patterns = {"speech/eval/*/probe[12].flac": 1, "speech/commands/*/1.opus": 2, "video/grid/s*/*": 1}
    cases = {
        "Sounds with no speech": [sound(path) for path in sorted(DATA.glob("sounds/esc10/*/*"))[1::2]],
        "One speaker": [sound(path) for each, step in patterns.items() for path in sorted(DATA.glob(each))[::step]],
        "Two speakers: 3 + 3, 2 + 6, or 2 + 2 + 2 + 2 s": [*mixtures([3, 3]), *mixtures([2, 6]), *mixtures([2] * 4)],
        "Two speakers: 1.5 + 1.5 s": [*mixtures([1.5, 1.5])],
        "An interjection: 4 + 1 + 4 s": [*mixtures([4, 1, 4])],
    }
    for name, model in (("Pretrained", default_model()), ("Built in", Model.shipped(Modality.VOICE))):
        print(f"{name}: used as a voice")
        matcher = load_matcher(model)
        for job, clips in cases.items():
            show(job, [outcome(matcher.extract, clip) for clip in clips])


def three_changed(words, choices, random):
    changed = random.choice(len(words), 3, replace=False)
    return [
        random.choice([w for w in choices[at] if w != word]) if at in changed else word for at, word in enumerate(words)
    ]


def phrases():
    with (DATA / "speech/commands/manifest.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if int(row["person"][-1], 16) % 2][::2]
    homes = [(sound(DATA / "speech/commands" / row["path"]), row["words"].split()) for row in rows]
    paths = sorted(DATA.glob("video/grid/s*/*"))
    grid = [(sound(path), [each[letter] for each, letter in zip(GRID_WORDS, path.stem, strict=True)]) for path in paths]
    random = np.random.default_rng(0)
    print("Passed as the phrase")
    for name, clips, choices in (
        ("Home", homes, [COMMANDS] * 6),
        ("GRID", grid, [each.values() for each in GRID_WORDS]),
    ):
        start, seconds = time.process_time(), sum(len(clip) for clip, _ in clips) / RATE
        show(f"{name}: its own words", [outcome(spoken_part, clip, " ".join(words)) for clip, words in clips])
        print(f"  {5 * (time.process_time() - start) / seconds:.2f} CPU-seconds for 5 s")
        wrong = [(clip, " ".join(three_changed(words, choices, random))) for clip, words in clips * 3]
        show(f"{name}: three words changed", [outcome(spoken_part, *each) for each in wrong])


if __name__ == "__main__":
    for name in sys.argv[1:] or ("gates", "phrases"):
        {"gates": gates, "phrases": phrases}[name]()
