from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkling.date_fields import has_short_years
from inkling.date_parsing import AmbiguousDateError, parse_date_range
from inkling.dates import DateRange, format_date


@pytest.mark.parametrize(
    ("texts", "first", "last"),
    [
        (["1650", "[1650]", "1650.0", "AD 1650", "1650-00-00"], 1650, 1650),
        (["c. 1650", "c1650", "ca. 1650", "Circa 1650", "about 1650", "1650?", "[1650?]", "um 1650"], 1645, 1655),
        (["1620-40", "1620–40", "1620 - 1640", "1620/1640", "1620 to 1640", "between 1620 and 1640"], 1620, 1640),
        (["c. 1620-40", "ca. 1620–1640", "c. 1620 - c. 1640"], 1615, 1645),
        (["1620-c. 1640"], 1620, 1645),
        (["1650/51", "1650-1", "1650 or 1651"], 1650, 1651),
        (["1698–02"], 1698, 1702),
        (["1901-05"], 1901, 1905),
        (["1620s", "1620's", "162-", "[162-]"], 1620, 1629),
        (["1620s-1630s"], 1620, 1639),
        (["late 1620s"], 1627, 1629),
        (["17th century", "17th-century", "17th c.", "1600s", "16--"], 1600, 1699),
        (["early 17th century"], 1600, 1632),
        (["mid-17th century"], 1633, 1666),
        (["second half of the 17th century"], 1650, 1699),
        (["16th-17th century", "16th to 17th centuries"], 1500, 1699),
        (["late 16th - early 17th century"], 1567, 1632),
    ],
)
def test_years_are_read_as_cataloguers_write_them(texts, first, last):
    assert {text: parse_date_range(text) for text in texts} == dict.fromkeys(
        texts, DateRange(date(first, 1, 1), date(last, 12, 31))
    )


@pytest.mark.parametrize(
    "text",
    [
        *("1888-05-17", "1888/5/17", "18880517", "1888-05-17T14:03:09+02:00", "1888:05:17 14:03:09"),
        *("17/05/1888", "5/17/1888 2:03 PM", "17.05.1888", "17 May 1888", "May 17th, 1888", "17-May-1888"),
    ],
)
def test_a_day_is_read_in_any_spelling(text):
    assert parse_date_range(text) == DateRange(date(1888, 5, 17), date(1888, 5, 17))


@pytest.mark.parametrize(
    ("text", "earliest", "latest"),
    [
        ("before 1700", None, date(1699, 12, 31)),
        ("after 1650", date(1651, 1, 1), None),
        ("not before 1650", date(1650, 1, 1), None),
        ("1620-02", date(1620, 2, 1), date(1620, 2, 29)),
        ("Sept. 1888", date(1888, 9, 1), date(1888, 9, 30)),
        ("1888-05-17/1888-06", date(1888, 5, 17), date(1888, 6, 30)),
        ("1 May 1888 - 3 June 1888", date(1888, 5, 1), date(1888, 6, 3)),
    ],
)
def test_months_and_open_ranges_have_their_ends(text, earliest, latest):
    assert parse_date_range(text) == DateRange(earliest, latest)


@pytest.mark.parametrize(
    "text", ["", "n.d.", "9999", "45123", "1640-1620", "1640-20", "1888-02-30", "17/05/88", "500 BC", "room 1650"]
)
def test_what_is_no_date_gives_none(text):
    assert parse_date_range(text) is None


def test_day_and_month_are_not_guessed():
    with pytest.raises(AmbiguousDateError):
        parse_date_range("01/02/2024")
    assert parse_date_range("01/02/2024", "dmy").earliest == date(2024, 2, 1)
    assert parse_date_range("01/02/2024", "mdy").earliest == date(2024, 1, 2)
    assert parse_date_range("17/02/2024", "mdy") is None


PIECES = ["c. ", "before ", "late ", "1650", "0000", "9999", "00", "1", "40", "0th", "th", " century", *"s-/? "]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_no_range_runs_backwards(text):
    span = parse_date_range(text, "dmy", short_years=True)
    assert span is None or (span.earliest or date.min) <= span.midpoint.date() <= (span.latest or date.max)


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        ("Date", ["673"], False),
        ("Date", ["673", "1888-05-17"], False),
        ("Date", ["673", "1650", "32874"], False),
        ("Date", ["673", "1650"], True),
        ("Year", ["673"], True),
    ],
)
def test_three_digits_are_a_year_only_in_a_column_of_years(name, texts, expected):
    assert has_short_years(name, texts) is expected


def test_three_digits_are_ambiguous_without_an_era():
    with pytest.raises(AmbiguousDateError, match="serial number"):
        parse_date_range("673")
    assert parse_date_range("AD 673") == parse_date_range("673", short_years=True) == DateRange.from_years(673, 673)


@pytest.mark.parametrize(
    ("precision", "text", "month"),
    [("year", "1978", None), ("month", "1978-06", 6), ("day", "1978-06-01", 6), (None, "1978-06-01T00:00:00", 6)],
)
def test_a_date_shows_and_matches_only_its_known_parts(precision, text, month):
    start = datetime(1978, 6, 1)
    assert (format_date(start, precision), DateRange.from_precision(start, precision).month) == (text, month)
