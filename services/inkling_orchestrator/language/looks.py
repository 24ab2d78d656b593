"""What a sentence says of the whole picture: its colours, its folder, its shape and its rating."""

import re
from collections.abc import Callable

from inkling_orchestrator.filters.grammar import Condition, unquoted
from inkling_orchestrator.language.text import CARDINALS, END, GAP, PICTURES, START, Sentence, either

_COLOURS = either(
    "black white grey gray red orange yellow green blue purple pink brown teal turquoise cyan navy indigo violet "
    "magenta maroon crimson gold golden beige cream silver sepia monochrome greyscale grayscale"
)
_THINGS = ("orange", "gold", "cream", "silver", "navy", "violet")
"""Alone, these more often name a thing."""
_TONES = {
    "dark": "darker dark dimmer gloomier",
    "light": "lighter brighter bright paler pale",
    "warm": "warmer warm",
    "cool": "cooler colder",
    "colourful": "colourful colorful vivid saturated",
    "muted": "muted duller faded",
    "red": "redder reddish",
    "blue": "bluer bluish blueish",
    "green": "greener greenish",
    "yellow": "yellower yellowish",
    "pink": "pinker pinkish",
    "grey": "greyer grayer greyish",
    "brown": "browner brownish",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_AMOUNT = r"(?:mostly|mainly|largely|predominantly|all|some|more|less|no|(?:lots|plenty|a (?:lot|bit|touch|hint)) of)"
_SHADE = rf"(?:(?:light|dark|pale|deep|bright) )?{_COLOURS}|#[0-9a-f]{{6}}"
_ONE = rf"(?:{_AMOUNT} )?(?:{_SHADE})"
_LIST = rf"(?P<colours>{_ONE}(?:(?:,| and|, and| &| with) {_ONE})*)"
_NOUN = rf"(?:tones?|colou?rs?|hues?|shades|overall|all over|{PICTURES})"
_IT = r"(?:it|the (?:whole )?(?:picture|photo|image|thing))(?:'s| is| was| looks| has| had)"
_IS = rf"(?:(?:{_IT}|make it|with|just|only|the|a) )*"
_DEGREE = (
    r"(?:(?:a (?:little )?bit|a little|a lot|much|slightly|even|very|quite|really|more|mostly|somewhat|way|rather"
    r"|sort of|kind of) )*"
)
_COLOURLESS = r"(?P<colours>black[- ](?:and|&)[- ]white|b&w|monochrome|sepia)"
_COLOURED = (
    rf"{START}{_IS}(?:very |really |rather |sort of |kind of |in )?{_LIST}(?: {_NOUN})?{END}",
    rf"(?:with |in )?(?=mostly|mainly|predominantly){_LIST}(?: {_NOUN})?{END}",
    rf"(?:with |in )(?=lots of|a lot of|more ){_LIST}{END}",
    rf"(?:in |with ){_LIST} (?:tones?|colou?rs|hues)|in (?:shades|tones) of {_LIST.replace('colours', 'shades')}",
    rf"in {_COLOURLESS}{END}",
    rf"(?:an? )?{_COLOURLESS} {PICTURES}(?: of)?",
)
_TONED = (
    rf"{START}{_IS}{_DEGREE}(?P<less>(?:less|not (?:so|as)) )?(?P<tone>{either(_TONE_OF)})(?: {_NOUN})?{END}",
    rf"(?:in|with) (?P<less>)(?P<tone>{either(_TONE_OF)}) (?:tones?|colou?rs)",
)
_IN = r"(?:(?:look|search|only|just) )*(?:in|from|under|inside|within)"
_FOLDER = r"(?:folder|album|directory)"
_NAME = rf'(?P<name>"[^"]+"|(?:(?!(?:in|from) )[^\s,;"{GAP}]+ ){{0,3}}?[^\s,;"{GAP}]+?)'
_FOLDERS = (
    rf"(?:{_IN} |{START})(?:the |my |our |a )?{_FOLDER}(?: called| named|:)? (?!of |with |on ){_NAME}{END}",
    rf"{_IN} (?:the |my |our )?(?!a |an |the ){_NAME} {_FOLDER}",
)
_STARS = rf"(?P<stars>[1-5]|{either({word: n for word, n in CARDINALS.items() if n <= 5})})"
_RATED = (
    rf"(?:rated (?P<least>at least )?|(?=\w+[- ]star {PICTURES})){_STARS}(?:[- ]stars?)?"
    r"(?P<up> (?:or|and) (?:more|up|above|better))?"
)
_SHAPE = r"(?:in )?(portrait|landscape|square)[- ](?:format|orientation|mode)"


def take_colours(sentence: Sentence) -> list[str]:
    """Phrases for the colour mode. "A red kite" has none: that colour belongs to the thing."""

    def coloured(found: re.Match[str]) -> str | None:
        said = (found["colours"] or found["shades"]).lower()
        if found[0].strip().lower().removeprefix("a ").removeprefix("the ") in _THINGS and GAP not in found.string:
            return None
        if re.match(rf"(?i),? (?:and|with) (?:{_SHADE}) \w", found.string[found.end() :]):  # "red and white stripes"
            return None
        if re.search(rf"(?i){_COLOURS},?(?: and)? ?$", found.string[: found.start()]):  # "a cat, all black and white"
            return None
        said = re.sub(r"black[- ](?:and|&)[- ]white|b&w", "monochrome", said)
        return re.sub(r"\bless\b", "no", re.sub(r"\bmore\b", "lots of", said))

    def toned(found: re.Match[str]) -> str:
        return f"{'no' if found['less'] else 'mostly'} {_TONE_OF[found['tone'].lower()]}"

    phrases = [phrase for pattern in _TONED for phrase in sentence.take(pattern, toned)]
    return phrases + [phrase for pattern in _COLOURED for phrase in sentence.take(pattern, coloured)]


def take_folders(sentence: Sentence, exists: Callable[[Condition], bool]) -> list[str]:
    def folder(found: re.Match[str]) -> Condition | None:
        condition = Condition("folder", unquoted(found["name"]))
        return condition if re.search(rf"(?i)\b{_IN} ", found[0]) or exists(condition) else None  # "album cover"

    return [condition for pattern in _FOLDERS for condition in sentence.take_conditions(pattern, folder)]


def take_facts(sentence: Sentence) -> list[str]:
    def rated(found: re.Match[str]) -> Condition:
        stars = CARDINALS.get(found["stars"].lower(), found["stars"])
        return Condition("rating", f"{stars}{'+' if found['least'] or found['up'] else ''}")

    return sentence.take_conditions(_RATED, rated) + sentence.take_conditions(
        _SHAPE, lambda found: Condition("orientation", found[1].lower())
    )
