"""The clue that would best split a chain's leading hits."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from inkling.errors import InklingError
from inkling.language import Advice, Choice
from inkling.search import FILTER, Stage
from inkling_orchestrator import clues
from inkling_orchestrator.chain import Places
from inkling_orchestrator.filters.fields import SQUARE
from inkling_orchestrator.filters.grammar import Condition
from inkling_orchestrator.gathering import Gatherer
from inkling_orchestrator.plans import Term
from inkling_orchestrator.searcher import Found
from inkling_runtime.catalog.annotation_fields import read_keywords
from inkling_runtime.catalog.queries import describe_pictures
from inkling_runtime.modes.directory import Directory
from inkling_runtime.service import Resources

FEWEST, MOST = 4, 120
"""The good hits are looked at, within these bounds."""
WITHOUT_GOOD = 24
"""How many leaders stand in for them where they are too few."""
CHOICES = 4
LEAST_BITS = 0.5
COLOURS = ("blue", "green", "red", "yellow", "orange", "pink", "purple", "brown", "white", "black")


class Split(NamedTuple):
    said: str
    memorable: float
    """How likely people are to know the answer. Judgements."""
    stage: Callable[[str], Stage]
    fitting: dict[str, set[int]]
    """The rows that each answer fits."""


def advise(resources: Resources, directory: Directory, found: Found, stages: Sequence[Stage]) -> Advice:
    ranking = found.outcome.ranking
    places = ranking.first(WITHOUT_GOOD if ranking.good < FEWEST else min(ranking.good, MOST))
    if len(places) < FEWEST or ranking.good == 1:
        return Advice()
    splits = list(_by_facts(resources, found, found.members.rows[places].tolist()))
    if not any(stage.mode == "color" and not stage.muted for stage in stages):
        with suppress(InklingError):  # advice is a nicety, and the colour service may be down
            splits.append(_by_colour(resources, directory, found, places))
    offers = [(split, *_answers(split, len(places))) for split in splits]
    split, answers, bits = max(offers, key=lambda offer: offer[0].memorable * offer[2])
    if bits < LEAST_BITS:
        return Advice()
    choices = [Choice(label=each, pictures=len(split.fitting[each]), stage=split.stage(each)) for each in answers]
    return Advice(said=split.said, choices=choices)


def _answers(split: Split, total: int) -> tuple[list[str], float]:
    """The answers that each fit the most pictures that no earlier one does, and the bits that one is worth."""
    left = {answer: rows for answer, rows in sorted(split.fitting.items()) if len(rows) <= 0.85 * total}
    answers, bits, covered = list[str](), 0.0, set[int]()
    while left and len(answers) < CHOICES:
        answer = max(left, key=lambda each: len(left[each] - covered))
        rows = left.pop(answer)
        if len(rows - covered) < max(2, 0.04 * total):
            break
        answers.append(answer)
        bits += len(rows - covered) / total * math.log2(total / len(rows))
        covered |= rows
    return answers, bits if len(answers) > 1 else 0.0


def _by_facts(resources: Resources, found: Found, rows: list[int]) -> Iterator[Split]:
    def split(said: str, memorable: float, field: str, values: Iterable[tuple[int, str | None]]) -> Split:
        fitting = defaultdict(set)
        for row, value in values:
            if value:
                fitting[value].add(row)
        return Split(said, memorable, lambda value: Stage(mode=FILTER, text=str(Condition(field, value))), fitting)

    with resources.catalog.read() as db:
        pictures = describe_pictures(db, rows, found.members.collections)
        keywords_by_row = read_keywords(db, rows, found.members.visibility)
    keywords = ((row, text) for row, texts in keywords_by_row.items() for text in texts)
    years = ((row, f"{each.taken.year:04}") for row, each in pictures.items() if each.taken)
    # No filter matches a URL's directory, or the escapes that stand for bytes that are not UTF-8.
    paths = {row: each.path for row, each in pictures.items() if "://" not in each.path and "\\x" not in each.path}
    folders = ((row, path.rpartition("/")[0]) for row, path in paths.items())
    ratios = {row: each.width / each.height for row, each in pictures.items()}
    shapes = (
        (row, "landscape" if ratio > SQUARE else "portrait" if ratio < 1 / SQUARE else "square")
        for row, ratio in ratios.items()
    )
    yield split("These differ most in their year", 0.8, "year", years)
    yield split("These differ most in their folder", 0.7, "folder", folders)
    yield split("These differ most in their keywords", 0.8, "keyword", keywords)
    yield split("These differ most in their format", 0.6, "orientation", shapes)


def _by_colour(resources: Resources, directory: Directory, found: Found, places: Places) -> Split:
    def stage(colour: str) -> Stage:
        return Stage(mode="color", text=f"lots of {colour}")

    term = Term("color", directory.method("color", "names")[1], 1.0, {})
    assert term.method.evidence
    gatherers = [Gatherer(resources.bus, directory, found.members, clues.clue(resources, stage(c))) for c in COLOURS]
    sent = [gatherer.send(term, np.sort(places)) for gatherer in gatherers]
    fitting = {}
    for colour, gatherer, pending in zip(COLOURS, gatherers, sent, strict=True):
        scores = gatherer.collect(term, pending)
        fitting[colour] = set(
            found.members.rows[scores.places[scores.values > term.method.evidence.threshold]].tolist()
        )
    return Split("These differ most in colour", 1.0, stage, fitting)
