from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from visavox.core import Audio
from visavox.demo.voices import speech
from visavox.media import read_as
from visavox.voice.codebooks import Cepstra, Codebook, Codebooks
from visavox.voice.parts import total
from visavox.voice.speech import find_speech


def drawn(seed):
    random = np.random.default_rng(seed)
    arrays = {"scales": random.uniform(0.5, 2, 5), "centres": random.normal(size=(7, 5)), "softness": 1.5}
    arrays["means"] = 0.9 * arrays["centres"]
    return {name: np.array(array, "f") for name, array in arrays.items()}, random.normal(size=(300, 5)).astype("f")


@pytest.mark.parametrize("seed", range(3))
def test_sums_are_residuals_shared_by_distance(seed):
    arrays, frames = drawn(seed)
    scaled = frames * arrays["scales"]
    shares = softmax(-cdist(arrays["centres"], scaled, "sqeuclidean") / (2 * 1.5), axis=0)
    residuals = np.einsum("cf,cfd->cd", shares, scaled - arrays["means"][:, None])
    np.testing.assert_allclose(Codebook(arrays).sums(frames), np.c_[shares.sum(axis=1), residuals], atol=1e-3)


def test_centring_undoes_much_of_an_offset_and_only_in_the_centred_features():
    arrays, frames = drawn(0)
    codebook = Codebook(arrays)

    def change(offset, centred):
        return np.linalg.norm((codebook.sums(frames + offset, centred) - codebook.sums(frames, centred)).sum(axis=0))

    first, last = 0.3 * np.eye(5, dtype="f")[[0, -1]]
    assert change(first, 2) < 0.5 * change(first, 0)
    assert change(last, 2) > 0.8 * change(last, 0)


def test_far_frames_stay_finite():
    arrays, frames = drawn(0)
    assert Codebook(arrays).sums(1e4 * frames)[:, 0].sum() == pytest.approx(len(frames))


def test_centred_cepstra_barely_hear_a_tilted_microphone():
    heard, cepstra = find_speech(speech(0)), Cepstra(30, 100, 7600, 700, 12, 12, 12, floor=1e-9)
    tilted = replace(heard, power=heard.power * np.linspace(1, 0.25, 257, dtype="f"))
    np.testing.assert_allclose(cepstra.frames(tilted)[:, 1:], cepstra.frames(heard)[:, 1:], atol=0.15)


def test_more_speech_shrinks_the_residuals_less(voice_model):
    front_end = Codebooks(voice_model)
    sums = front_end.sums(find_speech(speech(0, 0, 3)))
    once, often = (front_end.vectors(total([sums] * count), count)["wide"] for count in (1, 9))
    assert (np.abs(often) >= np.abs(once)).all()
    assert np.linalg.norm(often) > 1.1 * np.linalg.norm(once)


def test_stored_templates_keep_their_meaning(voice_model, matcher):
    """Before another model ships, move this one into the fixtures: galleries still carry it."""
    fixtures = Path(__file__).parent.parent / "fixtures"
    stored = np.load(fixtures / f"{voice_model.id}.npy")
    now = matcher.extract(read_as(fixtures / "format-1" / "visit.wav", Audio))
    np.testing.assert_allclose(*matcher.score(now, np.stack([stored, now.vector])), rtol=0.01)
