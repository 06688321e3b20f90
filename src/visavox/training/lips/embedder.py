"""The network that embeds lip motion, and its export.

Mean and deviation over time say mostly what was said. This network instead sorts frames softly into a few learnt
mouth postures and describes how the speaker departs from each, so that like is compared with like in any sentence.
"""

import logging
import warnings

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from visavox.core.inference import onnx_session
from visavox.lips.matcher import GRAPH_INPUT

_CHANNELS, _POSTURES, _DETAILS, _LENGTH = 32, 12, 24, 96
_RELEVANCE = 2.0  # steps of 1/15 s: a posture seen for fewer says little, and shrinks towards no departure
_EXPORT_TOLERANCE = 1e-3


class Embedder(nn.Module):
    """From motion (clips, frames, components) to embeddings (clips, 96)."""

    def __init__(self, components: int) -> None:
        super().__init__()
        self.mix = nn.Linear(components, _DETAILS, bias=False)
        self.context = nn.Sequential(
            nn.Conv1d(_DETAILS, _CHANNELS, 5, stride=2, padding=2),
            nn.BatchNorm1d(_CHANNELS),
            nn.ReLU(),
            nn.Conv1d(_CHANNELS, _CHANNELS, 3, padding=1),
            nn.BatchNorm1d(_CHANNELS),
            nn.ReLU(),
        )
        self.posture = nn.Conv1d(_CHANNELS, _POSTURES, 1)
        self.detail = nn.Conv1d(_DETAILS, _DETAILS, 3, stride=2, padding=1)
        self.usual = nn.Parameter(torch.zeros(_POSTURES, _DETAILS))
        pooled = _POSTURES * _DETAILS + _CHANNELS
        self.project = nn.Sequential(
            nn.BatchNorm1d(pooled), nn.Linear(pooled, _LENGTH, bias=False), nn.BatchNorm1d(_LENGTH, affine=False)
        )

    def forward(self, motion: Tensor) -> Tensor:
        x = self.mix(motion).transpose(1, 2)
        context = self.context(x)
        shares = self.posture(context).softmax(dim=1)  # (clips, postures, steps)
        seen = shares.sum(dim=2, keepdim=True)
        departures = (shares @ self.detail(x).transpose(1, 2) - seen * self.usual) / (seen + _RELEVANCE)
        return self.project(torch.cat([departures.flatten(1), context.mean(dim=2)], dim=1))  # the mean carries tempo

    @torch.no_grad()
    def embed(self, motion: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(motion)[None])[0].numpy()


def export(embedder: Embedder, examples: list[np.ndarray]) -> bytes:
    """The ONNX graph for one window of any length, checked against PyTorch on the examples (frames, components)."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists optional packages that it does not need
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            embedder,
            (torch.from_numpy(examples[0])[None],),
            input_names=[GRAPH_INPUT],
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = _without_notes(program.model_proto).SerializeToString()
    session = onnx_session(graph)
    for motion in examples:
        (exported,) = session.run(None, {GRAPH_INPUT: motion[None]})
        if not np.allclose(exported[0], embedder.embed(motion), rtol=_EXPORT_TOLERANCE, atol=_EXPORT_TOLERANCE):
            raise RuntimeError("the exported lip network disagrees with PyTorch")
    return graph


def _without_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter records stack traces, which would put this machine's paths into the model and its id."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return model
