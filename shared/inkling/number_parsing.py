"""Parses numbers as spreadsheets write them. Imported columns, callers' fields and filters share this."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

DecimalSeparator = Literal[".", ","]

MAX_NUMBER_LENGTH = 64

_CURRENCY = r"[A-Z]{0,2}[$\xa2-\xa5\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|[CA][AU]D|NZD|[SND][EOK]K|PLN|kr\.?|Fr\."
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?P<currency>{_CURRENCY}) ?(?P<inner_sign>-?))?"
    r"(?P<digits>[.,]?\d+(?:[., ']\d+)*)(?:(?P<dash_separator>[.,])-{1,2})?"
    r"(?P<exponent>[eE][-+]?\d{1,3})? ?(?P<unit>\D{0,4})",
    re.ASCII,
)
_WORD = re.compile(r"[A-Za-z]{4}")  # longer than a currency code; rejects most text quickly
_PUNCTUATION = str.maketrans("\u2212\u2013\u2019", "--'")
# Groups of three digits, or India's groups of two before the last three.
_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}([., '])(?:\d{3}(?:\1\d{3})*|(?:\d\d\1)+\d{3})")
_MULTIPLIER = re.compile(r"(?:k|M|[Mm]io|mn|mln|bn|Mrd)\.?[$\xa3\u20ac]?")
_SEPARATORS: tuple[DecimalSeparator, ...] = (".", ",")


class AmbiguousNumberError(ValueError):
    """The text has two readings. The message completes a sentence that starts with the text."""


def parse_number(text: str, decimal_separator: DecimalSeparator | None = None) -> float | None:
    """Return the value of `text`, which may have digit groups, an exponent, a currency and a short unit; or None.

    `decimal_separator` only decides texts that have two readings, such as "12,000". Without it, they raise
    AmbiguousNumberError.
    """
    readings = _list_readings(text)
    if len(set(readings.values())) <= 1:
        return next(iter(readings.values()), None)
    if decimal_separator is None:
        low, high = sorted(readings.values(), key=abs)
        raise AmbiguousNumberError(f"could be {low:g} or {high:g}")
    return readings[decimal_separator]


def infer_decimal_separator(texts: Iterable[str]) -> DecimalSeparator | None:
    """Return the separator that the unambiguous `texts` of one column use; None if they use both or neither."""
    separators = {next(iter(readings)) for readings in map(_list_readings, texts) if len(readings) == 1}
    return separators.pop() if len(separators) == 1 else None


def _list_readings(text: str) -> dict[DecimalSeparator, float]:
    """Return the value of `text` under each decimal separator with which it is well formed."""
    if len(text) > MAX_NUMBER_LENGTH or _WORD.match(text):
        return {}
    if text.isascii() and text.isdigit():
        return dict.fromkeys(_SEPARATORS, float(text))
    # A leading apostrophe is a spreadsheet's escape character, and parentheses are an accountant's minus sign.
    text = " ".join(unicodedata.normalize("NFKC", text.replace("\xb2", "^").replace("\xb3", "^")).split())
    text = text.translate(_PUNCTUATION).removeprefix("'")
    is_parenthesized = text.startswith("(") and text.endswith(")")
    match = _NUMBER.fullmatch(text[1:-1] if is_parenthesized else text)
    if not match or _MULTIPLIER.fullmatch(match["unit"]) or (match["currency"] and match["unit"] in ("K", "m", "B")):
        return {}
    if is_parenthesized and not match["currency"] and match["digits"].isdigit():
        return {}  # "(3)" and "(1650)" are usually not amounts
    has_trailing_minus = match["unit"].startswith("-")
    if has_trailing_minus and not match["currency"] and match["digits"].isdigit():
        return {}  # "1990-" is usually an open range
    sign = "-" if is_parenthesized or has_trailing_minus or "-" in (match["sign"], match["inner_sign"]) else ""
    readings = {}
    for separator in _SEPARATORS:
        if match["dash_separator"] not in (None, separator):  # "12.000,-" has a dash for its fraction
            continue
        integer, has_fraction, fraction = match["digits"].partition(separator)
        is_plain = integer.isdigit() or not integer
        is_grouped = not match["exponent"] and _GROUPED_INTEGER.fullmatch(integer)
        if (is_plain or is_grouped) and (fraction.isdigit() or not has_fraction):
            value = float(f"{sign}{re.sub(r'\D', '', integer)}.{fraction}0{match['exponent'] or ''}")
            if math.isfinite(value):
                readings[separator] = value
    return readings
