"""Marks that a word shares with its likely misreadings, so that an index finds them without comparing words.

Characters that look alike are folded into one shape. Two shapes are about one edit apart if taking at most one
character out of each makes them equal (Bocek et al., 2007).
"""

from itertools import pairwise

from inkling_text import words
from inkling_text.wordnet import nouns

SHORTEST_SHAPE = 4
"""Shorter words have too many look-alikes: "105" and "los"."""
SHORTEST_EDITED = 5
LONGEST_EDITED = 24
_ALIKE = str.maketrans("01i582", "ollsbz")
_ALIKE_PAIRS = {"rn": "m", "vv": "w"}


def marks_of_line(line: str) -> list[str]:
    """Also of each two neighbouring words, for a space read where there is none."""
    split = list(filter(None, map(_squeezed, line.split())))
    marks = [mark for word in (*split, *map("".join, pairwise(split))) for mark in same_shape(word)]
    for word in split:
        marks += _edits(word, known=bool(nouns().numbers(word)))
    return list(dict.fromkeys(marks))


def same_shape(typed: str) -> list[str]:
    """One mark, or none for a short word. Spaces make no difference."""
    word = _squeezed(typed)
    return [f"e{_shape(word)}"] if len(word) >= SHORTEST_SHAPE else []


def one_edit(typed: str) -> list[str]:
    """One real word is not taken for another: a "horse" is no misread "house"."""
    word = _squeezed(typed)
    return _edits(word, known=False) + ([] if nouns().numbers(word) else _edits(word, known=True))


def _squeezed(text: str) -> str:
    return "".join(words.split(text))


def _shape(word: str) -> str:
    for pair, letter in _ALIKE_PAIRS.items():
        word = word.replace(pair, letter)
    return word.translate(_ALIKE)


def _edits(word: str, *, known: bool) -> list[str]:
    """None for a number, since the next one is another."""
    if not SHORTEST_EDITED <= len(word) <= LONGEST_EDITED or sum(map(str.isdigit, word)) > 2:
        return []
    shape = _shape(word)
    shorter = (shape[:place] + shape[place + 1 :] for place in range(len(shape)))
    return [f"{'k' if known else 'u'}{each}" for each in dict.fromkeys([shape, *shorter])]
