"""Shows a job of the indexer while it runs."""

import sys
import time
from typing import TYPE_CHECKING, Any

from inkling_cli.common import warn

if TYPE_CHECKING:
    from inkling.indexing import Job
    from inkling_runtime.wiring import Runtime

POLL_SECONDS = 0.1
LOG_SECONDS = 30
"""Between progress lines when they go to a file, where each one stays."""
NOTICE_SECONDS = 2
"""A wait longer than this is explained."""


def wait_for(runtime: Runtime, job: Job) -> Job:
    """The finished job. Its failure is raised."""
    from tqdm import tqdm

    from inkling.errors import InklingError
    from inkling.indexing import GetJob

    bars: dict[str, Any] = {}
    explain_at = time.monotonic() + NOTICE_SECONDS
    try:
        while not job.finished:
            time.sleep(POLL_SECONDS)
            job = runtime.ask(GetJob(job=job.id))
            if job.state == "waiting" and time.monotonic() > explain_at:
                warn("Waiting for another run of the indexer to end.")
                explain_at = float("inf")
            passes = {"Indexing": job.total - job.done, "The other modes": job.rest, "Reading text": job.late}
            for work, left in passes.items():
                if work not in bars and job.state == "indexing" and left:
                    interval = POLL_SECONDS if sys.stderr.isatty() else LOG_SECONDS
                    total = job.late or job.rest or job.total
                    bars[work] = tqdm(
                        None, work, total, unit=" files", smoothing=0.05, mininterval=interval, dynamic_ncols=True
                    )
                if (bar := bars.get(work)) is not None and not bar.disable:
                    bar.update(bar.total - left - bar.n)
                    if not left:
                        bar.close()
    finally:
        for bar in bars.values():
            bar.close()
    if job.error:
        raise InklingError(job.error)
    return job


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
