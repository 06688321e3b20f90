"""ONNX Runtime, kept quiet and on one thread."""

import os
from typing import Any


def onnx_session(graph: bytes) -> Any:
    """A session that several threads may run at once. Threads live outside it, so servers do not oversubscribe."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; by default the runtime reports to its maker
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
