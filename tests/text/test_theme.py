import pytest

from inkling_text.wordnet import nouns
from tests.text.library import good, lifted, named, say

WORDS = {
    "a": "tram",
    "b": "Two red buses are in the depot",
    "c": "automobile",
    "d": "Animals|Poodles",
    "e": "hot dog",
    "f": "mice",
    "g": "steering wheel",
    "h": "dog",
    "i": "white",
}


@pytest.fixture(scope="module")
def library(shared_runtime, tmp_path_factory):
    named(shared_runtime, tmp_path_factory.mktemp("photos"), [*WORDS, "Trips/tulips"], others=0)
    for name, text in WORDS.items():
        say(shared_runtime, name, "caption" if name == "b" else "keyword", text)
    return shared_runtime


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("vehicle", "abc"),
        ("streetcars", "a"),
        ("cars", "c"),
        ("dog", "dh"),
        ("rodent", "f"),
        ("red vehicle", "b"),
        ("vehicle -tram", "bc"),
        ("vehicle -motorcar", "ab"),
        ("vehicle -Motorcars -white", "ab"),
        ("rodent OR canine", "dfh"),
        ("flowers", ["Trips/tulips"]),
        ('"vehicle"', ""),
        ("person", ""),
        ("blorft ?", ""),
    ],
)
def test_a_noun_finds_its_synonyms_and_kinds(library, text, expected):
    assert sorted(good(library, "theme", text)) == list(expected)


def test_the_thing_itself_comes_before_its_kinds(library):
    assert good(library, "theme", "dog") == ["h", "d"]


def test_parts_wholes_and_generics_follow_but_are_not_good(library):
    assert "c" in lifted(library, "theme", "bumper")
    assert good(library, "theme", "bumper") == []
    assert (lifted(library, "theme", "poodle"), good(library, "theme", "poodle")) == (["d", "h"], ["d"])


def test_the_default_includes_it(library):
    assert sorted(good(library, None, "vehicles")) == list("abc")


def test_the_table_knows_plurals_compounds_and_parts():
    table = nouns()
    assert table.segments("Hot dogs near the Fire-Engines") == ["hot dogs", "near", "the", "fire engines"]
    assert table.segments("my brothers in law") == ["my", "brothers in law"]
    assert table.senses("geese") == table.senses("goose")
    car = next(iter(table.senses("car")))
    assert "bumper" in map(table.name, table.parts(car))
    assert all(car in table.wholes(part) for part in table.parts(car))
    assert all(car in table.ancestors(kind) for level in table.descendants([car]) for kind in level)
