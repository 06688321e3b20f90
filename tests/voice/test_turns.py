import numpy as np
import pytest

from visavox.core import Audio, UnusableCaptureError
from visavox.media import read_as
from visavox.voice.spectra import unit
from visavox.voice.turns import Turns

TURNS = Turns(unit, half_s=1.5, slope=0.55, offset=0.04)


def blocks_of(script, seed=0):
    """One block a letter: that speaker's direction, under as much noise as words make."""
    random = np.random.default_rng(seed)
    voices = {name: unit(random.normal(size=192)) for name in sorted(set(script))}
    return np.array([voices[name] + random.normal(0, 0.13, 192) for name in script])


def joined(*parts):
    return Audio(np.concatenate([part.samples for part in parts]), 16_000)


@pytest.mark.parametrize("length", [1, 8, 9, 15, 60, 300])
def test_one_voice_is_kept_whole(length):
    for seed in range(5):
        assert len(TURNS.one_speaker(blocks_of("a" * length, seed))) == length


@pytest.mark.parametrize(
    "script",
    [
        "a" * 12 + "b" * 12,
        "a" * 60 + "b" * 20,
        ("a" * 8 + "b" * 8) * 4,
        "".join(name * 10 for name in "abcd"),
        "a" * 35 + "b" * 6,  # a prompt and a short reply
        "a" * 30 + "b" * 12 + "a" * 30 + "c" * 12 + "a" * 10,  # each is brief, but not both
    ],
)
def test_a_second_voice_is_refused(script):
    with pytest.raises(UnusableCaptureError, match="more than one voice"):
        TURNS.one_speaker(blocks_of(script))


@pytest.mark.parametrize("script", ["a" * 20 + "b" * 6 + "a" * 20, "b" * 18 + "a" * 120])
def test_a_brief_voice_is_left_out(script):
    kept = [script[place] for place in TURNS.one_speaker(blocks_of(script))]
    assert set(kept) == {"a"}
    assert len(kept) >= script.count("a") - 4


@pytest.mark.parametrize("model", ["matcher", "campplus"])
def test_two_real_speakers_are_refused_and_one_is_not(model, request, talk):
    matcher = request.getfixturevalue(model)
    for person in (0, 2):
        assert matcher.extract(joined(talk(person, 4), talk(person, 3, 20))).quality > 0.6
        with pytest.raises(UnusableCaptureError, match="more than one voice"):
            matcher.extract(joined(talk(person, 4), talk(person + 1, 3)))


@pytest.mark.parametrize("model", ["matcher", "campplus"])
def test_a_prompt_before_a_long_reply_leaves_no_trace(model, request, talk):
    matcher, prompt, reply = request.getfixturevalue(model), talk(4, 3), talk(5, 20)
    both, alone = matcher.extract(joined(prompt, reply)), matcher.extract(reply)
    assert both.vector[0] == pytest.approx(alone.vector[0], abs=1)  # the seconds of speech
    own, other = (
        matcher.score(matcher.extract(each), np.stack([both.vector, alone.vector])) for each in (talk(5, 3, 22), prompt)
    )
    assert other[0] - other[1] < 0.1 * (own[0] - other[1])


def test_three_strangers_in_one_studio_are_refused(campplus, shared):
    clips = [read_as(next(shared.glob(f"data/video/grid/{name}/*")), Audio) for name in ("s15", "s24", "s34")]
    with pytest.raises(UnusableCaptureError, match="more than one voice"):
        campplus.extract(joined(*clips))
