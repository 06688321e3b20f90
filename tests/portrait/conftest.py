import numpy as np
import pytest
from PIL import Image

from visavox import Modality, Photo, media
from visavox.core import UnusableCaptureError
from visavox.engine.models import default_model


@pytest.fixture(scope="session")
def model(shared):
    return default_model(Modality.PORTRAIT)


@pytest.fixture(scope="session")
def london(shared):
    """The path of a photo, by the person's place in the set."""
    folders = sorted(path for path in (shared / "data/portraits/london").iterdir() if path.is_dir())
    return lambda person, expression="neutral": folders[person] / f"{expression}.jpg"


@pytest.fixture(scope="session")
def photo(london):
    return lambda *which: Image.open(london(*which)).convert("RGB")


@pytest.fixture(scope="session")
def extract(model):
    """The template of a picture or a file, or the reason why there is none."""

    def extract(source):
        try:
            return model.matcher().extract(media.read(Photo(source) if isinstance(source, Image.Image) else source))
        except UnusableCaptureError as error:
            return str(error)

    return extract


@pytest.fixture(scope="session")
def score(model):
    """As a cosine, of which the matcher gives the square."""
    return lambda first, second: max(model.matcher().score(first, np.array([second.vector]))[0], 0) ** 0.5
