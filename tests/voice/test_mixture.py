import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from visavox.demo.voices import speech
from visavox.voice import paper
from visavox.voice.mixture import MixtureSet, fit_mixture, powers, seed_mixture
from visavox.voice.speech import find_speech
from visavox.voice.supervectors import View


def clusters(seed, count=1500):
    random = np.random.default_rng(seed)
    return (random.normal(size=(4, 6))[random.integers(4, size=count)] + random.normal(size=(count, 6))).astype("f")


@pytest.mark.parametrize("seed", range(3))
def test_em_and_scores_agree_with_scikit_learn(seed):
    frames, probe = clusters(seed), clusters(seed + 10, 700)
    start = seed_mixture(frames, 5)
    given = {"weights_init": start.weights, "means_init": start.means, "precisions_init": 1 / start.variances}
    oracle = GaussianMixture(5, covariance_type="diag", reg_covar=0, init_params="random_from_data", **given)
    oracle.fit(frames.astype(float))
    mixture = fit_mixture(frames, start)
    np.testing.assert_allclose(mixture.weights, oracle.weights_, atol=1e-4)
    np.testing.assert_allclose(mixture.means, oracle.means_, atol=1e-3)
    np.testing.assert_allclose(mixture.variances, oracle.covariances_, atol=1e-3)
    np.testing.assert_allclose(MixtureSet([mixture] * 70).score(probe), oracle.score(probe), rtol=1e-5)


def test_em_never_lowers_the_likelihood():
    frames = clusters(0)
    mixture, likelihoods = seed_mixture(frames, 8), []
    for _ in range(15):
        mixture = fit_mixture(frames, mixture, iterations=1)
        likelihoods.append(mixture.moments(powers(frames))[1])
    assert np.diff(likelihoods).min() > -1e-5


def test_repeated_frames_and_far_probes_stay_finite():
    frames = np.repeat(clusters(0, 3), 10, axis=0)
    assert np.isfinite(MixtureSet([fit_mixture(frames, seed_mixture(frames, 32))]).score(1e3 * clusters(1))).all()


def test_a_supervector_is_map_adaptation():
    view, heard = View(20, 60, 7600, 700, 6, 6), find_speech(speech(0))
    frames = view.features(heard)
    oracle = GaussianMixture(4, covariance_type="diag", random_state=0).fit(frames.astype(float))
    background = paper.Mixture(oracle.weights_, oracle.means_, oracle.covariances_)
    other = find_speech(speech(1))
    shares = oracle.predict_proba(view.features(other))
    adapted = (shares.T @ view.features(other) + view.relevance * oracle.means_) / (
        shares.sum(axis=0)[:, None] + view.relevance
    )
    expected = (adapted - oracle.means_) / np.sqrt(oracle.covariances_)
    np.testing.assert_allclose(view.supervector(background, other), expected.ravel(), atol=0.02)


def test_the_papers_method_names_the_speaker():
    people = paper.MixtureSet([paper.fit_person([paper.features(speech(person, 0, 8))]) for person in range(4)])
    assert [people.score(paper.features(speech(person, 1))).argmax() for person in range(4)] == [0, 1, 2, 3]
