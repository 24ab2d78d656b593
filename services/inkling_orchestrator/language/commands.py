"""Commands, and the ways to point at a picture by its number."""

import re
from typing import NamedTuple

from inkling.language import Action
from inkling.search import Box, Combine
from inkling_orchestrator.language.text import CARDINALS, END, ORDINALS, PICTURES, START, Sentence, either

_WHOLE: dict[Action, str] = {
    "back": r"(?:(?:go|step|take me|go one step|one step|a step) )?back(?: (?:a|one) step| one| again| up"
    r"| to the (?:last|previous)(?: \w+)?)?|(?:undo|cancel|scratch|forget|revert)(?: (?:that|it|this|the last \w+))?"
    r"|previous(?: step| results| search)?|never ?mind",
    "more": rf"(?:(?:show|give|send)(?: me)? |see )?(?:some |a few |any )?more(?: {PICTURES}| of (?:those|these|them))?"
    rf"|(?:(?:show|give)(?: me)? )?(?:the )?next(?: page| \w+ {PICTURES}| {PICTURES}| lot| batch| few| nine| ten)?"
    r"|keep going|go on|continue|what else(?: (?:is there|have you got|do you have))?|anything else",
    "help": r"help(?: me)?|start|\?|commands|instructions|what can (?:you do|i (?:say|do|ask|type))|how do(?:es)? "
    r"(?:this|it|you) work|how do i (?:use (?:this|it|you)|search)|i need (?:some )?help|what are the commands",
}
"""Each is a command only as the whole message, so that "back garden" is searched for."""

_ANEW = (
    r"(?:(?:start|begin|do|make|try) )?(?:a )?(?:new|fresh|different|another) search|start (?:again|over|afresh|fresh"
    r"|from scratch)|begin again|(?:forget|clear) (?:all (?:of )?that|everything|the search)"
    r"|something (?:else|different)"
)
_THESE = rf"(?:those|these|them|(?:th(?:os)?e|these) (?:{PICTURES}))"
_NARROW = (
    rf"(?:(?:search|look|keep) )?(?:only|just) (?:(?:in|among|amongst|within|from|of) )?(?:{_THESE})(?: {PICTURES})?"
    rf"|(?:(?:search|look) )?(?:within|among|amongst|out of|from) {_THESE}(?: {PICTURES})?(?: only)?"
    rf"|(?:search |look |{START})(?:in|of) {_THESE}(?: {PICTURES})?(?: only)?|{_THESE} only|keep {_THESE}"
    r"|narrow (?:(?:it|that|those|these) )?down(?: to)?"
)
_LIBRARY = r"(?:the |my )?(?:whole|entire|full) (?:library|collection|archive)"
_WIDEN = (
    rf"(?:(?:search|look|try|check)(?: for (?:it|that))? )?(?:everywhere|(?:in |across |through )?{_LIBRARY})"
    rf"|(?:search|look|in|across)(?: in| through)? (?:everything|all (?:of )?(?:the |my )?(?:{PICTURES}|folders))"
    r"|(?:widen|broaden|expand) (?:it|the search)"
)

_MARK = r"(?:(?:number|no\.?|nr\.?|picture|photo|image|pic|result|hit)s? ?|#)"
_ONE = (
    rf"(?:the )?(?:{either(ORDINALS)}|\d{{1,3}}(?:st|nd|rd|th)|last)(?: {PICTURES})?"
    rf"|{_MARK}*(?:\d{{1,3}}|{either(CARDINALS)})|{_MARK}(?:to|too|for|won)"
)
_SEVERAL = rf"(?P<numbers>(?:{_ONE})(?:(?:,? (?:and|or|nor|&|to) |, ?| |-)(?:{_ONE}))*)"
_MISHEARD = {"to": 2, "too": 2, "for": 4, "won": 1}
_SIMILAR = r"(?:like|similar to|resembling|close to|closer to|same as|along the lines of)"
_MORE_OF = (
    rf"(?:(?:more|something|anything|others?|some|a bit|{PICTURES}|that looks?|looks?|kind of|sort of"
    r"|it's|it|is|was|i) )*"
)
_LIKE = rf"{START}(?:{_MORE_OF}{_SIMILAR}|more of|yes,?) {_SEVERAL}{END}|{START}(?P<marked>{_MARK}\d{{1,3}}){END}"
_CLOSE = r"(?:is|was|are|were|looks?|comes?) (?:(?:very|really|quite|pretty|the) )?"
_PRAISED = rf"{START}{_SEVERAL} {_CLOSE}(?:closer?|closest|good|best|better|right|similar|nearly it|almost it){END}"
_BLAMED = rf"{START}{_SEVERAL} (?:{_CLOSE}(?:wrong|bad|way off|no good|not(?: it| right)?)|isn't|aren't){END}"
_UNLIKE = (
    rf"(?:(?:definitely|but|it's|it is|and) )?(?:not|nothing|no more|less|fewer|no|i don't (?:like|want)|unlike|without"
    rf"|except|exclude|remove|drop|skip|anything but|get rid of)(?: {PICTURES})?(?: {_SIMILAR}| of)? {_SEVERAL}{END}"
)
_ORIGINAL = r"(?:the )?(?:originals?|full[- ](?:size|res|resolution)(?: (?:version|file|one))?|files?)(?: (?:of|for))?"
_SEND = (
    rf"{START}(?:(?:send|download|give|get|fetch|i(?:'d| would)? (?:want|like to have)|(?:can|could|may) i (?:have|get)"
    rf"|i'll (?:take|have))(?: me| over)?(?: {_ORIGINAL})?|{_ORIGINAL}) {_SEVERAL}"
    rf"(?: (?:to me|over|(?:in |at )?{_ORIGINAL}))?{END}"
)

_VERTICAL = {"top": (0, 0.5), "upper": (0, 0.5), "bottom": (0.5, 1), "lower": (0.5, 1)}
_HORIZONTAL = {"left": (0, 0.5), "right": (0.5, 1)}
_MIDDLE = "middle centre center"
_SIDE = either(f"{' '.join([*_VERTICAL, *_HORIZONTAL])} {_MIDDLE}")
_WHERE = rf"(?P<where>{_SIDE}(?:[- ]{_SIDE})?)(?:[- ]hand)?(?: (?:corner|half|side|part|bit|quarter|area))?"
_PART = (
    rf"(?:{_MORE_OF}{_SIMILAR} |just |only |(?:the )?(?:thing|bit|part) (?:in|at|on) |what's (?:in|at|on) )?"
    rf"(?:the )?{_WHERE} (?:of|in|from|on) {_SEVERAL}{END}"
)
_PART_LAST = rf"{START}(?:{_MORE_OF}{_SIMILAR} )?{_SEVERAL}(?:'s|,)? (?:the )?{_WHERE}{END}"


class Pointer(NamedTuple):
    number: int
    """From 1; 0 for the last."""
    liked: bool = True
    where: str | None = None

    @property
    def meaning(self) -> str:
        return f"the {self.where} of" if self.where else "like" if self.liked else "not"

    @property
    def box(self) -> Box | None:
        if not self.where:
            return None
        words = self.where.split()
        unsaid = (0.25, 0.75) if set(words) & set(_MIDDLE.split()) else (0, 1)
        (x0, x1), (y0, y1) = (
            next((sides[word] for word in words if word in sides), unsaid) for sides in (_HORIZONTAL, _VERTICAL)
        )
        return x0, y0, x1, y1


def whole_command(text: str) -> Action | None:
    bare = text.lower().strip(" .,!?/") or text
    return next((action for action, pattern in _WHOLE.items() if re.fullmatch(pattern, bare)), None)


def starts_anew(sentence: Sentence) -> bool:
    return sentence.drop(rf"^/?(?:(?:{_ANEW})(?::| for)?|(?:new|reset|restart|clear)(?=[.!]?$))")


def take_combine(sentence: Sentence) -> Combine | None:
    return "whitelist" if sentence.drop(_NARROW) else "expand" if sentence.drop(_WIDEN) else None


def take_sent(sentence: Sentence) -> list[int]:
    return [number for some in sentence.take(_SEND, lambda found: _numbers(found["numbers"])) for number in some]


def take_pointers(sentence: Sentence) -> list[Pointer]:
    def part(found: re.Match[str]) -> list[Pointer]:
        return [Pointer(n, where=found["where"].lower().replace("-", " ")) for n in _numbers(found["numbers"])]

    found = sentence.take(_PART, part) + sentence.take(_PART_LAST, part)
    unliked = sentence.take(f"{START}{_UNLIKE}", lambda each: [Pointer(n, False) for n in _numbers(each["numbers"])])
    found += sentence.take(_LIKE, lambda each: [Pointer(n) for n in _numbers(each["numbers"] or each["marked"])])
    found += sentence.take(_PRAISED, lambda each: [Pointer(n) for n in _numbers(each["numbers"])])
    unliked += sentence.take(_BLAMED, lambda each: [Pointer(n, False) for n in _numbers(each["numbers"])])
    if found or unliked:  # beside another pointer, it needs no comma before it
        unliked += sentence.take(_UNLIKE, lambda each: [Pointer(n, False) for n in _numbers(each["numbers"])])
    return [pointer for some in (*found, *unliked) for pointer in some]


def _numbers(text: str) -> list[int]:
    numbers: list[int] = []
    end = 0
    for found in re.finditer(rf"(?<![a-z])(?:{_ONE})(?![a-z])", text.lower()):
        words = re.findall(r"\d+|[a-z]+", found[0])
        named = ORDINALS | {"last": 0} | (CARDINALS | _MISHEARD if not set(words) & {*ORDINALS, "last"} else {})
        number = next(int(word) if word.isdigit() else named[word] for word in words if word.isdigit() or word in named)
        spanned = numbers and text[end : found.start()].strip() in ("-", "to")
        numbers += range(numbers[-1] + 1, number + 1) if spanned else [number]
        end = found.end()
    return list(dict.fromkeys(numbers))
