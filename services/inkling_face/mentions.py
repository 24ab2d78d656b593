"""Which of the named people a typed text mentions."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

_TERM = re.compile(r'(?<!\S)-(?:"[^"]*"?|\S+)')
"""A word or a quoted phrase after a minus."""
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_JOINING = frozenset(("and", "or", "with", "s"))
_COMMON_WORDS = frozenset(
    """amber april art autumn baker bell berry bill bird bishop black brook brown bush castle chase cherry church cliff
    cook crystal daisy dawn field fish forest fox gold grace gray green grey hall hazel heather hill holly hope iris
    ivy jasmine june king lake lily little long mark may moon olive orange park pearl poppy rain ray reed river robin
    rock rose ruby sky snow spring star stone storm summer sun van violet white will winter wolf wood woods young
    """.split()  # noqa: SIM905
)
"""Parts of names that are as likely to be meant as English words, when they are typed in lower case."""


class Mentions(NamedTuple):
    wanted: list[set[str]]
    """For each mention, the people it may mean: "Anna" is every Anna."""
    unwanted: set[str]
    either: bool
    """Whether one of the wanted is enough."""
    share: float
    """How much of the text is names."""
    requires_person: bool
    """Whether only a picture of a mentioned person can match. Not so for "rose garden" or "Anna OR dog"."""


def mentions(text: str, people: Collection[str]) -> Mentions:
    wanted, share = _found(_TERM.sub(" ", text), people)
    unwanted = {person for term in _TERM.findall(text) for some in _found(term, people)[0] for person in some}
    either = "OR" in text.split()
    requires_person = bool(wanted) and (share == 1 or not either) and _is_unambiguous(_TERM.sub(" ", text), wanted)
    return Mentions(wanted, unwanted, either, share, requires_person)


def _is_unambiguous(text: str, mentioned: list[set[str]]) -> bool:
    """Return whether `text` is a whole name, has one of several words, or has a part that is not a common word."""
    typed, names = _words(text), {_words(person) for people in mentioned for person in people}
    if any(name == typed or (len(name) > 1 and set(name) <= set(typed)) for name in names):
        return True
    capitalized = {word for token in text.split() if token[0].isupper() for word in _words(token)}
    return any(word in capitalized or word not in _COMMON_WORDS for name in names for word in name if word in typed)


def _words(text: str) -> tuple[str, ...]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return tuple(_WORD.findall("".join(each for each in letters if not unicodedata.category(each).startswith("M"))))


def _found(text: str, people: Collection[str]) -> tuple[list[set[str]], float]:
    """A whole name counts, the longest first, and so does a first name.

    Any other part of a name counts only in a text of nothing but names, or "brown dog" would find Mr Brown.
    """
    typed, names = _words(text), {person: _words(person) for person in people}
    found, rest, start, named = [], [], 0, 0
    while start < len(typed):
        whole = [person for person, name in names.items() if name and typed[start : start + len(name)] == name]
        length = max((len(names[person]) for person in whole), default=1)
        first = {person for person, name in names.items() if name[:1] == typed[start : start + 1] and len(name[0]) > 1}
        if meant := {person for person in whole if len(names[person]) == length} or first:
            found.append(meant)
            named += length
        elif typed[start] not in _JOINING:
            rest.append(typed[start])
        start += length
    parts = [{person for person, name in names.items() if word in name} for word in rest]
    if all(parts):
        return found + parts, 1.0
    return found, named / (named + len(rest))
