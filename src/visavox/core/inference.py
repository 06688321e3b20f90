"""ONNX Runtime, kept quiet and on one thread."""

import os
from collections.abc import Iterable
from typing import Any


def onnx_session(graph: bytes, unpack_weights: bool = False) -> Any:
    """A session that several threads may run at once. Threads live outside it, so servers do not oversubscribe.

    With `unpack_weights`, weights that are stored as integers become floats once, not in every run.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; by default the runtime reports to its maker
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.disable_quant_qdq", str(int(unpack_weights)))
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def with_outputs(graph: bytes, names: Iterable[str]) -> bytes:
    """A model that also gives these inner values. Protocol buffers merge whatever is appended to a message."""
    for name in names:
        added = name.encode()
        for field in (1, 12, 7):  # the name of an output of the graph; each length must fit in seven bits
            added = bytes([field << 3 | 2, len(added)]) + added
        graph += added
    return graph
