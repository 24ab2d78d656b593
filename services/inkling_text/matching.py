"""From the entries that match a query's clauses to scores for pictures.

BM25F (Robertson and Zaragoza, 2009), with each entry as a field. Lengths are measured against a fixed one rather than
the collection's mean, so that a picture's score does not move when others are captioned.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Method, Scores
from inkling_runtime.modes.shard import View
from inkling_text import entries, words
from inkling_text.entries import Kind
from inkling_text.syntax import Parsed, Term
from inkling_text.word_index import Hits, Index, index_for

Rows = NDArray[np.int32]
Floats = NDArray[np.float64]

K1, B = 1.2, 0.75
"""BM25's usual constants."""
USUAL_LENGTH = 6
"""In words, of a title or a path."""
BOOSTS = np.array([2.0 if kind in (Kind.KEYWORD, Kind.TITLE) else 1.0 for kind in Kind])
"""What was written to name the subject counts double."""
MOST_INFORMATION = 6.0
"""In nats: one picture in 400. Words rarer than that are little more telling."""
ENOUGH, DOUBT = 0.85, 0.03
"""A match is good when it holds this share of the query's information, and the odds change by e in this much."""
BOXES = 8
BOXED_PICTURES = 5_000
"""Only so many of the best matches get boxes, which are handled one by one."""
EVERYDAY = frozenset({"apple", "blackberry", "galaxy", "honor", "mark", "pixel", "rebel"})
"""Cameras' names that mostly mean something else."""


class Match(NamedTuple):
    """Entries that answer one clause."""

    hits: Hits
    certainty: float | NDArray[np.float32] = 1.0
    """For them all, or for each."""
    weak: bool = False
    """They count only in a picture that matches something else too."""


Clauses = Sequence[Sequence[Match]]


class Tally(NamedTuple):
    rows: Rows
    share: Floats
    """Of the query's information, which the picture's words hold."""
    information: Floats
    """BM25, levelling off at `MOST_INFORMATION`."""

    @property
    def evidence(self) -> Floats:
        return (self.share - ENOUGH) / DOUBT


@dataclass(frozen=True, kw_only=True)
class IndexMethod(Method[Parsed]):
    """A method that scores the whole collection from the word index, on the common scale."""

    score: Callable[[Index, Parsed], Scores]
    absolute: bool = True

    def scan_shard(self, prepared: Parsed, view: View) -> Scores:
        return of_shard(self.score(index_for(view), prepared), view)


def written(index: Index, term: Term) -> list[Match]:
    """Where a term is in the paths and annotations. A code also finds the file that has it for a name."""
    hits = index.phrase(term.text)
    if words.folded(term.text) in EVERYDAY:
        camera = hits.kind == Kind.CAMERA
        return [Match(hits.only(~camera)), Match(hits.only(camera), weak=True)]
    named = [Match(index.marked([entries.exact_mark(term.text)]))] if term.is_code and not term.text.isdigit() else []
    return [Match(hits), *named]


def tally(index: Index, clauses: Clauses, *, counting: bool = True) -> Tally:
    """Without `counting`, how often a picture has a word makes no difference, and its information is 0."""
    rows = distinct(match.hits.picture for clause in clauses for match in clause if not match.weak)
    held, bm25, whole = np.zeros(len(rows)), np.zeros(len(rows)), 0.0
    for clause in clauses if len(rows) else ():
        matches = [match for match in clause if len(match.hits.entry)]
        certainty = np.zeros(index.rows, np.float32)
        for match in matches:
            np.maximum.at(certainty, match.hits.picture, np.asarray(match.certainty, np.float32))
        holders = int(np.count_nonzero(certainty > 0))
        rarity = math.log1p((max(index.pictures - holders, 0) + 0.5) / (holders + 0.5))
        whole += rarity
        weight = rarity * certainty[rows].astype(np.float64)
        held += weight
        if counting and matches:
            frequency = _frequencies(index, matches)[rows]
            bm25 += weight * frequency * (K1 + 1) / (frequency + K1)
    return Tally(rows, held / (whole or 1), bm25 / np.sqrt(1 + np.square(bm25 / MOST_INFORMATION)))


def _frequencies(index: Index, matches: list[Match]) -> Floats:
    """By row. Each entry counts once, for its most certain match."""
    hits = Hits.joining([match.hits for match in sorted(matches, key=lambda match: -np.max(match.certainty))])
    if not np.all(hits.entry[1:] > hits.entry[:-1]):
        hits = hits.only(np.unique(hits.entry, return_index=True)[1])
    counts = hits.count * BOOSTS[hits.kind] / (1 - B + B / USUAL_LENGTH * hits.length)
    return np.bincount(hits.picture, counts, index.rows)


def distinct(some: Iterable[Rows]) -> Rows:
    """Ascending. NumPy's `unique` hashes them, which is many times slower."""
    rows = np.sort(np.concatenate([np.empty(0, np.int32), *some]))
    first = np.ones(len(rows), bool)
    first[1:] = rows[1:] != rows[:-1]
    return rows[first]


def excluded(index: Index, parsed: Parsed) -> Rows:
    """The pictures that have a word after a minus, written or read. No method may call them good."""
    found = [match.hits for text in parsed.unwanted for match in written(index, Term(text)) if not match.weak]
    return distinct(hits.picture for hits in (*found, *(index.phrase(text, read=True) for text in parsed.unwanted)))


def with_boxes(scores: Scores, index: Index, clauses: Clauses) -> Scores:
    """Good matches show where their words are, for the entries that are about a part of the picture."""
    boxed = [match.hits.only(match.hits.boxed) for clause in clauses for match in clause if match.hits.boxed.any()]
    if not boxed:
        return scores
    assert scores.evidence is not None
    good = np.flatnonzero((scores.evidence > 0) & np.isin(scores.rows, Hits.joining(boxed).picture))
    places = np.full(index.rows, -1, np.int32)
    best = good[np.argsort(-scores.values[good], kind="stable")][:BOXED_PICTURES]
    places[scores.rows[best]] = best
    found: dict[int, dict[tuple[float, ...], None]] = {}
    for hits in sorted(boxed, key=lambda each: len(each.entry)):  # the rarest words first
        shown = hits.only(places[hits.picture] >= 0)
        for place, box in sorted(zip(places[shown.picture].tolist(), index.boxes(shown.entry).tolist(), strict=True)):
            found.setdefault(place, {})[tuple(box)] = None
    if not found:
        return scores
    boxes = np.full((len(scores.rows), min(max(map(len, found.values())), BOXES), 4), np.nan, np.float32)
    for place, own in found.items():
        boxes[place, : len(own)] = list(own)[:BOXES]
    return scores._replace(boxes=boxes)


def scored(rows: Rows, values: Floats, evidence: Floats) -> Scores:
    return Scores(rows, values.astype(np.float32), evidence=evidence.astype(np.float32))


def without(scores: Scores, rows: Rows) -> Scores:
    return scores.only(~np.isin(scores.rows, rows)) if len(rows) else scores


def of_shard(scores: Scores, view: View) -> Scores:
    return scores.only(scores.rows % view.shard.count == view.shard.number) if view.shard.count > 1 else scores
