"""`keywords`: the query's words in a picture's paths, title, caption, keywords, notes and imported columns.

A picture scores its BM25, and far more for having all the words, so that one stray word of a sentence hardly counts.
"""

import numpy as np

from inkling_runtime.modes import Scores
from inkling_text import entries, matching, names, syntax
from inkling_text.matching import Match
from inkling_text.syntax import Parsed, Term
from inkling_text.word_index import Index

WHOLE_MATCH = 5.0
"""In standard scores: with a rare word's information, more than meaning alone ever sets a picture apart."""
INFORMATION_WEIGHT = 0.7
EXACT = 30.0
"""More than all the blend's other methods together can make up. What a minus rules out loses as much."""
SURE = 10.0
"""In log odds."""


def _matches(index: Index, term: Term, *, only_codes: bool) -> list[Match]:
    """Numbers are everywhere, so the "2" of "2 dogs" finds nothing alone, and "boeing 747" is not 747.jpg."""
    found = matching.written(index, term)
    if not term.text.isdigit():
        return found
    if only_codes:
        return [*found, Match(index.marked([entries.serial_mark(term.text)]))]
    return [match._replace(weak=True) for match in found] if len(term.text) < names.SHORTEST_SERIAL else found


def _score(index: Index, parsed: Parsed) -> Scores:
    asked = parsed.clauses
    only_codes = all(term.is_code for clause in asked for term in clause)
    clauses = [[m for term in clause for m in _matches(index, term, only_codes=only_codes)] for clause in asked]
    tally = matching.tally(index, clauses)

    def named(*texts: str) -> matching.Rows:
        return index.marked(map(entries.exact_mark, texts)).picture

    as_typed = named(*[parsed.text] * names.has_extension(parsed.text))  # a file's name may hold a minus or an OR
    exact, excluded = np.concatenate([named(*parsed.wanted), as_typed]), matching.excluded(index, parsed)
    excluded = excluded[~np.isin(excluded, as_typed)] if len(as_typed) else excluded
    rows = matching.distinct([tally.rows, exact, excluded])
    values, evidence = np.zeros(len(rows)), np.zeros(len(rows))
    places = np.searchsorted(rows, tally.rows) if len(rows) > len(tally.rows) else slice(None)
    values[places] = WHOLE_MATCH * tally.share**3 + INFORMATION_WEIGHT * tally.information * np.sqrt(tally.share)
    evidence[places] = tally.evidence
    places = np.searchsorted(rows, exact)
    values[places], evidence[places] = np.maximum(values[places], WHOLE_MATCH) + EXACT, SURE
    places = np.searchsorted(rows, excluded)
    values[places], evidence[places] = -EXACT, -SURE
    return matching.with_boxes(matching.scored(rows, values, evidence), index, clauses)


METHOD = matching.IndexMethod(
    name="keywords",
    summary='Words in the path, title, caption, keywords, notes and imported columns, with "phrases", OR and -minus.',
    prepare=syntax.prepare,
    score=_score,
)
