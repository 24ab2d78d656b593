"""A child of `Compilation`. It does the task on each line of its input, says how it went, and ends with a stamp."""

import os
import sys
import traceback
from pathlib import Path

from inkling.messages import Request
from inkling_runtime.warmup.rehearsal import Rehearsal
from inkling_runtime.warmup.stamp import Stamp

A_DAY = 24 * 3600.0
NICENESS = 5
"""Searches and indexing come first. At 19, a long indexing run would keep it from ever ending."""

os.nice(NICENESS)
answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)  # what a mode prints is not an answer
Request.timeout = A_DAY  # however slow the machine
rehearsal = Rehearsal(Path(sys.argv[1]))
with rehearsal.runtime:
    for line in sys.stdin:
        try:
            rehearsal.do(line)
            print("done", file=answers)
        except Exception:  # a broken mode must not keep the others from being compiled
            traceback.print_exc()
            print("failed", file=answers)
print(Stamp.of_this_process().model_dump_json(), file=answers)
