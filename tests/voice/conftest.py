import pytest

from visavox.core import Audio, Modality, Model, load_matcher
from visavox.media import read_as
from visavox.voice.pretrained import default_model


@pytest.fixture(scope="session")
def voice_model():
    return Model.shipped(Modality.VOICE)


@pytest.fixture(scope="session")
def matcher(voice_model):
    return load_matcher(voice_model)


@pytest.fixture(scope="session")
def campplus_model(all_models):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VISAVOX_MODELS", str(all_models))
        return default_model()


@pytest.fixture(scope="session")
def campplus(campplus_model):
    return load_matcher(campplus_model)


@pytest.fixture(scope="session")
def talk(shared):
    """So many seconds of one of the test speakers, all at one level."""
    paths = sorted(shared.glob("data/speech/eval/*/enroll.flac"))[::-1]

    def cut(person, seconds, start_s=0):
        samples = read_as(paths[person], Audio).samples[int(start_s * 16_000) : int((start_s + seconds) * 16_000)]
        return Audio(samples * (0.05 / samples.std()), 16_000)

    return cut
