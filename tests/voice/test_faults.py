import numpy as np
import pytest
from scipy.signal import resample_poly

from visavox import Gallery
from visavox.core import Audio
from visavox.voice.faults import faults_in


def clipped(samples):
    return resample_poly(np.clip(resample_poly(samples, 3, 1), -samples.std(), samples.std()), 1, 3)


def crackling(samples):
    random = np.random.default_rng(0)
    return samples + 8 * samples.std() * random.normal(size=len(samples)).astype("f") * (
        random.random(len(samples)) < 0.003
    )


@pytest.mark.parametrize(("spoil", "remark"), [(clipped, "clipped"), (crackling, "crackles")])
def test_a_fault_lowers_the_quality_even_when_pooled_and_enrolment_says_so(matcher, spoil, remark, talk, tmp_path):
    takes = [Audio(spoil(talk(0, 4, 4 * take).samples), 16_000) for take in (0, 1)]
    spoilt, clean = (
        [matcher.extract(take) for take in takes],
        [matcher.extract(talk(0, 4, 4 * take)) for take in (0, 1)],
    )
    assert spoilt[0].quality < 0.8 * clean[0].quality
    assert matcher.pool(spoilt).quality < 0.8 * matcher.pool(clean).quality
    with Gallery(tmp_path / "people.db") as gallery:
        assert remark in " ".join(gallery.enroll("ada", takes[:1]).warnings)


def test_real_speech_has_no_fault_until_it_is_spoilt(talk):
    for person in range(12):
        samples = talk(person, 5).samples
        assert not faults_in(samples)
        assert "clipped" in " ".join(faults_in(clipped(samples)))
        assert "crackles" in " ".join(faults_in(crackling(samples)))
