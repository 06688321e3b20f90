from functools import cache

import numpy as np
import pytest

from visavox.core import Modality, Model, load_matcher
from visavox.demo import faces
from visavox.scoring.calibration import Calibration
from visavox.scoring.policy import threshold


@pytest.fixture(scope="session")
def face_model():
    return Model.shipped(Modality.FACE)


@pytest.fixture(scope="session")
def matcher(face_model):
    return load_matcher(face_model)


@pytest.fixture(scope="session")
def template(matcher):
    """The template of a synthetic person's scan, made once."""
    return cache(lambda *arguments: matcher.extract(faces.scan(*arguments)))


@pytest.fixture(scope="session")
def scores(matcher):
    def against(probe, references):
        return matcher.score(probe, np.array([t.vector for t in references]), [t.details for t in references])

    return against


@pytest.fixture(scope="session")
def matches(face_model, scores):
    """The indices of the references that a probe matches, at the default rate for identifying among them."""
    curve = Calibration.from_json(face_model.calibration).curves["scan"]

    def among(probe, references):
        llr = curve.llr(scores(probe, references), probe.quality * np.array([t.quality for t in references]))
        return np.flatnonzero(llr >= threshold(min(0.001, 0.01 / len(references))) + curve.margin).tolist()

    return among


@pytest.fixture(scope="session")
def four_people(template):
    return [template(person) for person in range(4)]
