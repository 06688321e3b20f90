import logging

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import map_coordinates

from visavox.core import ModelUnavailableError
from visavox.core.inference import onnx_session
from visavox.portrait.cropping import Similarity, crop
from visavox.portrait.graphs import runnable
from visavox.portrait.networks import Detector
from visavox.portrait.pretrained import DETECTOR, EMBEDDER, pretrained_model


def test_the_edited_graph_computes_what_the_published_one_does(shared):
    pixels = np.random.default_rng(0).uniform(0, 255, (1, 3, 112, 112)).astype(np.float32)
    published = onnx_session(EMBEDDER.read())
    unused = {each.name: np.zeros(each.shape, np.float32) for each in published.get_inputs()}
    (edited,) = onnx_session(runnable(EMBEDDER.read(), "data"), unpack_weights=True).run(None, {"data": pixels})
    np.testing.assert_allclose(edited, published.run(None, unused | {"data": pixels})[0], atol=1e-4)


@pytest.mark.parametrize("size", [(320, 320), (500, 290), (270, 610)])
def test_a_face_is_found_where_it_was_put(photo, clips, size):
    detector, small = Detector(DETECTOR.read()), photo(0).resize((240, 240))
    (alone,) = detector.detect(np.asarray(small))
    corner = size[0] - 245, size[1] - 250
    (moved,) = detector.detect(np.asarray(clips.on_canvas(size, (small, corner))))
    assert np.abs(moved.points - alone.points - complex(*corner)).mean() < 4
    assert alone.points[0].real < alone.points[2].real < alone.points[1].real


@pytest.mark.parametrize("step", [0.5 + 0.2j, 1j, 4.3 - 2j])
def test_crop_agrees_with_scipy(step):
    rows, columns = np.mgrid[:400, :400]
    grey = 128 + 100 * np.sin(rows / 23) * np.cos(columns / 31)
    view = Similarity(step, 200 + 200j - step * (16 + 16j))
    places = view.place(columns[:32, :32] + 1j * rows[:32, :32] + 0.5 + 0.5j) - (0.5 + 0.5j)
    cropped = crop(Image.fromarray(grey.round().astype(np.uint8)).convert("RGB"), view, 32)
    assert np.abs(cropped[..., 0] - map_coordinates(grey, [places.imag, places.real])).mean() < 1
    assert Similarity.fitted(places.ravel(), view.place(places.ravel())) == pytest.approx(view)


def test_only_the_networks_that_were_calibrated_get_the_calibration(model, tmp_path, monkeypatch, caplog):
    assert model.calibration.model_id == model.id
    import onnx

    graph = onnx.load_from_string(EMBEDDER.read())
    graph.graph.node[-1].input[1] = "fc1_beta"
    (tmp_path / DETECTOR.name).write_bytes(DETECTOR.read())
    onnx.save(graph, tmp_path / EMBEDDER.name)
    monkeypatch.setenv("VISAVOX_MODELS", str(tmp_path))
    with caplog.at_level(logging.WARNING):
        assert pretrained_model().calibration is None
    (tmp_path / EMBEDDER.name).write_bytes(b"<html>Not found</html>")
    with pytest.raises(ModelUnavailableError, match="SFace is damaged"):
        pretrained_model()
