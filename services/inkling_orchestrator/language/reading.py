"""One message, read from its most to its least explicit parts."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from typing import Protocol

from inkling.errors import Invalid
from inkling.language import Understanding
from inkling.search import FILTER, Combine, Example, ImageRef, Stage
from inkling_orchestrator.filters import grammar
from inkling_orchestrator.filters.grammar import Condition
from inkling_orchestrator.language import commands, looks
from inkling_orchestrator.language.commands import Pointer
from inkling_orchestrator.language.text import GAP, PICTURES, Sentence
from inkling_orchestrator.language.times import take_times

COLOUR_BESIDE_OTHERS = 0.6
"""The weight of "but darker", which should sway the other clues and not overrule them. A judgement."""

_OPENING = re.compile(
    r"^(?:(?:ok|okay|hey|hi|hello|um|uh|hmm|oh|well|actually|sorry|thanks|great|no|yes|right|so|now)[,.!] "
    r"|(?:that's (?:it|the one|right)|got it|found it|perfect|nice|good|cool|wait|hang on|nope|yeah|yep|oops)[,.!] "
    r"|none of (?:these|those|them)[,.!] "
    r"|(?:ok|okay|um|uh|hmm|please|let's|now|(?:can|could|would) you) )+",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"[,.]? (?:please|thanks|thank you|for me)[.!?]*$", re.IGNORECASE)
_ASKING = re.compile(
    r"^(?:(?:(?:find|show|get|give|bring up) me|find|search for|look for|(?:i'm |i am )?(?:looking|searching) for"
    r"|i (?:want|need|remember|'d like)(?: to (?:see|find))?|do (?:you|we|i) have|have you got|where(?:'s| is| are)"
    r"|(?:is|are) there|(?:what|how) about|show(?= (?:the|my|all|some|pictures|photos)\b))\s+"
    rf"(?:(?:(?:a|an|the|some|any|all|my|that|those) )*{PICTURES} (?:of|with|showing) )?"
    r"|(?:(?:a|the|some|any|all|my) )*(?:pictures?|photos?|pics?|images?) of "
    rf"|(?:it's |it was )?(?:the|that|those) {PICTURES} (?:with|of|where|showing) "
    rf"|(?:what|which)(?: {PICTURES})? did (?:i|we) (?:take|shoot|photograph)\b)",
    re.IGNORECASE,
)
# The lookahead keeps "new search: year:2019" from being read as the field "search" with the value "year:2019".
_CONDITION = re.compile(rf"(?<![^\s(!-])(?!\w+: -?[^\W\d]\w*:[^\s/]){grammar.CONDITION}")
_AROUND = re.compile(
    rf"(?:(?:(?<!\S)(?:NOT|not)\s+|(?<![^\s(])[-!]|\(\s*)*{GAP}(?:\s*\))*"
    rf"(?:\s+(?:OR|or|AND|\|)(?=\s+(?:NOT )?[-!(]*{GAP}))?\s*)+"
)
_JOINING = {"whitelist": "only among these", "expand": "in the whole library"}
_DOING = {"back": "back one step", "more": "more of the same", "help": "help"}


class Library(Protocol):
    """What the reader needs to know about the collection."""

    def knows(self, condition: Condition) -> bool:
        """Whether its field is one to filter by."""

    def holds(self, condition: Condition) -> bool:
        """Whether any picture meets it."""


def understand(text: str, shown: Sequence[str], today: date, library: Library) -> Understanding:
    typed = " ".join(grammar.straightened(unicodedata.normalize("NFC", text)).replace("\u2019", "'").split())
    if not typed:
        raise Invalid("the text is empty: say what you remember of the picture")
    plain = _CLOSING.sub("", _OPENING.sub("", typed))
    if action := commands.whole_command(plain):
        return Understanding(action=action, said=_DOING[action])

    sentence = Sentence(plain.rstrip(".!?") or plain)
    if (numbers := commands.take_sent(sent := Sentence(sentence.text))) and not sent.rest():
        listed = ", ".join(str(number or len(shown)) for number in numbers)
        return Understanding(action="send", pictures=[_id(shown, n) for n in numbers], said=f"send number {listed}")
    filters = _take_conditions(sentence, library)
    anew = commands.starts_anew(sentence)
    sentence.text = _ASKING.sub("", sentence.text)
    pointers = commands.take_pointers(sentence) if shown or not _is_plain_number(sentence.text) else []
    folders = looks.take_folders(sentence, library.holds)
    undated: list[str] = []

    def useful(condition: Condition, words: str) -> bool:
        if not (holds := library.holds(condition)):
            undated.append(words)
        return holds

    filters = _either([*filters, *take_times(sentence, today, useful)], r"(?:date|year):\d[^\s<>]*(?<![.+])")
    filters += [*_either(folders, "folder:.*"), *looks.take_facts(sentence)]
    combine = commands.take_combine(sentence)
    sentence.text = re.sub(
        rf"(?i){GAP}[ ,]*(?:for|(?:the )?{PICTURES} (?:with|of|that have|showing)) ", GAP, sentence.text
    )
    pointers += commands.take_pointers(sentence) if shown else []
    colours = ", ".join(looks.take_colours(sentence))
    words = _ASKING.sub("", sentence.rest())
    if words != typed:  # "the zoo pictures from 2015"; alone, "wedding photos" may be a folder's name
        words = re.sub(r"(?i)(?<=\w) (?:pictures|photos|photographs|images|pics|shots|snaps)$", "", words)
    if not (words or pointers or colours or filters or anew or combine):
        words = typed

    stages, said = _pointing(pointers, shown)
    if words:
        stages.append(Stage(mode="text", text=words))
        said.append(f"\u201c{words}\u201d" + (f" (no picture is dated \u201c{undated[0]}\u201d)" if undated else ""))
    if colours:
        stages.append(Stage(mode="color", text=colours, weight=COLOUR_BESIDE_OTHERS if stages else 1.0))
        said.append(f"colours: {colours}")
    if filters:
        stages.append(Stage(mode=FILTER, text=" ".join(filters)))
        said.append(f"only {' '.join(filters)}")
    return _together(stages, said, anew, combine)


def _either(conditions: list[str], pattern: str) -> list[str]:
    """No picture is from both 2015 and 2018, so whoever says that means either."""
    alike = [each for each in conditions if re.fullmatch(pattern, each)]
    return [*(each for each in conditions if each not in alike), *([" OR ".join(alike)] if alike else [])]


def _together(stages: list[Stage], said: list[str], anew: bool, combine: Combine | None) -> Understanding:
    if anew:
        return Understanding(action="new", stages=stages, said="; ".join(["a new search", *said]))
    if combine:
        said.append(_JOINING[combine])
        if not stages:
            return Understanding(action="combine", combine=combine, said=said[0])
        stages[0].combine = combine
    return Understanding(action="search", stages=stages, combine=combine, said="; ".join(said))


def _is_plain_number(text: str) -> bool:
    """With nothing on show, "number 10" can only be something to search for."""
    return not re.search(r"(?i)\b(?:like|similar|not|unlike|of)\b", text)


def _take_conditions(sentence: Sentence, library: Library) -> list[str]:
    """Those such as `year:2019`, with the brackets and operators around them. "12:30" names no field, and stays."""
    taken = []

    def mark(found: re.Match[str]) -> str:
        condition = Condition(grammar.unquoted(found["field"].lstrip("-!")), grammar.unquoted(found["value"]))
        in_quotes = found.string.count('"', 0, found.start()) % 2
        in_prose = found.string[found.end("field") + 1] == " " and condition.field.lower() in (
            "in",
            "note",
            "folder",
            "before",
            "after",
        )
        if in_quotes or in_prose or not library.knows(condition):
            return found[0]
        taken.append(found[0].rstrip(",;"))
        return GAP

    def restore(found: re.Match[str]) -> str:
        group = re.sub(GAP, lambda _: taken.pop(0), found[0]).strip()
        for _ in range(found[0].count(")") - found[0].count("(")):  # those opened among the words
            group = group.removesuffix(")").rstrip()
        groups.append(group)
        return f"{GAP} "

    groups: list[str] = []
    sentence.text = _AROUND.sub(restore, _CONDITION.sub(mark, sentence.text))
    if groups:
        grammar.parse(" ".join(groups))
    return groups


def _pointing(pointers: list[Pointer], shown: Sequence[str]) -> tuple[list[Stage], list[str]]:
    """A part is looked for as a region, one liked picture as an example, and anything else as feedback."""
    stages, whole = [], [pointer for pointer in pointers if not pointer.where]
    for pointer in pointers:
        if pointer.where:
            stages.append(Stage(mode="region", image=ImageRef(id=_id(shown, pointer.number)), box=pointer.box))
    examples = [Example(image=ImageRef(id=_id(shown, each.number)), weight=1 if each.liked else -1) for each in whole]
    if len(whole) == 1 and whole[0].liked:
        stages.append(Stage(mode="example", image=examples[0].image))
    elif whole:
        stages.append(Stage(mode="feedback", examples=examples))
    return stages, [f"{each.meaning} number {each.number or len(shown)}" for each in pointers]


def _id(shown: Sequence[str], number: int) -> str:
    if not shown:
        raise Invalid("no pictures are on show yet, so a number means nothing: search for something first")
    if number > len(shown):
        raise Invalid(f"there is no number {number}: the pictures on show go up to {len(shown)}")
    return shown[number - 1]
