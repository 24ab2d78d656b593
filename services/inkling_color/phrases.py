"""Read colours and their shares from text, such as "mostly teal, some orange" or "#0a7 60%, dark red"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from inkling_color.shades import BASIC, NAMES, OVERALL, Shade, by_word, named
from inkling_runtime.modes import Unusable

MOST_COLORS = 16
LEAST_SHARE = 0.1
"""What a colour with no share of its own gets, when the others have taken everything."""
LONGEST_NAME = 4
"""In words: "light golden rod yellow"."""


AMOUNTS: dict[str, float] = by_word(
    {
        "all only entirely": 1.0,
        "mostly mainly largely predominantly": 0.7,
        "half lots lot much plenty": 0.5,
        "third": 0.33,
        "quarter": 0.25,
        "some partly": 0.2,
        "little bit touch hint splash dash spot accent accents": 0.07,
        "no not without": 0.0,
    }
)
TONES: dict[str, Callable[[Shade], Shade]] = by_word(
    {
        "light": Shade.lighter,
        "pale pastel baby": Shade.paler,
        "dark deep burnt": Shade.darker,
        "bright vivid saturated neon hot electric": Shade.brighter,
        "dull muted dusty faded soft": Shade.duller,
    }
)
SEPARATORS = {",", ";", "/", "&", "+", "and", "with", "but", "on", "plus"}
FILLERS = {"a", "an", "the", "of", "in", "about", "very", "color", "colors", "colour", "colours", ":", ".", "=", "!"}

_OVERALL = by_word(OVERALL)
_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+) ?%|#?\w+(?:-[^\W\d]+)*|\S")
_PERCENTAGE = re.compile(r"([\d.]+) ?%")
_HEX = re.compile(r"#[0-9a-f]{3}|#?[0-9a-f]{6}")
_TINGES = {name.removesuffix("e") + end: name for name in BASIC for end in ("ish", "eish", "y")} | {"reddish": "red"}


class Wish(NamedTuple):
    shade: Shade
    share: float
    """Of the whole picture."""


@dataclass
class _Mention:
    shade: Shade
    share: float | None
    exact: bool
    """Whether the share is a percentage."""


def parse(text: str) -> list[Wish]:
    """Colours with no share divide what the others leave. Raises `Unusable` for anything that is not understood."""
    tokens = _TOKEN.findall(text.lower().replace("gray", "grey"))
    if tokens in (["black", "and", "white"], ["black", "&", "white"], ["black-and-white"]):
        tokens = ["monochrome"]
    clauses: list[list[str]] = [[]]
    for token in tokens:
        if token in SEPARATORS:
            clauses.append([])
        elif token not in FILLERS:
            clauses[-1].append(token)
    mentions = [mention for clause in clauses for mention in _mentions(clause)]
    if not mentions:
        raise Unusable('the text names no colour: try something like "mostly teal, some orange" or "#0a7 60%"')
    if len(mentions) > MOST_COLORS:
        raise Unusable(f"the text names {len(mentions)} colours, and the most is {MOST_COLORS}")
    return _shared_out(mentions)


def _mentions(words: list[str]) -> list[_Mention]:
    # "60% teal 40% orange" puts each share first, and "teal 60% orange 40%" last.
    shares_follow = bool(words) and bool(_PERCENTAGE.fullmatch(words[-1]))
    mentions: list[_Mention] = []
    share, exact, start = None, False, 0
    while start < len(words):
        word, length = words[start], 1
        if percentage := _PERCENTAGE.fullmatch(word):
            share, exact = float(percentage[1]) / 100, True
            if shares_follow and mentions and not mentions[-1].exact:
                mentions[-1] = _Mention(mentions[-1].shade, share, exact)
                share, exact = None, False
        elif word in AMOUNTS:
            share = AMOUNTS[word] if share is None else min(share, AMOUNTS[word])  # "not much", "a little bit"
        else:
            shade, length = _shade(words[start : start + 2 * LONGEST_NAME])
            mentions.append(_Mention(shade, share, exact))
            share, exact = None, False
        start += length
    if share is not None:
        if not mentions or mentions[-1].share is not None:
            raise Unusable(f"{words[-1]!r} needs a colour to go with it")
        mentions[-1] = _Mention(mentions[-1].shade, share, exact)
    return mentions


def _shade(words: list[str]) -> tuple[Shade, int]:
    """The shade that the words begin with, and how many of them it takes."""
    first, *rest = words
    if _HEX.fullmatch(first):
        return named("#" + first.lstrip("#")), 1
    if "-" in first[1:]:
        parts = first.split("-")[: 2 * LONGEST_NAME]
        shade, length = _shade(parts)
        return (shade if length == len(parts) else _shade(parts[length:])[0].tinged(shade)), 1
    if rest and (first in TONES or first in _TINGES):
        shade, length = _shade(rest)
        return (TONES[first](shade) if first in TONES else shade.tinged(named(_TINGES[first]))), length + 1
    if first in NAMES and first not in BASIC and rest and rest[0] in BASIC and named(first).kind_of(BASIC[rest[0]]):
        return named(first), 2  # "navy blue"
    for length in range(min(len(words), LONGEST_NAME), 0, -1):
        if (name := "".join(words[:length])) in NAMES and (length == 1 or first not in BASIC):
            return named(name), length
    if first in _TINGES:
        return named(_TINGES[first]), 1
    if first in _OVERALL:
        return _OVERALL[first], 1
    raise Unusable(_complaint(first))


def _complaint(word: str) -> str:
    if word in TONES:
        return f"{word!r} needs a colour after it, as in '{word} blue'"
    if word.startswith("#"):
        return f"{word!r} is not a hex colour, which has three or six digits, as in '#0a7' or '#00aa77'"
    if word.isdigit():
        return f"{word!r} is not a colour; write a share as '{word}%'"
    near = get_close_matches(word, [*NAMES, *TONES, *AMOUNTS], n=1)
    hint = f"did you mean {near[0]!r}?" if near else "use names such as 'teal' or 'dark red', or hex values"
    return f"{word!r} is not a colour word; {hint}"


def _shared_out(mentions: list[_Mention]) -> list[Wish]:
    stated = sum(mention.share or 0 for mention in mentions if mention.exact)
    if stated > 1.025:  # which allows for rounding
        raise Unusable(f"the shares add up to {stated:.0%}, which is more than the whole picture")
    left = 1 - sum(mention.share or 0 for mention in mentions)
    each = max(left / max(sum(mention.share is None for mention in mentions), 1), LEAST_SHARE)
    shares = [each if mention.share is None else mention.share for mention in mentions]
    # A colour named twice is one colour, or each mention would claim half of the same pixels.
    totals = dict.fromkeys((mention.shade for mention in mentions), 0.0)
    for mention, share in zip(mentions, shares, strict=True):
        totals[mention.shade] += share / max(sum(shares), 1)
    return [Wish(shade, share) for shade, share in totals.items()]
