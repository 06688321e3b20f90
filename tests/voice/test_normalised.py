from itertools import combinations_with_replacement

import numpy as np
import pytest

from visavox import Gallery
from visavox.core import Audio, InputError, ModelUnavailableError
from visavox.core.inference import onnx_session
from visavox.demo.story import ENROLLED, STRANGER
from visavox.scoring.trials import pair_condition
from visavox.voice.campplus import WINDOW, CamPlusPlus
from visavox.voice.files import CAMPPLUS, SILERO
from visavox.voice.pretrained import default_model, pretrained_model
from visavox.voice.speech import find_speech


def test_the_default_is_calibrated_for_every_pair(campplus_model):
    pairs = combinations_with_replacement(["wideband", "noisy", "narrowband"], 2)
    assert set(campplus_model.calibration["curves"]) == {pair_condition(*pair) for pair in pairs}
    assert campplus_model.calibration["model_id"] == campplus_model.id


def test_the_opened_network_pools_as_the_published_one(campplus_model, all_models, talk):
    speech = find_speech(talk(0, 4), WINDOW)[:200]
    network = CamPlusPlus(campplus_model.arrays["graph"].tobytes())
    published = onnx_session((all_models / CAMPPLUS.name).read_bytes())
    expected = published.run(None, {"x": network.inputs(speech.power)})[0][0]
    np.testing.assert_allclose(network.embeddings(network.moments(speech).sum(axis=0)), expected, atol=1e-3)


def test_the_calibration_follows_a_files_answer_not_its_name_or_hash(pretrained, all_models, tmp_path, monkeypatch):
    graph = (all_models / CAMPPLUS.name).read_bytes()
    (tmp_path / "mine.onnx").write_bytes(graph.replace(b"Chinese-English", b"English-Chinese"))
    assert pretrained_model(tmp_path / "mine.onnx").calibration

    (tmp_path / CAMPPLUS.name).write_bytes(graph.replace(b"\x22\x07Sigmoid", b"\x22\x07Dropout"))
    (tmp_path / SILERO.name).symlink_to(all_models / SILERO.name)
    monkeypatch.setenv("VISAVOX_MODELS", str(tmp_path))
    with pytest.raises(ModelUnavailableError, match="does not answer as"):
        default_model()
    other = pretrained_model(tmp_path / CAMPPLUS.name)
    assert (other.calibration, other.settings["window"]) == (None, "povey")


def test_scores_ignore_level_order_and_other_people(campplus, talk):
    people = [campplus.extract(talk(person, 3)) for person in range(3)]
    vectors = np.stack([each.vector for each in people])
    scores = np.array([campplus.score(probe, vectors) for probe in people])
    np.testing.assert_allclose(scores, scores.T, atol=1e-6)
    np.testing.assert_array_equal(scores[0], [campplus.score(people[0], each[None])[0] for each in vectors])
    quiet = campplus.extract(Audio(talk(0, 3).samples / 3000, 16_000))
    np.testing.assert_allclose(campplus.score(quiet, vectors), scores[0], atol=0.01)
    np.testing.assert_array_equal(campplus.pool(people).vector, campplus.pool(people[::-1]).vector)


def test_a_new_gallery_knows_real_people_on_another_day_and_no_stranger(pretrained, shared, tmp_path):
    folders = sorted(path.parent for path in shared.glob("data/speech/eval/*/enroll.flac"))[-12:]
    with Gallery(tmp_path / "people.db") as gallery:
        for folder in folders[:6]:
            gallery.enroll(folder.name, [folder / "enroll.flac"])
        probes = [folder / f"probe{take}.flac" for folder in folders for take in (1, 2, 3)]
        named = {probe: person for probe in probes if (person := gallery.identify([probe]).person)}
    assert all(person == probe.parent.name for probe, person in named.items())
    assert len(named) >= 12  # of 18


def test_the_demos_recordings_alone_tell_its_people_apart(pretrained, synthetic, tmp_path):
    with Gallery(tmp_path / "people.db") as gallery:
        for name in ENROLLED:
            assert not gallery.enroll(name, synthetic[name, "enroll"][1:2]).warnings
        named = [gallery.identify(synthetic[name, "visit"][1:2]).person for name in (*ENROLLED, STRANGER)]
        assert named == [*ENROLLED, None]
        with pytest.raises(InputError):
            gallery.enroll("ada", synthetic["ben", "visit"][1:2])
