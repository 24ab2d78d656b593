"""`ocr`: the query's words in the text that a picture shows, allowing for errors of reading."""

import json
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from inkling.search import Box
from inkling_runtime.modes import Descriptor, Method, Parts, Scores, Unusable, WorkingCopy
from inkling_runtime.modes.shard import View
from inkling_runtime.settings import Settings
from inkling_text import entries, matching, misreadings, syntax, words
from inkling_text.matching import Match
from inkling_text.ocr import models
from inkling_text.syntax import Parsed, Term
from inkling_text.word_index import Index, index_for
from inkling_text.wordnet import nouns

SHORTEST_SIDE, LONGEST_SIDE = 12, 100
"""A picture must have both, in pixels, to be worth reading."""
SAME_SHAPE, ONE_EDIT = 0.97, 0.88
"""How certain a near word is. Both can still make a good match."""
WHOLE_MATCH = 3.0
"""In standard scores. Less than for keywords, which somebody chose."""
INFORMATION_WEIGHT = 0.7
THINGS = 0.5
"""The trust in a query that only names things. Who asks for a dog wants dogs before the pages that mention one."""


def _extract(picture: WorkingCopy) -> Parts:
    lines = []
    shorter, longer = sorted(picture.pixels.shape[:2])
    if shorter >= SHORTEST_SIDE and longer >= LONGEST_SIDE:
        from inkling_text.ocr.reader import reader

        lines = reader(models.fetch(picture.settings or Settings())).read(picture.pixels)
    return {"lines": np.frombuffer(json.dumps(lines, ensure_ascii=False).encode(), np.uint8)}


def _lines(parts: Parts) -> list[tuple[str, Box]]:
    return [(text, tuple(box)) for text, box in json.loads(parts["lines"].tobytes())]


DESCRIPTOR = Descriptor(
    entries.OCR, 1, _extract, listed=("lines",), late=True, detailed=True, words=_lines, model=models.MODEL_KIND
)


def _matches(index: Index, term: Term) -> list[Match]:
    weak = term.text.isdigit() and len(term.text) < 3
    return [
        Match(index.phrase(term.text, read=True), weak=weak),
        Match(index.marked(misreadings.same_shape(term.text)), SAME_SHAPE),
        Match(index.marked([] if term.quoted else misreadings.one_edit(term.text)), ONE_EDIT),
    ]


def _score(index: Index, parsed: Parsed) -> Scores:
    asked = parsed.clauses
    clauses = [[match for term in clause for match in _matches(index, term)] for clause in asked]
    if all(term.is_code for clause in asked for term in clause):
        clauses = [[match._replace(weak=False) for match in clause] for clause in clauses]
    for place, (first, second) in enumerate(pairwise(asked)):  # the space between two words is often missed
        joined = Match(index.marked(misreadings.same_shape(first[0].text + second[0].text)), SAME_SHAPE)
        clauses[place].append(joined)
        clauses[place + 1].append(joined)
    tally = matching.tally(index, clauses)
    values = (WHOLE_MATCH * tally.share + INFORMATION_WEIGHT * tally.information) * tally.share**2
    scores = matching.without(matching.scored(tally.rows, values, tally.evidence), matching.excluded(index, parsed))
    return matching.with_boxes(scores, index, clauses)


def _trust(parsed: Parsed) -> float:
    return THINGS if all(_is_a_thing(term) for clause in parsed.clauses for term in clause) else 1.0


def _is_a_thing(term: Term) -> bool:
    table, noun = nouns(), words.folded(term.text)
    return not term.quoted and table.names_a_thing(noun) and table.visible(next(iter(table.senses(noun))))


@dataclass(frozen=True, kw_only=True)
class Ocr(Method[Parsed]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (DESCRIPTOR,)

    def scan_shard(self, prepared: Parsed, view: View) -> Scores:
        if (index := index_for(view)).has_read:
            return matching.of_shard(_score(index, prepared), view)
        if reason := models.lack(view.shard.resources.settings):
            raise Unusable(reason)
        return Scores.joining([])


METHOD = Ocr(
    name="ocr",
    summary="Text in the picture, such as a sign, a label or a page. It is read last, in the background.",
    prepare=syntax.prepare,
    trust=_trust,
    absolute=True,
)
