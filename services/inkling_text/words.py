"""Cutting text into words, alike for what is indexed and what is typed."""

import re
import unicodedata

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, kana, Han and Hangul: scripts in which spaces do not set off every word."""
_MARKS = "\u0900-\u0963\u0966-\u0dff"
"""Indic scripts, whose vowel signs are not letters to `re`."""
_WORD = re.compile(rf"(([{_UNSPACED}]+)|\d+|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+)")
_ASCII_WORD = re.compile("[0-9]+|[a-z]+")
"""The same, three times as fast, for most of what is indexed."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001
"""Letters that Unicode does not take apart."""
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")

FILLERS = frozenset(
    "a an and are as at by for from in is it of on or s the to with image images photo photos picture pictures".split()  # noqa: SIM905
)
"""They say nothing of a picture, but are rare in file names, which would make them look telling."""


def _runs(text: str) -> list[tuple[str, str]]:
    """Each word, and the same again if it is in an unspaced script."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKED)
    return _WORD.findall(unicodedata.normalize("NFC", plain))


def split(text: str) -> list[str]:
    """Folded words in order. A run of an unspaced script stays whole."""
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else [run for run, _ in _runs(text)]


def folded(text: str) -> str:
    """Its words, with single spaces: the spelling of the table of nouns."""
    return " ".join(split(text))


def tokens(text: str) -> list[str]:
    """As `split`, with each character of an unspaced script by itself, so that any part of a run is a phrase."""
    return split(text) if text.isascii() else [token for run, unspaced in _runs(text) for token in unspaced or [run]]


def pieces(text: str) -> list[str]:
    """As `split`, with an unspaced script cut into overlapping pairs, which stand in for its words."""
    if text.isascii():
        return split(text)
    return [
        piece
        for run, unspaced in _runs(text)
        for piece in [unspaced[start : start + 2] for start in range(len(unspaced) - 1)] or [run]
    ]


def parted(text: str) -> str:
    """With the words of "RedKite" set apart."""
    return text if text.islower() else _CAMEL.sub(" ", text)
