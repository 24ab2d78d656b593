"""What a keyword is. File metadata, imported columns, callers' fields, typed keywords and filters share this."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from inkling.harmless import harmless_cell

KEYWORD_FIELD = "keyword"
"""The annotation field of keywords from files and from users. Each such annotation holds exactly one keyword."""
LEVEL_SEPARATOR = "|"
MAX_LEVELS = 32
"""Deeper levels of a hierarchy are matched only as part of the whole keyword."""

# An optional exiftool group, the name, and the number of a repeated column: "XMP:Subject", "Tag 2", "Tag (2)".
_KEYWORD_FIELD_NAME = re.compile(
    r"(?:[\w-]+[:.])?"
    r"(?:key ?words?|tags?|tags ?list|(?:hierarchical ?)?subjects?|xp ?keywords"
    r"|(?:schlag|stich)w(?:ort|orte|örter)|mots?[ -]cl[eé]s?|palabras? claves?|trefwoord(?:en)?|parole chiave)"
    r"(?: ?\d+| \(\d+\))?"
)


@lru_cache(1024)
def is_keyword_field(name: str) -> bool:
    """Whether a field or column with this `name` holds keywords."""
    return bool(_KEYWORD_FIELD_NAME.fullmatch(unicodedata.normalize("NFC", name).casefold().replace("_", " ").strip()))


def normalize_keyword(text: str, level_separator: str = LEVEL_SEPARATOR) -> str:
    """Return the stored form: NFC, single spaces, non-empty levels joined by "|". It may be empty."""
    levels = (" ".join(level.split()) for level in unicodedata.normalize("NFC", text).split(level_separator))
    return LEVEL_SEPARATOR.join(filter(None, levels))


def get_keyword_key(text: str) -> str:
    """Return a key that is equal for all spellings of one keyword."""
    return normalize_keyword(text.casefold())


def get_leaf(keyword: str) -> str:
    return keyword.rpartition(LEVEL_SEPARATOR)[2] or keyword


def list_match_keys(keyword: str) -> list[str]:
    """Return the keys of the queries that match `keyword`: every run of consecutive levels.

    "Trips|2024|Lake" is matched by "trips", "2024", "lake", "trips|2024", "2024|lake" and "trips|2024|lake".
    """
    key = get_keyword_key(keyword)
    levels = key.split(LEVEL_SEPARATOR)[:MAX_LEVELS]
    runs = (levels[start:end] for start in range(len(levels)) for end in range(start + 1, len(levels) + 1))
    return list(dict.fromkeys([key, *map(LEVEL_SEPARATOR.join, runs)]))


def split_keyword_list(text: str) -> list[str]:
    """Return the normalized keywords of a cell or a caller's field.

    Line breaks separate keywords. So do semicolons or, if `text` has none, commas: "Smith, John; heron" has two.
    A keyword in double quotes may contain separators, and doubled quotes.
    """
    separator = ";" if ";" in text else ","
    pattern = rf'"((?:[^"\n]|"")*+)"[ \t\r]*(?=[{separator}\n]|$)|([^{separator}\s][^{separator}\n]*)'
    items = (plain.strip() or quoted.replace('""', '"') for quoted, plain in re.findall(pattern, text))
    unescaped = (item[1:] if harmless_cell(item[1:]) == item else item for item in items)
    return list(filter(None, map(normalize_keyword, unescaped)))


def join_keyword_list(keywords: Sequence[str]) -> str:
    """The inverse of `split_keyword_list`."""
    # Each item is escaped, since a spreadsheet may take the semicolon for its column separator.
    items = (str(harmless_cell(keyword)) for keyword in keywords)
    text = "; ".join('"' + item.replace('"', '""') + '"' if ";" in item or item[:1] == '"' else item for item in items)
    return f"{text};" if "," in text and ";" not in text else text  # or the comma would be read as a separator


def list_annotation_keywords(source: str, field: str, text: str) -> list[str]:
    """Return the keywords in one annotation. Imported cells and callers' fields hold lists; other sources hold one."""
    if not is_keyword_field(field):
        return []
    if source == "import" or source.startswith("caller"):
        return split_keyword_list(text)
    return list(filter(None, [normalize_keyword(text)]))
