"""Numbers, keyword lists and undeclared encodings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkling.keyword_syntax import (
    is_keyword_field,
    join_keyword_list,
    list_annotation_keywords,
    list_match_keys,
    normalize_keyword,
    split_keyword_list,
)
from inkling.number_parsing import AmbiguousNumberError, infer_decimal_separator, parse_number
from inkling.text_decoding import decode_path, decode_text


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            ["12000", "12 000", "12\u202f000", "12'000", "1.2E+04", "1,2e4", "$12,000.00", "12.000,00 €", "12.000,-"],
            12_000,
        ),
        (["1,250.5", "1.250,5", "1 250,5", "1250.500", "CHF 1\u2019250.50", "1250,5 kg", "+1250.5"], 1250.5),
        (["1,200,000", "1.200.000", "12,00,000"], 1_200_000),
        (["-5", "\u22125", "-$5", "$-5", "($5.00)", "'-5", "5.00-"], -5),
        (["0.125", "0,125", ".125", "0.125 m²"], 0.125),
        (["", "abc", "1.2.3", "10-20", "12 x 14", "12k", "$1.2M", "INV 123", "(3)", "1990-", "1e999", "1,23,4"], None),
    ],
)
def test_numbers_are_parsed_as_spreadsheets_write_them(texts, expected):
    assert {text: parse_number(text) for text in texts} == dict.fromkeys(texts, expected)


@pytest.mark.parametrize(("text", "with_point", "with_comma"), [("12,000", 12_000, 12), ("€1.250", 1.25, 1250)])
def test_a_number_with_two_readings_needs_the_decimal_separator(text, with_point, with_comma):
    with pytest.raises(AmbiguousNumberError, match="could be"):
        parse_number(text)
    assert (parse_number(text, "."), parse_number(text, ",")) == (with_point, with_comma)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["12,000", "1.5"], "."), (["12.000", "1.200.000"], ","), (["12,000", "7"], None), (["1.5", "1,5"], None)],
)
def test_the_decimal_separator_is_inferred_from_unambiguous_cells(texts, expected):
    assert infer_decimal_separator(texts) == expected


@settings(derandomize=True)
@given(st.integers(-(10**12), 10**12), st.integers(0, 4))
def test_a_formatted_number_round_trips_in_both_conventions(digits, decimals):
    text = f"{digits / 10**decimals:,.{decimals}f}"
    expected = float(text.replace(",", ""))
    assert parse_number(text, ".") == parse_number(text.translate(str.maketrans(",.", ".,")), ",") == expected


def test_keyword_fields_are_recognized_by_name():
    assert all(map(is_keyword_field, ["keyword", "Keywords", "TAGS", "Tag (2)", "XMP:Subject", "Schlagwörter"]))
    assert not any(map(is_keyword_field, ["Title", "Tagline", "Price tag", "note"]))


def test_only_cells_and_callers_fields_hold_lists():
    assert split_keyword_list("Smith, John;  red   kite\nA | B;") == ["Smith, John", "red kite", "A|B"]
    assert list_annotation_keywords("caller:1", "tags", "a, b") == ["a", "b"]
    assert list_annotation_keywords("user", "keyword", "a, b") == ["a, b"]
    assert list_annotation_keywords("import", "Title", "a, b") == []


@settings(derandomize=True)
@given(st.lists(st.text('ab ,;"=', min_size=1).map(normalize_keyword).filter(bool), max_size=4))
def test_a_keyword_list_round_trips(keywords):
    assert split_keyword_list(join_keyword_list(keywords)) == keywords


def test_a_hierarchical_keyword_matches_each_run_of_levels():
    expected = {"trips", "2024", "lake", "trips|2024", "2024|lake", "trips|2024|lake"}
    assert set(list_match_keys("Trips|2024|Lake")) == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ["Café", "Zoë", "São Paulo", "Tromsø", "Don\u2019t look down", "20°C", "£10"]),
        ("Зимний вечер", "cp1251"),
        ("東京タワーの夜景", "cp932"),
        ("Příliš žluťoučký kůň", "cp1250"),
        *(("Café 猫", encoding) for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    ],
)
def test_an_undeclared_encoding_is_detected(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("name", ["café.jpg", "naïve.jpg", "à la plage.jpg", "Brücke.png", "ÄÖÜ.jpg", "é"])
def test_a_latin_1_name_is_decoded_under_a_utf_8_directory(name):
    assert decode_path("Москва/".encode() + name.encode("latin-1")) == f"Москва/{name}"


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1))
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert decode_text(text.encode()) == decode_path(text.encode()) == text
