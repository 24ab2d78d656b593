"""`theme`: pictures whose words name the same thing as the query's, a kind of it, a part of it or its whole.

The relations are those of Duffing (1999). A word's sense is not known, so each counts as far as it is likely.
"""

from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Scores
from inkling_text import matching, syntax, words
from inkling_text.matching import Match, Tally
from inkling_text.syntax import Parsed, Term
from inkling_text.word_index import Index
from inkling_text.wordnet import nouns

KIND, KIND_STEP = 0.96, 0.995
"""A kind of the thing is the thing, however far down; the step only puts nearer ones first."""
WHOLE, PART, GENERIC = 0.6, 0.5, 0.4
"""A car probably shows a wheel, a wheel perhaps a car, and a dog is seldom a poodle. None makes a good match."""
WHOLE_MATCH = 4.0
"""In standard scores: about what meaning gives a picture that plainly shows the thing."""
MOST_WORDS = 8
"""Longer queries describe a scene, and are left to `meaning`."""


@lru_cache(32)
def relatives(noun: str) -> NDArray[np.float32]:
    """For each concept, from 0 to 1, how well it answers a search for the noun."""
    table = nouns()
    strengths = np.zeros(table.concepts, np.float32)

    def reach(concepts: list[int] | NDArray[np.integer], strength: float) -> None:
        strengths[concepts] = np.maximum(strengths[concepts], strength)

    for concept, credence in table.meanings(noun).items():
        for steps, level in enumerate(table.descendants([concept])):
            reach(level, credence * (KIND * KIND_STEP**steps if steps else 1))
        for level in table.descendants(table.wholes(concept)):
            reach(level, credence * WHOLE)
        reach(table.parts(concept), credence * PART)
        reach(table.generics(concept), credence * GENERIC)
    return strengths


def _related(index: Index, noun: str) -> Match:
    return Match(*index.naming(nouns().by_noun(relatives(noun))))


def _clauses(index: Index, reading: tuple[Term, ...]) -> list[list[Match]]:
    """Words that are no nouns, and those in quotes, must be there as they are, but find nothing by themselves."""
    parts: list[Term] = []
    for quoted, run in groupby(reading, key=lambda term: term.quoted):
        terms = list(run)
        parts += terms if quoted else map(Term, nouns().segments(" ".join(term.text for term in terms)))
    parts = [part for part in dict.fromkeys(parts) if part.text not in words.FILLERS]
    return [
        [
            *(match._replace(weak=True) for match in matching.written(index, part)),
            *([_related(index, part.text)] if not part.quoted and nouns().names_a_thing(part.text) else ()),
        ]
        for part in (parts if len(parts) <= MOST_WORDS else ())
    ]


def _score(index: Index, parsed: Parsed) -> Scores:
    tallies = [matching.tally(index, _clauses(index, reading), counting=False) for reading in parsed.readings]
    if len(tallies) == 1:
        best = tallies[0]
    else:
        rows, shares = matching.distinct(each.rows for each in tallies), np.zeros(index.rows)
        for each in tallies:
            shares[each.rows] = np.maximum(shares[each.rows], each.share)
        best = Tally(rows, shares[rows], np.zeros(len(rows)))
    related = (_related(index, text) for text in parsed.unwanted[:MOST_WORDS] if _is_a_noun(text))
    unwanted = [hits.picture[certainty > matching.ENOUGH] for hits, certainty, _ in related]
    scores = matching.scored(best.rows, WHOLE_MATCH * best.share**2, best.evidence)
    return matching.without(scores, np.concatenate([matching.excluded(index, parsed), *unwanted]))


def _is_a_noun(text: str) -> bool:
    """So that "-white" does not rule out the pictures of people."""
    return nouns().names_a_thing(words.folded(text))


METHOD = matching.IndexMethod(
    name="theme",
    summary='English nouns by synonym, kind and part, so that "vehicle" finds a picture whose words say "tram".',
    prepare=syntax.prepare,
    score=_score,
)
