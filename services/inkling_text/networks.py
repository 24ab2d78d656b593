"""Opens the ONNX graphs that this package runs itself."""

from pathlib import Path
from typing import Any


def session(file: Path) -> Any:
    """Any number of threads may run it at once, and each run stays on its thread."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # it would keep the peak of the largest input for ever
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
