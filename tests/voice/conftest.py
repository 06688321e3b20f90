import pytest

from visavox.core import Modality, Model, load_matcher


@pytest.fixture(scope="session")
def voice_model():
    return Model.shipped(Modality.VOICE)


@pytest.fixture(scope="session")
def matcher(voice_model):
    return load_matcher(voice_model)
