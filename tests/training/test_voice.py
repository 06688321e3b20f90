from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.io import wavfile

from visavox.core import InputError, Modality, Model, load_matcher, no_progress
from visavox.datasets.manifest import Role, Row
from visavox.datasets.workers import Workers
from visavox.demo.voices import speech
from visavox.training.voice import backend, corpus, fit, scenarios
from visavox.training.voice.augment import degraded
from visavox.training.voice.channels import Channel
from visavox.training.voice.clusters import fit_codebook
from visavox.training.voice.excerpts import Excerpt
from visavox.training.voice.network import Network
from visavox.training.voice.voices import TRAITS, revoiced
from visavox.voice.codebooks import KIND, LEARNT, FrameFeatures, network_input
from visavox.voice.parts import Whitener
from visavox.voice.spectra import BIN_HZ
from visavox.voice.speech import find_speech

CLEAN = Channel()


def write_people(folder, count, seconds=6, channel=CLEAN):
    rows = [Row(folder / f"{person}.wav", f"p{person}", "1", Role.TRAIN) for person in range(count)]
    for person, row in enumerate(rows):
        wavfile.write(row.path, 16_000, channel(speech(10 + person, 0, seconds).samples, None))
    return rows


def trained(rows):
    with Workers(count=2) as workers:
        return fit.train(rows, workers, no_progress, steps=2)


def test_numpy_runs_the_network_as_pytorch_does():
    torch.manual_seed(0)
    network = Network()
    network(3 * torch.randn(4, 50, 48) + 1)  # gives batch normalisation something to fold in
    layers, heard = {f"network.{name}": array for name, array in network.layers().items()}, find_speech(speech(0))
    expected = network(torch.from_numpy(network_input(heard.power))[None])[0].detach().numpy()
    features = FrameFeatures(Model(Modality.VOICE, KIND, {"cepstra": {}}, layers))
    np.testing.assert_allclose(features(heard)[LEARNT], expected, atol=1e-4)


def test_a_codebook_finds_clusters_that_are_far_from_round():
    random = np.random.default_rng(0)
    centres, spreads = np.array([[0, 0], [0, 1], [300, 0.5]]), np.array([20, 0.05])
    frames = np.repeat(centres, 500, axis=0) + spreads * random.normal(size=(1500, 2))
    found = fit_codebook(frames.astype("f"), 3, softness=1)
    np.testing.assert_allclose(found["scales"] * spreads, 1, atol=0.1)
    np.testing.assert_allclose(found["centres"], centres * found["scales"], atol=0.2)


@pytest.mark.parametrize(("trait", "formant_shift", "pitch_shift"), [(0, 0.16, 0.16), (2, 0.06, 0), (6, 0, 0.16)])
def test_a_trait_moves_a_formant_or_the_pitch_or_both(trait, formant_shift, pitch_shift):
    power = np.exp(5 * np.exp(-(((BIN_HZ - 1300) / 500) ** 2)))[None].astype("f")
    random, shifts = np.random.default_rng(0), []
    for _ in range(200):
        moved, warp = revoiced(power, 2 * np.eye(TRAITS)[trait], random)
        shifts.append(np.log([warp * BIN_HZ[moved.argmax()] / 1300, warp]))
    np.testing.assert_allclose(np.mean(shifts, axis=0), [formant_shift, pitch_shift], atol=0.015)


def test_every_simulated_fault_keeps_power_finite_and_single_precision():
    power, random = find_speech(speech(0)).power[:128], np.random.default_rng(0)
    power[:40] = 0
    heard = np.stack([degraded(power, random) for _ in range(100)])
    assert heard.dtype == np.float32
    assert np.isfinite(heard).all()
    assert heard.min() >= 0


def test_a_small_corpus_gives_a_working_model_without_a_calibration(tmp_path):
    rows = write_people(tmp_path, 5)
    wavfile.write(tmp_path / "silence.wav", 16_000, np.zeros(32_000, np.int16))
    model = trained([*rows, Row(tmp_path / "silence.wav", "p0", "2", Role.TRAIN)])
    assert model.calibration is None
    assert model.settings["training_people"] == [row.person for row in rows]
    matcher = load_matcher(Model.from_bytes(model.to_bytes(), "saved"))
    people = np.stack([matcher.extract(speech(person)).vector for person in range(3)])
    assert [matcher.score(matcher.extract(speech(person, 1)), people).argmax() for person in range(3)] == [0, 1, 2]


def test_telephone_speech_alone_gives_a_working_model(tmp_path):
    matcher = load_matcher(trained(write_people(tmp_path, 4, channel=Channel(band_hz=(300, 3400)))))
    people = np.stack([matcher.extract(speech(person)).vector for person in range(3)])
    assert [matcher.score(matcher.extract(speech(person, 1)), people).argmax() for person in range(3)] == [0, 1, 2]


def test_people_who_are_held_out_calibrate_the_model(tmp_path, monkeypatch):
    rows = write_people(tmp_path, 12, seconds=12)
    monkeypatch.setattr(fit, "held_out_people", lambda sittings: {row.person for row in rows[4:]})
    monkeypatch.setattr(scenarios, "CHANNELS", {scenarios.AS_RECORDED: Channel()})
    model = trained(rows)
    curve = model.calibration["curves"]["wideband"]
    assert model.calibration["model_id"] == model.id
    assert curve["impostor_trials"] == 7 * curve["genuine_trials"]
    assert min(curve["slopes"]) > 0


def test_the_rehearsal_spares_the_held_out_and_the_model_only_the_studio(tmp_path, monkeypatch):
    rows = write_people(tmp_path, 13)
    rows[-3:] = [replace(row, extras={"studio": "booth"}) for row in rows[-3:]]
    heard, read_people = [], fit._read_people
    monkeypatch.setattr(fit, "held_out_people", lambda sittings: {row.person for row in rows[5:]})
    monkeypatch.setattr(fit, "_read_people", lambda days, *rest: heard.append(days) or read_people(days, *rest))
    monkeypatch.setattr(scenarios, "CHANNELS", {scenarios.AS_RECORDED: Channel()})
    trained(rows)
    assert [{each.person for each in days} for days in heard] == [{row.person for row in rows[:n]} for n in (5, 10)]


def test_too_few_people_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs 4 people .* there are 2"):
        trained(write_people(tmp_path, 2))


def test_people_heard_on_several_days_are_held_out_more_often():
    days = {**{f"several{number}": "12" for number in range(30)}, **{f"single{number}": "1" for number in range(70)}}
    held_out = corpus.held_out_people([corpus.Sitting(person, day, ()) for person in days for day in days[person]])
    assert [sum(person.startswith(kind) for person in held_out) for kind in ("several", "single")] == [10, 10]


def test_whitening_shrinks_what_varies_within_a_voice_and_keeps_the_rest():
    random = np.random.default_rng(0)
    within, between = np.eye(60)[0], np.eye(60)[1]
    spreads = 1 + 9 * within
    vectors = [(20 * random.normal() * between + spreads * random.normal(size=(20, 60))).astype("f") for _ in range(80)]
    excerpts = [Excerpt((str(voice), 1), False, False, {"part": each}, {}) for voice, each in enumerate(vectors)]
    whiten = Whitener(backend.fit_whitener("part", excerpts, 10))
    gains = [np.linalg.norm(whiten(direction) - whiten(np.zeros(60))) for direction in (within, between)]
    assert gains[0] / gains[1] == pytest.approx(0.11, abs=0.03)


def test_a_channel_adds_noise_at_its_level():
    samples = speech(0).samples
    noise = Channel(snr_db=12)(samples, np.random.default_rng(0)) - samples
    assert 20 * np.log10(samples.std() / noise.std()) == pytest.approx(12, abs=0.01)
