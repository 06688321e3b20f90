from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest

from visavox.core import Audio, InputError, UnusableCaptureError, load_matcher
from visavox.demo.voices import speech
from visavox.media import read_as
from visavox.scoring.calibration import Calibration
from visavox.scoring.policy import threshold
from visavox.scoring.trials import Trials, pair_condition
from visavox.training.voice.channels import Channel

TELEPHONE, NOISE = Channel(band_hz=(300, 3400)), Channel(snr_db=10)


def through(channel, audio):
    return Audio(channel(audio.samples, np.random.default_rng(0)), audio.rate)


def stacked(templates):
    return np.stack([each.vector for each in templates])


@pytest.fixture(scope="module")
def evidence(voice_model, matcher):
    """Log-likelihood ratios less the calibration's margin, (probes, references)."""
    curves = Calibration.from_json(voice_model.calibration).curves

    def between(probes, references):
        trials = Trials.between(matcher, list(enumerate(probes)), list(enumerate(references)))
        pairs = zip(map(curves.get, trials.conditions), trials.scores, trials.qualities, strict=True)
        return np.reshape([curve.llr(*pair) - curve.margin for curve, *pair in pairs], (len(probes), -1))

    return between


@pytest.fixture(scope="module")
def cast(matcher):
    return [matcher.extract(speech(person)) for person in range(8)]


def test_the_shipped_model_is_small_and_calibrated_for_every_pair(voice_model):
    pairs = combinations_with_replacement(["wideband", "noisy", "narrowband"], 2)
    assert set(voice_model.calibration["curves"]) == {pair_condition(*pair) for pair in pairs}
    assert voice_model.calibration["model_id"] == voice_model.id
    assert len(voice_model.to_bytes()) <= 5_000_000


def test_the_demo_voices_match_themselves_and_no_other(matcher, cast, evidence):
    ratios = evidence([matcher.extract(speech(person, 1, 3)) for person in range(8)], cast)
    np.testing.assert_array_equal(ratios > threshold(0.01), np.eye(8))


def test_the_same_sound_gives_the_same_template_on_any_thread(matcher, cast):
    with ThreadPoolExecutor(4) as threads:
        again = list(threads.map(matcher.extract, map(speech, range(8))))
    np.testing.assert_array_equal(stacked(again), stacked(cast))


def test_level_does_not_change_a_score(matcher, cast):
    quiet = matcher.extract(Audio(speech(0).samples / 3000, 16_000))
    np.testing.assert_allclose(matcher.score(quiet, stacked(cast)), matcher.score(cast[0], stacked(cast)), atol=0.02)


def test_a_score_is_symmetric_and_depends_on_its_pair_alone(matcher, cast):
    people = [*cast[:3], matcher.extract(through(TELEPHONE, speech(3)))]
    scores = np.array([matcher.score(probe, stacked(people)) for probe in people])
    np.testing.assert_allclose(scores, scores.T, atol=1e-3)
    np.testing.assert_array_equal(scores[0], [matcher.score(people[0], each.vector[None])[0] for each in people])


def test_pooling_ignores_order_and_adds_evidence(matcher, cast):
    takes = [matcher.extract(speech(0, take, 2)) for take in (1, 2, 3)]
    pooled = matcher.pool(takes)
    np.testing.assert_array_equal(pooled.vector, matcher.pool(takes[::-1]).vector)
    assert pooled.quality > max(each.quality for each in takes)
    assert matcher.score(cast[0], pooled.vector[None]) > matcher.score(cast[0], stacked(takes)).mean()


def test_the_condition_follows_most_of_the_speech(matcher, cast):
    narrow, noisy = (matcher.extract(through(channel, speech(1, 1, 3))) for channel in (TELEPHONE, NOISE))
    assert [each.condition for each in (cast[1], narrow, noisy)] == ["wideband", "narrowband", "noisy"]
    assert matcher.pool([cast[1], narrow]).condition == "wideband"
    assert matcher.pool([cast[1], narrow, narrow]).condition == "narrowband"


def test_a_model_of_an_unknown_kind_is_refused(voice_model):
    with pytest.raises(InputError, match="upgrade"):
        load_matcher(replace(voice_model, kind="voice-of-the-future"))


@pytest.fixture(scope="module")
def real_speech(shared):
    """Each of the 40 test speakers' enrolment, and two probes from other days."""
    folders = sorted(path.parent for path in shared.glob("data/speech/eval/*/enroll.flac"))
    return [[read_as(folder / f"{name}.flac", Audio) for name in ("enroll", "probe1", "probe2")] for folder in folders]


@pytest.fixture(scope="module")
def real_people(matcher, real_speech):
    return [matcher.extract(enrolment) for enrolment, *_ in real_speech]


def test_real_speakers_are_ranked_first(matcher, real_speech, real_people, evidence):
    probes = [matcher.extract(probe) for _, *probes in real_speech for probe in probes]
    assert np.mean(evidence(probes, real_people).argmax(axis=1) == np.repeat(range(40), 2)) >= 0.92


@pytest.mark.parametrize(
    "channel",
    [Channel(band_hz=(350, 3200)), Channel(snr_db=7, noise_slope=0.5), Channel(seed=99, reverberation_s=0.7)],
    ids=["telephone", "noise", "room"],
)
def test_strangers_who_share_a_channel_keep_the_rate(matcher, real_speech, evidence, channel):
    pairs = []
    for enrolment, probe, _ in real_speech:
        with suppress(UnusableCaptureError):
            own = Audio(enrolment.samples[:160_000], 16_000), probe
            pairs.append([matcher.extract(through(channel, each)) for each in own])
    assert len(pairs) >= 30  # the built-in checks lose about one recording in ten to a long echo
    people, probes = zip(*pairs, strict=True)
    ratios = evidence(probes, people)
    np.fill_diagonal(ratios, -np.inf)  # each speaker is a stranger to the others
    assert np.sum(ratios.max(axis=1) >= threshold(0.01 / 39)) <= 1
    assert np.mean(ratios >= threshold(0.001)) <= 0.002


def test_every_encoding_names_the_same_person(shared, matcher, real_people, evidence):
    other_day = sorted(shared.glob("data/speech/train/ls1688/*.opus"))[-4:]
    speaker = matcher.pool([matcher.extract(read_as(path, Audio)) for path in other_day])
    probes = [matcher.extract(read_as(path, Audio)) for path in sorted(shared.glob("data/formats/audio/one_speaker/*"))]
    assert evidence(probes, [speaker, *real_people]).argmax(axis=1).tolist() == [0] * 15
    assert sum(probe.condition == "narrowband" for probe in probes) == 3


def test_grid_speakers_are_told_apart_in_their_one_studio(shared, matcher, evidence):
    clips = [
        [matcher.extract(read_as(path, Audio)) for path in sorted(shared.glob(f"data/video/grid/{name}/*.webm"))]
        for name in ("s1", "s2", "s4", "s29")
    ]
    ratios = evidence([probe for own in clips for probe in own[3:]], [matcher.pool(own[:3]) for own in clips])
    genuine = np.repeat(np.eye(4, dtype=bool), [len(own) - 3 for own in clips], axis=0)
    assert np.mean(ratios.argmax(axis=1) == genuine.argmax(axis=1)) >= 0.95
    assert ratios[~genuine].max() < threshold(0.01 / 4)
