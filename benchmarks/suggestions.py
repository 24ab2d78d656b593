"""How well keywords spread: `python -m benchmarks.suggestions DATA LABELS`.

LABELS has a path, a tab and a class on each line. A random share of the pictures is tagged with a nonsense word for
its class. The words are taken off again at the end, but use a scratch library all the same.
"""

import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
from feedback import DEPTH, classes, measures
from sqlalchemy import select

from inkling.keywords import DeleteKeyword, EditKeywords, GetKeywords, ListCandidates, Weighted
from inkling.search import Search, Stage
from inkling_runtime.catalog import schema
from inkling_runtime.catalog.queries import stored_parts
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.wiring import Runtime, Settings, connect
from inkling_vision.vectors import unit
from inkling_vision.virtual import decoded


def timed(ask: Callable[[Any], Any], requests: list[Any]) -> tuple[list[Any], str]:
    replies, times = [], []
    for request in requests:
        start = time.perf_counter()
        replies.append(ask(request))
        times.append(time.perf_counter() - start)
    return replies, f"{statistics.median(times) * 1000:.0f} ms"


def nearest_centroid(runtime: Runtime, known: dict[str, str], tagged: set[str], rest: list[str]) -> float:
    """The baseline, which also tells how hard this draw of tagged pictures is."""
    with runtime.resources.catalog.read() as db:
        rows = dict(db.execute(select(schema.pictures.c.id, schema.pictures.c.row)).all())
        stored = stored_parts(db, EMBEDDING.key, [rows[picture] for picture in known])
    sums: dict[str, Any] = defaultdict(float)
    for picture in tagged:
        sums[known[picture]] += decoded(stored[rows[picture]])
    cosines = np.stack([decoded(stored[rows[picture]]) for picture in rest]) @ unit(np.stack(list(sums.values()))).T
    return float(np.mean(np.array(list(sums))[cosines.argmax(axis=1)] == [known[picture] for picture in rest]))


def suggestions(runtime: Runtime, rest: dict[str, str | None]) -> None:
    """`rest` has each untagged picture's word, or None if its class has none."""
    replies, median = timed(runtime.ask, [GetKeywords(picture=picture) for picture in rest])
    firsts = [(next(iter(reply.suggestions), None), word) for reply, word in zip(replies, rest.values(), strict=True)]
    right = [bool(first and first.text == word) for first, word in firsts if word]
    click.echo(f"first suggestion: right for {statistics.fmean(right):.3f} of {len(right)} pictures  {median}")
    if absent := [first is None for first, word in firsts if not word]:
        click.echo(f"none for {statistics.fmean(absent):.3f} of {len(absent)} pictures of untagged classes")
    for low, high in ((0, 0.3), (0.3, 0.7), (0.7, 2)):
        if band := [first.text == word for first, word in firsts if first and low <= first.weight < high]:
            click.echo(f"  weight from {low}: right for {statistics.fmean(band):.2f} of {len(band)}")


def searches(runtime: Runtime, rest: dict[str, str | None], tagged: set[str], words: list[str]) -> None:
    relevant = [{picture for picture in rest if rest[picture] == word} for word in words]
    stages = [Stage(mode="text", method="tunnel", text=word) for word in words]
    replies, median = timed(runtime.ask, [Search(stages=[stage], limit=DEPTH + 50) for stage in stages])
    rows = [measures(reply, wanted, tagged) for reply, wanted in zip(replies, relevant, strict=True) if wanted]
    precision, f1 = map(statistics.fmean, zip(*rows, strict=True))
    click.echo(f"tunnel: mAP {precision:.3f}  F1 of good {f1:.3f} on the untagged  {median}")
    replies, median = timed(runtime.ask, [ListCandidates(keyword=word, limit=1000) for word in words[:10]])
    likely = [{each.id for each in reply.pictures if each.suggestion.weight >= 0.5} for reply in replies]
    f1 = statistics.fmean(2 * len(a & b) / max(len(a) + len(b), 1) for a, b in zip(likely, relevant, strict=False))
    click.echo(f"candidates of weight 0.5 or more: F1 {f1:.3f} for {len(likely)} keywords  {median}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--share", default=0.2, help="Of the pictures that are tagged.")
@click.option("--classes", "class_share", default=1.0, help="The share of the classes that have a word.")
@click.option("--first", type=int, help="Ask about only this many of the rest.")
@click.option("--seed", default=0)
def main(data: Path, labels: Path, share: float, class_share: float, first: int | None, seed: int) -> None:
    chance = random.Random(seed)
    with connect(Settings(data=data)) as runtime:
        known = classes(runtime, labels)
        names = sorted(set(known.values()))
        chosen = chance.sample(names, round(class_share * len(names)))
        words = {name: "".join(chance.choices("bdfgjkqvxz", k=9)) for name in chosen}
        tagged = {
            picture for picture in chance.sample(list(known), round(share * len(known))) if known[picture] in words
        }
        used = []
        try:
            for name, word in words.items():
                if pictures := [picture for picture in tagged if known[picture] == name]:
                    runtime.ask(EditKeywords(pictures=pictures, add=[Weighted(text=word)]))
                    used.append(word)
            rest = {picture: words.get(name) for picture, name in known.items() if picture not in tagged}
            suggestions(runtime, dict(list(rest.items())[:first]))
            asked = [picture for picture in list(rest)[:first] if rest[picture]]
            click.echo(f"nearest centroid: right for {nearest_centroid(runtime, known, tagged, asked):.3f}")
            searches(runtime, rest, tagged, used)
        finally:
            for word in used:
                runtime.ask(DeleteKeyword(keyword=word))


if __name__ == "__main__":
    main()
