import numpy as np
import psutil

from inkling_runtime.modes.segment import Segment


def test_open_segments_hold_no_file_descriptor(tmp_path):
    rows = np.arange(3, dtype=np.int32)
    Segment(0, 1, rows, rows.astype(np.int64), {"values": rows * 2}).save(tmp_path / "0-1")
    descriptor_count = psutil.Process().num_fds()
    segments = [Segment.open(tmp_path / "0-1") for _ in range(300)]
    assert psutil.Process().num_fds() < descriptor_count + 20  # other tests' threads may open a few
    assert {tuple(segment.parts["values"].tolist()) for segment in segments} == {(0, 2, 4)}
