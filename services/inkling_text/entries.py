"""What the word index holds. An entry is one path, annotation or line of read text, so no phrase spans two.

Besides its words, an entry has its nouns, and marks that stand for its exact text or its likely misreadings.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from inkling.keyword_syntax import is_keyword_field
from inkling.search import Box
from inkling.text_decoding import decode_path
from inkling_runtime.catalog.queries import ASSERTED, CALLER, PLACES
from inkling_runtime.catalog.schema import annotations, appearances, files, roots
from inkling_runtime.catalog.visibility import OCR_FIELD
from inkling_text import misreadings, names, words
from inkling_text.wordnet import nouns

OCR = "ocr"
"""The source of the text that has been read in pictures."""
LONGEST_RANGE = 250
"""Each year of an imported date range finds its picture, up to this many: "16th-17th century" fits."""
LONGEST_EXACT = 200
"""In characters; nobody types more than this word for word."""
NO_SCOPE, ADMIN_SCOPE = 0, -1
"""The `scope` of entries that every reader of their collection sees, and of those that only administrators see."""
_BREAK = "\u00a6"
"""A token that nobody can type, between two spellings of one text."""
_ITEMS = re.compile(r"[;|\n]|, ")


class Kind(IntEnum):
    PATH = 0
    KEYWORD = 1
    TITLE = 2
    COLUMN = 3
    PROSE = 4
    CAMERA = 5
    YEARS = 6
    READ = 7


_FIELDS = {"title": Kind.TITLE, "camera": Kind.CAMERA}
_LISTING = (Kind.KEYWORD, Kind.COLUMN)


class Entry(NamedTuple):
    picture: int
    collection: int
    kind: Kind
    text: str
    weight: float = 1.0
    box: Box | None = None
    scope: int = NO_SCOPE


class Tokens(NamedTuple):
    length: int
    words: Sequence[str]
    marks: Sequence[str]
    nouns: Sequence[int]


def of_pictures(db: Connection, rows: range | list[int]) -> list[Entry]:
    def among(column: Any) -> Any:
        return column.between(rows[0], rows[-1]) if isinstance(rows, range) else column.in_(rows)

    found, collections = [], defaultdict(set)
    places = select(appearances.c.picture, roots.c.collection, files.c.path).select_from(PLACES)
    for row, collection, path in db.execute(places.where(among(appearances.c.picture))).all():
        found.append(Entry(row, collection, Kind.PATH, decode_path(path)))
        collections[row].add(collection)
    query = select(*annotations.c["picture", "source", "field", "text", "weight", "box", "earliest", "latest"])
    query = query.add_columns(annotations.c.collection, annotations.c.scope)
    # People's names stay with the face mode, which can erase them.
    query = query.where(among(annotations.c.picture), ASSERTED, annotations.c.source != "face")
    for row, source, field, text, weight, box, earliest, latest, only_collection, scope in db.execute(query).all():
        box = tuple(box) if box else None
        scope = scope or (NO_SCOPE if only_collection or field == OCR_FIELD else ADMIN_SCOPE)
        for collection in collections[row] & {only_collection} if only_collection else collections[row]:
            found.append(Entry(row, collection, _kind(source, field), text, weight, box, scope))
            if earliest and latest and latest.year - earliest.year < LONGEST_RANGE:
                years = " ".join(map(str, range(earliest.year, latest.year + 1)))
                found.append(Entry(row, collection, Kind.YEARS, years, weight, box, scope))
    return list(dict.fromkeys(found))


@lru_cache(1024)
def _kind(source: str, field: str) -> Kind:
    other = Kind.COLUMN if source.startswith(CALLER) or source == "import" else Kind.PROSE
    if source == OCR:
        return Kind.READ
    return Kind.KEYWORD if is_keyword_field(field) else _FIELDS.get(field.lower(), other)


def exact_mark(text: str) -> str:
    """Alike for texts that differ only in case, accents and punctuation."""
    return f"x{' '.join(words.tokens(text)) or text.strip()}"


def serial_mark(number: str) -> str:
    return f"s{number.lstrip('0')}"


def tokens(kind: Kind, text: str) -> Tokens:
    if kind != Kind.PATH:
        return _of_text(kind, text)
    chosen, exact, serials = names.of_path(text)
    length, spelt, _, named = _of_text(kind, chosen)
    return Tokens(length, spelt, [*map(serial_mark, serials), *_exact_marks(exact)], named)


@lru_cache(2**14)
def _of_text(kind: Kind, text: str) -> Tokens:
    spelt, parted = words.tokens(text), words.parted(text)
    length = len(spelt if text.isascii() else words.pieces(text))
    if parted != text:
        spelt += [_BREAK, *words.tokens(parted)]
    if kind == Kind.READ:
        return Tokens(length, spelt, misreadings.marks_of_line(text), ())
    exact = [text] if kind == Kind.TITLE else [text, *_ITEMS.split(text)] if kind in _LISTING else []
    return Tokens(length, spelt, _exact_marks(exact), () if kind in (Kind.CAMERA, Kind.YEARS) else _nouns(parted))


def _exact_marks(texts: list[str]) -> list[str]:
    return list({exact_mark(text): None for text in texts if len(text) <= LONGEST_EXACT})


def _nouns(text: str) -> list[int]:
    return list({number: None for segment in nouns().segments(text) for number in _things(segment)})


@lru_cache(2**16)
def _things(segment: str) -> list[int]:
    return nouns().numbers(segment) if nouns().names_a_thing(segment) else []
