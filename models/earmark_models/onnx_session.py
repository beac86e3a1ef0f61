"""ONNX Runtime sessions that leave the cores to the recogniser."""

from pathlib import Path

import onnxruntime


def open_session(path: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """The calling thread is one of the `threads`, and the others don't spin between calls."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
