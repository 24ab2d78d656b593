"""Runs one tower's graph on ONNX Runtime."""

import platform
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkling_vision.capacity import count_cpus

INPUT = "input"
EMBEDDING = "embedding"
# One picture is 196 rows of work, too few to share among many more than four threads.
SEVERAL_THREADS = min(4, count_cpus())
_ERRORS_ONLY = 3  # ONNX Runtime's log severity


class Session:
    """A loaded graph. Any number of threads may call it at once."""

    def __init__(self, graph: Path, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _ERRORS_ONLY
        # By default the pool's threads go on spinning after a run, which would take the cores from the scans.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_cpu_mem_arena = False  # it would keep 35 MB to itself
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, value: NDArray[Any]) -> dict[str, NDArray[np.float32]]:
        return dict(zip(self._outputs, self._session.run(self._outputs, {INPUT: value}), strict=True))


def machine() -> str:
    """What decides the kernels that run: the architecture, its vector extensions and the runtime's version."""
    import onnxruntime

    extensions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    return " ".join([platform.machine(), *extensions, f"onnxruntime-{onnxruntime.__version__}"])
