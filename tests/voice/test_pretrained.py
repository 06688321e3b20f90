import hashlib
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from visavox import Gallery
from visavox.core import InputError, Model, UnusableCaptureError, load_matcher
from visavox.demo.voices import speech
from visavox.voice import pretrained
from visavox.voice.pretrained import pretrained_model

GRAPH = """<ir_version: 8, opset_import: ["" : 13]>
speaker (float[B, T, {bands}] feats) => (float[B, 64] embs) {{
    mixed = MatMul(feats, weights)
    size = Abs(mixed)
    pooled = ReduceMean<axes = [1], keepdims = 0>(size)
    embs = MatMul(pooled, centring)
}}"""


def write_model(path, bands=80, gain=1):
    """WeSpeaker's inputs and outputs around the spread of 64 random mixtures of the bands."""
    model = parser.parse_model(GRAPH.format(bands=bands))
    arrays = {"weights": gain * np.random.default_rng(0).normal(size=(bands, 64)), "centring": np.eye(64) - 1 / 64}
    model.graph.initializer.extend(numpy_helper.from_array(array.astype("f"), name) for name, array in arrays.items())
    onnx.save(model, path)
    return path


def test_a_gallery_carries_the_model_and_ranks_but_cannot_match(tmp_path):
    path = write_model(tmp_path / "speaker.onnx")
    with Gallery(tmp_path / "people.db", models=[pretrained_model(path)]) as gallery:
        for person in range(3):
            gallery.enroll(f"p{person}", [speech(person, 0), speech(person, 1)])
    path.unlink()
    with Gallery(tmp_path / "people.db") as gallery:
        decisions = [gallery.identify([speech(person, 2)]) for person in range(3)]
    assert [decision.candidates[0].person for decision in decisions] == ["p0", "p1", "p2"]
    assert {decision.outcome for decision in decisions} == {"inconclusive"}


def test_a_model_file_survives_saving(tmp_path):
    model = pretrained_model(write_model(tmp_path / "speaker.onnx"))
    matcher = load_matcher(Model.from_bytes(model.to_bytes(), "saved"))
    template = matcher.extract(speech(0))
    assert matcher.score(template, template.vector[None]) == pytest.approx([1])


@pytest.mark.parametrize("gain", [0, np.nan])
def test_a_useless_embedding_is_never_stored(tmp_path, gain):
    with pytest.raises(UnusableCaptureError, match="embedding"):
        load_matcher(pretrained_model(write_model(tmp_path / "speaker.onnx", gain=gain))).extract(speech(0))


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    for path in (tmp_path / "text.onnx", tmp_path / "absent.onnx", write_model(tmp_path / "forty.onnx", bands=40)):
        with pytest.raises(InputError, match=path.name):
            pretrained_model(path)


def test_a_hub_name_gives_repository_file_and_revision(hub, tmp_path):
    hub.files["small.onnx"] = write_model(tmp_path / "served").read_bytes()
    assert pretrained_model("someone/speakers:onnx/small.onnx@v2").calibration is None
    assert hub.asked == [("/someone/speakers/resolve/v2/onnx/small.onnx", None)]


def test_wespeaker_is_pinned_by_revision_and_hash(hub, tmp_path):
    hub.files["voxceleb_resnet34_LM.onnx"] = write_model(tmp_path / "served").read_bytes()
    with pytest.raises(InputError, match=r"SHA-256.*voxceleb_resnet34_LM\.onnx .* VISAVOX_MODELS"):
        pretrained_model("wespeaker")
    assert len(hub.asked[0][0].split("/")[-2]) == 40


def test_the_models_folder_comes_before_the_hub(hub, tmp_path, monkeypatch):
    content = write_model(tmp_path / "voxceleb_resnet34_LM.onnx").read_bytes()
    monkeypatch.setattr(
        pretrained, "WESPEAKER", replace(pretrained.WESPEAKER, sha256=hashlib.sha256(content).hexdigest())
    )
    assert pretrained_model("wespeaker").arrays["graph"].tobytes() == content
    assert not hub.asked
