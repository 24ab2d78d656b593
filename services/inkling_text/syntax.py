"""What people type: words, "phrases", OR and -minus. Whatever does not parse as those is words, so nothing fails."""

import re
from dataclasses import dataclass
from itertools import islice, product
from math import prod
from typing import NamedTuple

from inkling_runtime.modes import NoOptions, Query
from inkling_text import words

MOST_READINGS = 12
"""Each costs a pass of the encoder."""

_ITEM = re.compile(
    r'([-\u2212](?=[\w"\u201c\u201e\u00ab]))?(?:["\u201c\u201e\u00ab]([^"\u201c\u201d\u00bb]*)["\u201c\u201d\u00bb]?|(\S+))'
)
"""A minus, then a phrase or a word. Phones type curly quotes, and a quote left open runs to the end."""
_CODE = re.compile(r"\d|\w\.[a-z]{3,4}$", re.IGNORECASE)
_FOLDERS = re.compile(r"[^\W\d]{3}[/\\]|[/\\][^\W\d]{3}")


class Term(NamedTuple):
    text: str
    quoted: bool = False

    @property
    def is_code(self) -> bool:
        """Like "1987.12.3" or "kite.jpg", whose parts mean nothing apart."""
        return bool(_CODE.search(self.text)) and not _FOLDERS.search(self.text)


Choice = tuple[Term, ...]
"""Terms with OR between them, or one by itself."""


@dataclass(frozen=True)
class Parsed:
    text: str
    choices: tuple[Choice, ...]
    unwanted: tuple[str, ...]

    @property
    def readings(self) -> list[tuple[Term, ...]]:
        """The query with each OR decided: "red car OR bus" is "red car" and "red bus"."""
        if not self.choices:
            return []
        if prod(map(len, self.choices)) <= MOST_READINGS:
            return list(product(*self.choices))
        turns = islice(range(max(map(len, self.choices))), MOST_READINGS)
        return [tuple(choice[turn % len(choice)] for choice in self.choices) for turn in turns]

    @property
    def wanted(self) -> list[str]:
        """Each reading as plain text."""
        return list(dict.fromkeys(" ".join(term.text for term in reading) for reading in self.readings))

    @property
    def clauses(self) -> list[Choice]:
        """What a picture's words should hold, each a choice of words or phrases. Fillers count only by themselves."""
        clauses: list[Choice] = []
        for choice in self.choices:
            if len(choice) > 1 or choice[0].quoted or choice[0].is_code:
                clauses.append(tuple(term for term in choice if words.split(term.text)))
            else:
                clauses += [(Term(piece),) for piece in words.pieces(choice[0].text)]
        clauses = [clause for clause in dict.fromkeys(clauses) if clause]
        return [
            each for each in clauses if len(each) > 1 or each[0].quoted or each[0].text not in words.FILLERS
        ] or clauses


def parse(text: str) -> Parsed:
    items = [(bool(minus), Term(word or phrase.strip(), not word)) for minus, phrase, word in _ITEM.findall(text)]
    items = [(minus, term) for minus, term in items if term.text]
    choices: list[Choice] = []
    joining = False
    for place, (minus, term) in enumerate(items):
        if minus:
            continue
        between = choices and place + 1 < len(items) and not items[place + 1][0]
        if term == Term("OR") and between:
            joining = True
        else:
            choices.append((*(choices.pop() if joining else ()), term))
            joining = False
    unwanted = tuple(dict.fromkeys(term.text for minus, term in items if minus))
    return Parsed(text, tuple(choices) if items else ((Term(text),),), unwanted)


def prepare(query: Query, _options: NoOptions) -> Parsed:
    return parse(query.text or "")
