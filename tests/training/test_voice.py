import numpy as np
import pytest
import torch
from scipy.io import wavfile

from visavox.core import InputError, Model, no_progress
from visavox.demo.voices import speech
from visavox.evaluation.manifest import Role, Row
from visavox.gallery.workers import Workers
from visavox.training.voice import backend, corpus, fit, scenarios
from visavox.training.voice.channels import Channel
from visavox.training.voice.excerpts import Excerpt
from visavox.training.voice.network import Network
from visavox.voice.matcher import load_matcher
from visavox.voice.network import pooled_activations
from visavox.voice.parts import Whitener


def write_people(folder, count, seconds=6):
    rows = [Row(folder / f"{person}.wav", f"p{person}", "1", Role.TRAIN) for person in range(count)]
    for person, row in enumerate(rows):
        wavfile.write(row.path, 16_000, speech(10 + person, 0, seconds).samples)
    return rows


def trained(rows):
    with Workers(count=2) as workers:
        return fit.train(rows, workers, no_progress, steps=2)


def test_numpy_runs_the_network_as_pytorch_does():
    torch.manual_seed(0)
    network = Network()
    network(3 * torch.randn(4, 50, 64) + 1)  # gives batch normalisation something to fold in
    layers, energies = network.layers(), torch.randn(77, 64)
    expected = network(energies[None])[0].detach().numpy()
    np.testing.assert_allclose(pooled_activations(layers, energies.numpy()), expected, atol=1e-4)


def test_a_small_corpus_gives_a_working_model_without_a_calibration(tmp_path):
    rows = write_people(tmp_path, 5)
    wavfile.write(tmp_path / "silence.wav", 16_000, np.zeros(32_000, np.int16))
    model = trained([*rows, Row(tmp_path / "silence.wav", "p0", "2", Role.TRAIN)])
    assert model.calibration is None
    assert model.settings["training_people"] == [row.person for row in rows]
    matcher = load_matcher(Model.from_bytes(model.to_bytes(), "saved"))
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
    excerpts = [Excerpt((str(voice), 1), False, False, {"part": each}) for voice, each in enumerate(vectors)]
    whiten = Whitener(backend.fit_whitener("part", excerpts, 10))
    gains = [np.linalg.norm(whiten(direction) - whiten(np.zeros(60))) for direction in (within, between)]
    assert gains[0] / gains[1] == pytest.approx(0.11, abs=0.03)


def test_a_channel_adds_noise_at_its_level():
    samples = speech(0).samples
    noise = Channel(snr_db=12)(samples, np.random.default_rng(0)) - samples
    assert 20 * np.log10(samples.std() / noise.std()) == pytest.approx(12, abs=0.01)
