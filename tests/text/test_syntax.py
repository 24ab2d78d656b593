import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkling_text import names
from inkling_text.syntax import MOST_READINGS, parse


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("A dog, running - fast.", ["A dog, running - fast."], []),
        ("hot-air balloon -night", ["hot-air balloon"], ["night"]),
        ('red car OR "fire engine" -"toy shop"', ["red car", "red fire engine"], ["toy shop"]),
        ("“red kite” -„im Flug“", ["red kite"], ["im Flug"]),
        ('an "open quote', ["an open quote"], []),
        ("cat or dog", ["cat or dog"], []),
        ("Portland OR", ["Portland OR"], []),
        ('cat "OR" dog', ["cat OR dog"], []),
        ("cat OR OR dog", ["cat", "dog"], []),
        ("-cat", [], ["cat"]),
        ('""', ['""'], []),
    ],
)
def test_operators_are_read_as_a_search_engine_reads_them(text, wanted, unwanted):
    parsed = parse(text)
    assert (parsed.wanted, list(parsed.unwanted)) == (wanted, unwanted)


def test_many_alternatives_are_bounded_and_each_is_tried():
    wanted = parse(" ".join(f"a{n} OR b{n} OR c{n}" for n in range(40))).wanted
    assert len(wanted) <= MOST_READINGS
    assert len({word for text in wanted for word in text.split()}) == 120


@given(st.lists(st.sampled_from(['"', "-", " ", "OR", " OR ", "a", "東", "*", "”"]), min_size=1).map("".join))
def test_any_text_asks_for_something(text):
    parsed = parse(text)
    assert parsed.wanted or parsed.unwanted


@pytest.mark.parametrize(
    ("path", "chosen"),
    [
        ("IMG_2041.JPG", []),
        ("0007.jpg", []),
        ("1000268201_693b08cb0e.jpg", []),
        ("3F2504E0-4F89-11D3-9A0C-0305E82C3301.heic", []),
        ("PXL_20190704_101112.jpg", ["2019", "07", "04"]),
        ("2019/beach 12.jpg", ["2019", "beach", "12"]),
        ("1987.12.3.tif", ["1987.12.3"]),
        ("https://example.org/a1b2c3d4e5/decade.png", ["decade"]),
    ],
)
def test_only_the_chosen_part_of_a_path_holds_words(path, chosen):
    assert names.of_path(path).chosen.replace("/", " ").split() == chosen
