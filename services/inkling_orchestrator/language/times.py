"""Times as people say them: "summer 2019", "last March", "before 2010", "two years ago"."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from inkling.months import MONTHS
from inkling_orchestrator.filters.grammar import Condition
from inkling_orchestrator.filters.ranges import month_span
from inkling_orchestrator.language.text import CARDINALS, END, ORDINALS, PICTURES, START, Sentence, either

Span = tuple[date, date]

_SEASONS = {"spring": (3, 5), "summer": (6, 8), "autumn": (9, 11), "fall": (9, 11), "winter": (12, 14)}
"""Northern, and by whole months."""
_FEASTS = {
    "christmas eve": ((12, 24), (12, 24)),
    "christmas day": ((12, 25), (12, 25)),
    "christmas": ((12, 24), (12, 26)),
    "xmas": ((12, 24), (12, 26)),
    "halloween": ((10, 31), (10, 31)),
    "new year's eve": ((12, 31), (12, 31)),
    "new year's day": ((1, 1), (1, 1)),
}
_MONTHS = {name[:size]: (number, number) for number, name in enumerate(MONTHS, 1) for size in (3, 9)} | {"sept": (9, 9)}
_DECADES = {
    f"{stem}ties": 10 * n for n, stem in enumerate(("twen", "thir", "for", "fif", "six", "seven", "eigh", "nine"), 2)
}
_COUNTS = CARDINALS | {"a": 1, "a couple of": 2, "a few": 3, "few": 3, "couple of": 2}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_YEAR = rf"(?:1[0-9]\d\d|20\d\d|'\d\d|twenty[- ](?:twenty[- ])?{either(CARDINALS)}|(?:this|last) year)"
_MONTH = either(_MONTHS)
_PART = either(_SEASONS | _MONTHS | _FEASTS)
_DAY = rf"(?:[0-3]?\d(?:st|nd|rd|th)?|{either(ORDINALS)})"
_COUNT = rf"(?:\d\d?|{either(_COUNTS)})"
_UNIT = either(_DAYS)
_TIME = (
    rf"(?:the )?(?:\d{{4}}-\d\d(?:-\d\d)?|(?:{_DAY}(?: of)? {_MONTH}|{_MONTH} (?:the )?{_DAY}),?(?: of)? {_YEAR}"
    rf"|(?:(?:early|mid|late)[- ])?(?:{_PART},?(?: of| in)? {_YEAR}|(?:1\d|20|')?\d0'?s|{either(_DECADES)}|{_YEAR})"
    rf"|(?:this past|last|this) (?:{_PART}|weekend|week|month|night|morning)(?! of\b)"
    rf"|(?:past|last(?! day)) (?:{_COUNT} )?{_UNIT}s?(?! (?:of|at)\b)"
    rf"|{_COUNT} (?:{_UNIT}|{either(_SEASONS)})s? ago|yesterday|today)(?:'s)?"
)
_LEAD = r"(?:(?:taken|shot|made|dated|sometime|some time|back|from|in|on|during|at|of|over|around|about) )"
_RANGE = (
    rf"{_LEAD}*(?:between (?P<one>{_TIME}|{_PART}) and |(?P<from>{_TIME}|{_PART})(?: (?:to|until|till|through|or) "
    rf"| ?[-\u2013] ?))(?P<to>{_TIME})"
)
_OPEN = (
    rf"{_LEAD}*(?P<side>before|after|since|until|up to|older than|newer than|earlier than|later than) (?P<time>{_TIME})"
)
_SINGLE = rf"(?P<lead>{_LEAD}*)(?P<time>{_TIME})(?P<on> (?:onwards?|or later|or earlier))?"
_ANY_YEAR = rf"(?:taken |shot )?(?:in|from|during) (?P<month>{'|'.join(MONTHS)}){END}"


def take_times(sentence: Sentence, today: date, useful: Callable[[Condition, str], bool]) -> list[str]:
    """`useful` may refuse a condition, and the words for it then stay in the sentence."""

    def offer(found: re.Match[str], read: Callable[[], Span]) -> Condition | None:
        try:
            first, last = read()
        except ValueError, OverflowError:  # the 31st of June
            return None
        condition = Condition("date", _written(first, last))
        return condition if first <= min(last, today) and useful(condition, found[0].strip()) else None

    def between(found: re.Match[str]) -> Span:
        start, end = (found["one"] or found["from"]).lower(), _span(found["to"], today)
        if re.fullmatch(_PART, start):  # "June to August 2019"
            return _latest(start, end[0])[0], end[1]
        return _span(start, today)[0], end[1]

    def open_ended(found: re.Match[str]) -> Span:
        (first, last), side, day = _span(found["time"], today), found["side"].lower(), timedelta(1)
        if side in ("before", "older than", "earlier than", "until", "up to"):
            return date.min, last if side in ("until", "up to") else first - day
        return first if side == "since" else last + day, date.max

    def single(found: re.Match[str]) -> Condition | None:
        time, lead, on = found["time"].lower(), found["lead"].lower(), (found["on"] or "").lower()
        if re.fullmatch(r"(?:the )?'?\d+'?s?", time) and not (
            lead.strip() not in ("", "of", "at", "on", "over") or _stands_alone(found)
        ):
            return None  # "Peugeot 2008", "a group of 2000 people"

        def read() -> Span:
            first, last = _span(time, today)
            if "around" in lead and (last - first).days >= 364:
                first, last = date(first.year - 1, 1, 1), date(last.year + 1, 12, 31)
            return date.min if "earlier" in on else first, date.max if on and "earlier" not in on else last

        return offer(found, read)

    def month(found: re.Match[str]) -> Condition | None:
        condition = Condition("month", found["month"].lower())
        return condition if useful(condition, found[0]) else None

    return [
        *sentence.take_conditions(_RANGE, lambda found: offer(found, lambda: between(found))),
        *sentence.take_conditions(_OPEN, lambda found: offer(found, lambda: open_ended(found))),
        *sentence.take_conditions(_SINGLE, single),
        *sentence.take_conditions(_ANY_YEAR, month),
    ]


def _stands_alone(found: re.Match[str]) -> bool:
    """A bare year is a date at either end of the sentence, unless it follows a name or code in capitals."""
    before, after = found.string[: found.start("lead")], found.string[found.end() :]
    if re.search(r"(?:\b[A-Z]{2,}|(?i:\b(?:img|dsc|no|nr|number|room|inv|id))\.?) $", before):
        return False
    leads = re.search(rf"(?i){START}$", before) and re.match(r"19|20(?!00)", found["time"])  # not "1000 piece jigsaw"
    return bool(leads or re.match(rf"(?i){END}| {PICTURES}", after))


def _written(first: date, last: date) -> str:
    """As briefly as a filter allows."""
    whole_months = first.day == 1 and last == month_span(last.year, last.month, last.month)[1]
    length = 4 if whole_months and (first.month, last.month) == (1, 12) else 7 if whole_months else 10
    start, end = ("" if day in (date.min, date.max) else day.isoformat()[:length] for day in (first, last))
    return start if start == end else f"{start}..{end}"


def _span(text: str, today: date) -> Span:
    text = text.lower().removeprefix("the ").replace("this past", "last")
    text = text if re.search(r"\d0's$", text) else text.removesuffix("'s")
    if found := re.fullmatch(r"(early|mid|late)[- ](.+)", text):
        return _third(_span(found[2], today), ("early", "mid", "late").index(found[1]))
    if found := re.fullmatch(r"(\d{4})-(\d\d)(?:-(\d\d))?", text):
        first, last = month_span(int(found[1]), int(found[2]), int(found[2]))
        return (first.replace(day=int(found[3])),) * 2 if found[3] else (first, last)
    if found := re.fullmatch(rf"(?:({_DAY})(?: of)? )?({_PART})(?: (?:the )?({_DAY}))?,?(?: of| in)? ({_YEAR})", text):
        first, last = _in_year(found[2], _year(found[4], today))
        if day := found[1] or found[3]:
            return (first.replace(day=ORDINALS.get(day) or int(day.rstrip("stndrh"))),) * 2
        # The winter of 2019 may be the one that began in it or the one that ended in it.
        return (first.replace(year=first.year - 1) if found[2] == "winter" else first), last
    if re.fullmatch(_YEAR, text):
        return month_span(_year(text, today), 1, 12)
    if found := re.fullmatch(rf"'?(\d+)'?s|{either(_DECADES)}", text):
        return month_span(_century(_DECADES.get(text) or int(found[1]), today), 1, 120)
    return _relative(text, today)


def _relative(text: str, today: date) -> Span:
    monday = today - timedelta(today.weekday())
    back = {"today": 0, "this morning": 0, "yesterday": 1, "last night": 1}
    if text in back:
        return today - timedelta(back[text]), today - timedelta(text == "yesterday")
    if text.endswith("weekend"):
        saturday = monday + timedelta(5 if text.startswith("this") and today.weekday() >= 5 else -2)
        return saturday, saturday + timedelta(1)
    if found := re.fullmatch(rf"(this|last) ({_PART})", text):
        latest = _latest(found[2], today)
        return _latest(found[2], latest[0] - timedelta(1)) if found[1] == "last" and latest[1] >= today else latest
    if found := re.fullmatch(rf"(?:past|last(?! \w+$)) (?:({_COUNT}) )?({_UNIT})s?", text):
        return today - timedelta(_count(found[1] or "a") * _DAYS[found[2]]), today
    found = re.fullmatch(rf"({_COUNT}|this|last) (\w+?)s?(?: ago)?", text)
    if not found or found[2] not in _DAYS | _SEASONS:
        raise ValueError(text)
    count, unit = (
        {"this": 0, "last": 1}.get(found[1], None if found[1] in ("this", "last") else _count(found[1])),
        found[2],
    )
    assert count is not None
    if unit in _SEASONS:
        return _in_year(unit, _relative(f"last {unit}", today)[0].year - count + 1)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return month_span(year, month + 1, month + 1)
    if unit == "week":
        return monday - timedelta(7 * count), monday - timedelta(7 * count - 6)
    return month_span(today.year - count, 1, 12) if unit == "year" else (today - timedelta(count),) * 2


def _count(text: str) -> int:
    return int(text) if text.isdigit() else _COUNTS.get(text, 0)


def _year(text: str, today: date) -> int:
    if text.endswith("year"):
        return today.year - text.startswith("last")
    if text.startswith("twenty"):
        return 2000 + sum(CARDINALS[word] for word in re.split("[- ]", text)[1:])
    return _century(int(text.lstrip("'")), today)


def _century(year: int, today: date) -> int:
    return year if year >= 100 else today.year - (today.year - year) % 100


def _in_year(part: str, year: int) -> Span:
    if part in _FEASTS:
        first, last = _FEASTS[part]
        return date(year, *first), date(year, *last)
    return month_span(year, *(_SEASONS | _MONTHS)[part])


def _latest(part: str, day: date) -> Span:
    """The last time that it began on or before the day."""
    span = _in_year(part, day.year)
    return span if span[0] <= day else _in_year(part, day.year - 1)


def _third(span: Span, which: int) -> Span:
    """Thirds overlap, since nobody knows where "early" ends."""
    first, length = span[0], span[1] - span[0]
    return first + length * 0.3 * which, first + length * (0.4 + 0.3 * which)
