"""What users meet at the usual size besides new stages: cached ones, the command line, indexing meanwhile, disk."""

import shutil
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import served
from benchmarks.indexing import fill
from benchmarks.queries import Queries

PAGE = 120
"""The hits that the page asks for at a time."""
ROUNDS = 9
BUSY_MODES = ("text", "example", "edge", "color")
BUSY_FILES = 400


def cached(server: served.Server, queries: Queries) -> dict[str, float]:
    """Median milliseconds, for words and then a sketch, asked for as the page does."""
    rounds = []
    for words, sketch, _ in zip(queries.of("text"), queries.of("edge"), range(ROUNDS), strict=False):
        server.search(words, limit=PAGE)
        rounds.append(
            {
                "first": server.search(words, sketch, limit=PAGE)[1],
                "back": server.search(words, limit=PAGE)[1],
                "reweight": server.search(words, sketch | {"weight": 2}, limit=PAGE)[1],
                "page": server.search(words, sketch | {"weight": 2}, limit=PAGE, offset=PAGE)[1],
            }
        )
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def commands(data: Path, queries: Queries) -> dict[str, float]:
    """Median seconds of whole processes."""
    texts = queries.of("text")
    return {
        "search": statistics.median(
            served.run(data, "search", "--text", next(texts)["text"], quiet=True) for _ in range(5)
        ),
        "help": statistics.median(served.run(data, "--help", quiet=True) for _ in range(5)),
    }


def while_indexing(data: Path, queries: Queries, large: Sequence[Path], scratch: Path) -> dict[str, Any]:
    """Median milliseconds by mode, idle and while the same server indexes camera photos into the same collection."""
    watched, waiting = scratch / "watched", scratch / "waiting"
    for folder in (watched, waiting):
        shutil.rmtree(folder, ignore_errors=True)
    watched.mkdir()
    first, *others = fill(waiting, large[:BUSY_FILES], BUSY_FILES)
    shutil.move(first, watched)

    def paced() -> dict[str, float]:
        times: dict[str, list[float]] = {mode: [] for mode in BUSY_MODES}
        for mode in BUSY_MODES * ROUNDS:
            time.sleep(0.2)  # so that indexing is at full speed when the search comes
            times[mode] += server.times(queries.of(mode), 1)
        return {mode: statistics.median(each) for mode, each in times.items()}

    def working() -> bool:
        return any(job["state"] not in ("done", "failed") for job in server.call("GET", "/api/jobs")[0]["jobs"])

    def pictures() -> int:
        return server.search({"mode": "color", "text": "red"}, limit=1)[0]["total"]

    with served.serving(data, watched) as server:
        idle, before = paced(), pictures()
        for file in others:
            shutil.move(file, watched)
        while pictures() == before:
            time.sleep(0.5)
        busy = paced()
        if not working():
            raise RuntimeError("indexing ended before the searches did")
        return {"idle": idle, "busy": busy, "added": pictures() - before}
