"""Reads conditions such as `year:2019 -camera:canon (rating:4+ OR keyword:"red kite")`."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from inkling.errors import Invalid

DEEPEST = 16
MOST_CONDITIONS = 64

_QUOTED = r'"(?:[^"]|"")*(?:"|$)'
CONDITION = rf'(?P<field>{_QUOTED}|[^\s():"]+):\s?(?P<value>[<>]?=?{_QUOTED}|[^\s()"]+(?:(?<=,) [-\d][^\s()"]*)*)'
_TOKEN = re.compile(rf'(?P<mark>[()|]|[-!](?=\S)|(?:OR|AND|NOT|or|and|not)(?![^\s(]))|{CONDITION}|{_QUOTED}|[^\s()"]+')
_STRAIGHT = str.maketrans("\u201c\u201d\u201e\u00ab\u00bb\u2212", '"""""-')


class Condition(NamedTuple):
    field: str
    value: str

    def __str__(self) -> str:
        return ":".join(_quoted(part) if re.search(r'[\s():"|]|^[-!]|^$', part) else part for part in self)


class Group(NamedTuple):
    kind: Literal["all", "any", "none"]
    parts: tuple[Expression, ...]


Expression = Condition | Group


def straightened(text: str) -> str:
    """Phones and word processors curl quotes."""
    return text.translate(_STRAIGHT)


def unquoted(text: str) -> str:
    return re.sub(_QUOTED, lambda found: found[0][1:].removesuffix('"').replace('""', '"'), text)


def parse(text: str) -> Expression:
    """OR binds more tightly than the AND between conditions, as in web search. A bare word is a keyword."""
    tokens = list(_tokens(straightened(text)))[::-1]
    if sum(isinstance(token, Condition) for token in tokens) > MOST_CONDITIONS:
        raise Invalid(f"a filter holds at most {MOST_CONDITIONS} conditions")
    expression = _all(tokens, 0)
    if tokens:
        raise Invalid("the filter has a ) without a (")
    return expression


def conditions(expression: Expression) -> Iterator[Condition]:
    if isinstance(expression, Condition):
        yield expression
    else:
        for part in expression.parts:
            yield from conditions(part)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _tokens(text: str) -> Iterator[Condition | str]:
    for found in _TOKEN.finditer(text):
        if mark := found["mark"]:
            if mark.upper() != "AND":
                yield {"|": "OR", "-": "NOT", "!": "NOT"}.get(mark, mark.upper())
        elif found["field"]:
            yield Condition(unquoted(found["field"]), unquoted(found["value"]))
        elif found[0].endswith(":"):
            raise Invalid(f"{found[0]} needs a value after it")
        else:
            yield Condition("keyword", unquoted(found[0]))


def _all(tokens: list[Condition | str], depth: int) -> Expression:
    parts = [_any(tokens, depth)]
    while tokens and tokens[-1] != ")":
        parts.append(_any(tokens, depth))
    return Group("all", tuple(parts))


def _any(tokens: list[Condition | str], depth: int) -> Expression:
    parts = [_one(tokens, depth)]
    while tokens and tokens[-1] == "OR":
        tokens.pop()
        parts.append(_one(tokens, depth))
    return Group("any", tuple(parts))


def _one(tokens: list[Condition | str], depth: int) -> Expression:
    if depth > DEEPEST:
        raise Invalid(f"a filter may be nested at most {DEEPEST} deep")
    token = tokens.pop() if tokens else "its end"
    if isinstance(token, Condition):
        return token
    if token == "NOT":
        return Group("none", (_one(tokens, depth + 1),))
    if token != "(":
        raise Invalid(f"the filter needs a condition, such as year:2019, before {token}")
    inner = _all(tokens, depth + 1)
    del tokens[-1:]  # the closing bracket, which people leave out at the end
    return inner
