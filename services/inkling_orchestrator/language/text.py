"""A sentence from which phrases are taken one by one, until only the words to search for are left."""

import re
from collections.abc import Callable, Iterator

from inkling_orchestrator.filters.grammar import Condition

GAP = "\0"
"""Stands where a phrase was taken. No request can hold it."""
LONGEST = 400
"""Longer text is a pasted caption and no spoken sentence, and some patterns take quadratic time."""
START = r"(?:^|(?<=[,;.!?\0])|(?<=\band )|(?<=\bbut )|(?<=\bthen ))\s*"
END = r"(?=\s*(?:$|[,;!?\0]|\.(?!\w)|(?:and|but|only|except|please|with|without|from|in|at|on|though|then)\b))"
"""The edges of a clause. "Not 2" is a command, and "not 2 dogs" is none."""

NEGATION = r"(?:(?:anything |everything )?(?:except(?: for)?|other than|apart from)|anything but|excluding|not) "

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
CARDINALS = {word: n for n, word in enumerate(f"{_UNITS} eighteen nineteen twenty".split(), 1)}
ORDINALS = {word: n for n, word in enumerate(f"{_ORDINALS} fifteenth sixteenth".split(), 1)}
PICTURES = r"(?:pictures?|photos?|photographs?|images?|pics?|shots?|snaps?|ones?|results?|hits?|matches)"

_QUOTED = re.compile(r'"[^"]*"')
_JOINTS = (
    r"(?:and|but|or|then|just|only|also|please|taken|shot|that|which|was|were|is|are|it|it's|made|sometime|now"
    r"|maybe|probably|i think|i believe|i guess)"
)
_LOOSE_BEFORE = re.compile(rf"(?:[\s,;.!?]|\b(?:{_JOINTS}|from|in|of|on|at|the)\b)*$", re.IGNORECASE)
_LOOSE_AFTER = re.compile(rf"^(?:[\s,;.!?]|(?:{_JOINTS}|with|of)\b)*", re.IGNORECASE)


def either[T](words: str | dict[str, T]) -> str:
    """A pattern for any one of the words, the longest first."""
    listed = words.split() if isinstance(words, str) else words
    return f"(?:{'|'.join(sorted(listed, key=len, reverse=True))})"


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text

    def take[T](self, pattern: str, read: Callable[[re.Match[str]], T | None]) -> list[T]:
        """Remove each match that `read` makes something of. What stands in quotes is left alone."""
        taken: list[T] = []
        if len(self.text) > LONGEST:
            return taken
        quotes = [found.span() for found in _QUOTED.finditer(self.text)]

        def replace(found: re.Match[str]) -> str:
            if any(start < found.start() < end or start < found.end() < end for start, end in quotes):
                return found[0]
            # `re` takes these four for ASCII letters when it ignores case, which no table of words does.
            if set(found[0]) & set("\u0130\u0131\u017f\u212a") or (meaning := read(found)) is None:
                return found[0]
            taken.append(meaning)
            return GAP

        self.text = re.sub(rf"(?<![\w#/'-])(?:{pattern})(?![\w/'-]|\.\w)", replace, self.text, flags=re.IGNORECASE)
        return taken

    def take_conditions(self, pattern: str, read: Callable[[re.Match[str]], Condition | None]) -> list[str]:
        """As a filter writes them, with a minus where "not" or the like stands before."""

        def signed(found: re.Match[str]) -> str | None:
            return f"{'-' * bool(found['negated'])}{condition}" if (condition := read(found)) else None

        return self.take(rf"(?P<negated>{NEGATION})?(?:{pattern})", signed)

    def drop(self, pattern: str) -> bool:
        return bool(self.take(pattern, lambda _: True))

    def rest(self) -> str:
        """The words that are left, without the small ones that joined them to what was taken."""
        return " ".join(" ".join(self._pieces()).split())

    def _pieces(self) -> Iterator[str]:
        pieces = self.text.split(GAP)
        for number, piece in enumerate(pieces):
            if number < len(pieces) - 1:
                piece = piece[: len(piece) - len(_loose_end(piece))]
            piece = _LOOSE_AFTER.sub("", piece) if number else piece
            if len(pieces) == 1 or not re.fullmatch(
                rf"(?i)(?:(?:the|some|my|all|any) )*{PICTURES}|those|these|anything|everything|something|same",
                piece.strip(),
            ):
                yield piece


def _loose_end(piece: str) -> str:
    tail = piece[-60:]  # the pattern would take quadratic time over a long run of small words
    found = _LOOSE_BEFORE.search(tail if len(tail) == len(piece) else f"_{tail}")
    return found[0] if found else ""
