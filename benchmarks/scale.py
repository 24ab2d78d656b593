"""The defaults in a grown library, the example stage against Faiss, and scans against the memory's bandwidth."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from sqlalchemy import select

from benchmarks import served
from benchmarks.baselines import Baselines, mode_named
from benchmarks.queries import Queries
from inkling_example.embedding import ESTIMATED_FROM
from inkling_runtime.catalog.schema import pictures
from inkling_runtime.modes import ArrayMethod, Unusable
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.settings import Settings
from inkling_vision import vectors

QUERIES = 7
FAISS_QUERIES = 100
TOP = 10
BANDWIDTH_BYTES = 2**30


def default_stages(data: Path, queries: Queries, modes: Sequence[str], size: int) -> list[dict[str, Any]]:
    """In one server, whose memory is taken after each mode."""
    rows = []
    with served.serving(data) as server:
        for mode in modes:
            first, *times = server.times(queries.of(mode), QUERIES + 1)
            rows.append({"mode": mode, "pictures": size, "first": first, "times": times, "mb": server.resident_mb})
    return rows


def against_faiss(data: Path, library: Baselines, queries: Queries) -> dict[str, Any]:
    """Faiss gets the same vectors as float32, and whichever number of threads suits it best."""
    segments = library.view.shard.segments(EMBEDDING, library.view.revision)
    index, rows = faiss.IndexFlatIP(segments[0].parts["codes"].shape[1]), np.concatenate([s.rows for s in segments])
    for segment in segments:
        index.add(segment.parts["codes"] * segment.parts["scale"][:, None])
    stages = list(islice(queries.of("example", "embedding", indexed=True), FAISS_QUERIES + 1))
    sought = [vectors.unit(library.query(stage).stored(EMBEDDING)["codes"].astype(np.float32)) for stage in stages]
    medians, found = [], []
    for threads, count in (Settings().threads, 5), (1, len(sought)):
        faiss.omp_set_num_threads(threads)
        timed = [_timed(partial(index.search, query[None], TOP)) for query in sought[:count]]
        medians.append(statistics.median(ms for _, ms in timed))
        found = [rows[places[0]].tolist() for (_, places), _ in timed]
    index.reset()
    with served.serving(data) as server:
        replies = [server.search(stage, limit=TOP) for stage in stages][1:]
        blended = server.times(queries.of("example", indexed=True), QUERIES + 1, limit=TOP)[1:]
    shared = []
    with library.view.catalog.read() as db:
        for (reply, _), theirs in zip(replies, found[1:], strict=True):
            ours = db.scalars(select(pictures.c.row).where(pictures.c.id.in_([hit["id"] for hit in reply["hits"]])))
            shared.append(len(set(ours) & set(theirs)) / TOP)
    return {
        "faiss": min(medians),
        "early": statistics.median(ms for _, ms in replies[: FAISS_QUERIES // 2]),
        "ours": statistics.median(ms for _, ms in replies[FAISS_QUERIES // 2 :]),
        "recall": statistics.fmean(shared),
        "default": statistics.median(blended),
    }


def bandwidth() -> float:
    """GB/s at which all cores read an array that is far larger than their caches."""
    pieces = np.array_split(np.ones(BANDWIDTH_BYTES // 8, np.uint64), threads := Settings().threads)
    with ThreadPoolExecutor(threads) as pool:
        return BANDWIDTH_BYTES / min(_timed(lambda: list(pool.map(np.max, pieces)))[1] for _ in range(7)) / 1e6


def scans(library: Baselines, queries: Queries, mode: str) -> Iterator[dict[str, Any]]:
    """Those of the default that read every picture, in process."""
    found = mode_named(mode)
    for method in found.methods:
        if method.name not in found.default.weights or not (method.scans and method.descriptors):
            continue
        if not isinstance(method, ArrayMethod) and method.descriptors != (EMBEDDING,):
            continue
        segments = library.view.shard.segments(method.descriptors[0], library.view.revision)
        if not segments or method.descriptors[0].scanned.whole:
            continue
        times = []
        for stage in islice(queries.of(mode, method.name), 6):
            with suppress(Unusable):
                prepared = method.prepare(library.query(stage), method.options())
                times.append(_timed(partial(method.scan_shard, prepared, library.view))[1])
        if len(times) > 1:
            read = _parts_read(f"{mode}.{method.name}", library, segments[0].parts)
            size = sum(segment.parts[name].nbytes for segment in segments for name in read)
            yield {"mode": mode, "method": method.name, "ms": statistics.median(times[1:]), "bytes": size}


def _parts_read(method: str, library: Baselines, parts: Any) -> list[str]:
    """The embedding's index has two forms, of which a scan reads one."""
    if "signs" not in parts:
        return list(parts)
    estimated = method == "example.embedding" and library.view.pictures >= ESTIMATED_FROM
    return ["signs", "spread"] if estimated else ["codes", "scale"]


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), (time.perf_counter() - start) * 1000
