"""The numbers that stand for words and marks in the index, which holds no text.

A noun's is its own number. The others are hashes of 64 bits, so that no list of them need be shared.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from hashlib import blake2b
from threading import Lock

import numpy as np
from numpy.typing import NDArray

Terms = NDArray[np.uint64]

HASHED = np.uint64(1 << 63)
"""Set in every hash, so that the nouns sort first."""
_READ = np.uint64(0x2545F4914F6CDD1D)
"""Any bits but the highest would do."""
_lock = Lock()


def of_marks(marks: Iterable[str]) -> Terms:
    return _hashed(mark.encode(errors="replace") for mark in marks)


def of_words(words: Sequence[str]) -> Terms:
    """Alike for the forms of an English word."""
    stems = {word: word.encode() for word in words}
    inflected = [word for word in stems if len(word) > 2 and not word.isdigit()]
    stems.update(zip(inflected, _stems(inflected), strict=True))
    places = {word: place for place, word in enumerate(stems)}
    return _hashed(b"w" + stem for stem in stems.values())[np.fromiter(map(places.get, words), np.intp, len(words))]


@lru_cache(4096)
def of_word(word: str) -> np.uint64:
    return of_words([word])[0]


def as_read(terms: Terms) -> Terms:
    """Words that were read in a picture are not those that somebody wrote about it."""
    return terms ^ _READ


def _hashed(keys: Iterable[bytes]) -> Terms:
    return np.frombuffer(b"".join([blake2b(key, digest_size=8).digest() for key in keys]), "<u8") | HASHED


def _stems(words: list[str]) -> list[bytes]:
    """By Porter's algorithm (1980), as SQLite has it. Each word is one token to it."""
    if not words:
        return []
    with _lock:
        db = _stemmer()
        try:
            db.execute("INSERT INTO words VALUES (?)", [" ".join(words)])
            return [stem for (stem,) in db.execute("SELECT CAST(term AS BLOB) FROM stems ORDER BY offset")]
        finally:
            db.rollback()


@cache
def _stemmer() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.executescript(
        "CREATE VIRTUAL TABLE words USING fts5(spelt, tokenize = 'porter ascii', content = '');"
        "CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance);"
    )
    return db
