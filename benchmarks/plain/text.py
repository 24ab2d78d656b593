"""The `text` mode's methods: float32 products, SQLite's FTS5 and SciPy's sparse matrices.

They are spared the syntax, the boxes and the judging of good hits. FTS5's BM25 is near the product's, and not the same.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse import csc_array

from benchmarks.plain import Pictures, Plain
from inkling_runtime.modes import Query
from inkling_runtime.modes.encoded import EMBEDDING, SPACE
from inkling_text import entries, syntax, theme, words
from inkling_text.entries import Entry, Kind
from inkling_text.spread import likeness, tunnel, weights
from inkling_text.wordnet import nouns
from inkling_vision.vectors import unit
from inkling_vision.virtual import Floats, Space, VirtualImage, decoded


def _entries(pictures: Pictures) -> dict[int, list[Entry]]:
    """By the picture's place."""
    places, found = {row: place for place, row in enumerate(pictures.rows.tolist())}, defaultdict(list)
    with pictures.view.catalog.read() as db:
        for entry in entries.of_pictures(db, range(pictures.rows[0], pictures.rows[-1] + 1)):
            if entry.picture in places:
                found[places[entry.picture]].append(entry)
    return found


def _embeddings(pictures: Pictures) -> Floats:
    return decoded(pictures.block(EMBEDDING))


def _words(query: Query) -> list[str]:
    return [term.text for clause in syntax.parse(query.text or "").clauses for term in clause]


def _segments(query: Query) -> list[str]:
    return [each for each in nouns().segments(query.text or "") if each not in words.FILLERS]


class _FullText(NamedTuple):
    db: sqlite3.Connection
    pictures: int
    vocabulary: list[str]


def _full_text(pictures: Pictures, *, read: bool) -> _FullText:
    said = {
        place: " ".join(entry.text for entry in own if (entry.kind == Kind.READ) == read)
        for place, own in _entries(pictures).items()
    }
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE said USING fts5(text, tokenize = 'porter unicode61')")
    db.executemany("INSERT INTO said (rowid, text) VALUES (?, ?)", said.items())
    return _FullText(db, len(pictures.rows), sorted(set(words.split(" ".join(said.values())))))


def _bm25(asked: list[str], index: _FullText) -> Floats:
    scores, match = np.zeros(index.pictures, np.float32), " OR ".join(f'"{word}"' for word in asked)
    if found := index.db.execute("SELECT rowid, -bm25(said) FROM said WHERE said MATCH ?", [match]).fetchall():
        places, values = zip(*found, strict=True)
        scores[list(places)] = values
    return scores


def _misread(asked: list[str], index: _FullText) -> Floats:
    near = (each for word in asked for each in get_close_matches(word, index.vocabulary, cutoff=0.85))
    return _bm25([*asked, *near], index)


class _Terms(NamedTuple):
    """Which picture has which term, such as a noun or a keyword."""

    matrix: csc_array
    columns: dict[str, int]

    def best(self, strengths: Floats) -> Floats:
        some = np.flatnonzero(strengths)
        if not len(some):
            return np.zeros(self.matrix.shape[0], np.float32)
        return self.matrix[:, some].multiply(strengths[some]).max(axis=1).toarray().ravel()

    def answering(self, word: str, numbers: Floats) -> Floats:
        """Each picture's best term for a word, given the terms' `numbers` as nouns."""
        strengths = nouns().by_noun(theme.relatives(word))[numbers] * (numbers >= 0) * nouns().names_a_thing(word)
        strengths[[self.columns[word]] if word in self.columns else []] = 1
        return self.best(strengths)


def _terms(pictures: Pictures, of: Callable[[Entry], list[str]]) -> tuple[_Terms, Floats]:
    """With each term's number as a noun, or -1."""
    pairs = {(place, term) for place, own in _entries(pictures).items() for entry in own for term in of(entry)}
    columns = {term: column for column, term in enumerate(sorted({term for _, term in pairs}))}
    where = np.array([(place, columns[term]) for place, term in pairs], int).reshape(-1, 2).T
    matrix = csc_array((np.ones(len(pairs), np.float32), tuple(where)), (len(pictures.rows), len(columns)))
    return _Terms(matrix, columns), np.array([[*nouns().numbers(term), -1][0] for term in columns], int)


_nouns = partial(_terms, of=lambda entry: nouns().segments(entry.text) if entry.kind != Kind.READ else [])
_keywords = partial(_terms, of=lambda entry: [words.folded(entry.text)] if entry.kind == Kind.KEYWORD else [])


def _theme(asked: list[str], loaded: tuple[_Terms, Floats]) -> Floats:
    held = np.array([loaded[0].answering(word, loaded[1]) for word in asked])
    holders = np.count_nonzero(held, axis=1)
    rarity = np.log1p((held.shape[1] - holders + 0.5) / (holders + 0.5))
    return theme.WHOLE_MATCH * (rarity @ held / rarity.sum()) ** 2


def _tags(asked: list[str], loaded: tuple[_Terms, Floats]) -> Floats:
    matrix, columns = loaded[0]
    having = matrix[:, [columns[word] for word in asked if word in columns]]
    rarity = np.log((matrix.shape[0] + 1) / having.sum(axis=0))
    return weights.MOST * np.tanh(having @ (weights.TYPED * rarity) / weights.MOST)


def _tunnel(asked: list[str], loaded: tuple[_Terms, Floats, Floats, Space]) -> Floats:
    keywords, numbers, embeddings, space = loaded
    total = np.zeros(len(embeddings), np.float32)
    for own in (keywords.answering(word, numbers) for word in asked):
        if best := own.max():
            looks = embeddings[likeness.sampled(np.flatnonzero(own >= min(best, tunnel.SAME_THING)), tunnel.TUNNELS)]
            sizes = np.ones(len(looks), np.float32)
            if len(looks) > tunnel.LOOKS:
                labels = fcluster(ward(unit(space.placed(looks))), tunnel.LOOKS, "maxclust")
                members = (labels == np.unique(labels)[:, None]).astype(np.float32)
                looks, sizes = members @ looks / members.sum(axis=1, keepdims=True), members.sum(axis=1)
            image = VirtualImage.of(space, looks, np.ones_like(sizes), np.minimum(sizes, tunnel.FIRMEST))
            total += (own + best * np.minimum(embeddings @ image.vector - image.offset, 1)) / 2
    return tunnel.WHOLE_MATCH * total / len(asked)


PLAIN = {
    "meaning": Plain(
        how="float32 product",
        load=_embeddings,
        prepare=lambda query: query.encoder().text(query.text or ""),
        score=lambda embedding, embeddings: embeddings @ embedding,
    ),
    "keywords": Plain(how="FTS5's bm25()", load=partial(_full_text, read=False), prepare=_words, score=_bm25),
    "theme": Plain(how="SciPy sparse matrix", load=_nouns, prepare=_segments, score=_theme),
    "ocr": Plain(how="difflib, then FTS5", load=partial(_full_text, read=True), prepare=_words, score=_misread),
    "tunnel": Plain(
        how="SciPy's Ward, float32 product",
        load=lambda some: (*_keywords(some), _embeddings(some), likeness.space_of(some.view, SPACE)),
        prepare=_segments,
        score=_tunnel,
    ),
    "tags": Plain(how="SciPy sparse product", load=_keywords, prepare=_segments, score=_tags),
}
