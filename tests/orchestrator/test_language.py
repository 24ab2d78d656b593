from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkling.errors import Invalid
from inkling_orchestrator.filters import grammar
from inkling_orchestrator.language import understand
from inkling_orchestrator.language.text import LONGEST
from tests.orchestrator.sentences import TODAY, AnyLibrary, meaning, misses, read


def stages(text):
    return [(stage.mode, stage.text) for stage in read(text).stages]


def test_nearly_all_of_the_labelled_sentences_give_the_intended_stages():
    wrong, total = misses(Path(__file__).with_name("sentences.jsonl"))
    assert len(wrong) <= 0.02 * total, wrong


@pytest.mark.parametrize(
    ("text", "words", "conditions"),
    [
        ("dog year:2019", "dog", "year:2019"),
        ("-camera:canon dog", "dog", "-camera:canon"),
        ("dog (year:2019 OR year:2021) NOT tag:cat", "dog", "(year:2019 OR year:2021) NOT tag:cat"),
        ("tram folder:\u201cOld Town\u201d at night", "tram at night", 'folder:"Old Town"'),
        ("bridge near:48.86, 2.29, 5km", "bridge", "near:48.86, 2.29, 5km"),
        ("dogs not in the Work folder", "dogs", "-folder:Work"),
        ("cats but not from 2019", "cats", "-date:2019"),
        ("beach not folder:work", "beach", "not folder:work"),
        ("beach photos from 2015 and 2018", "beach", "date:2015 OR date:2018"),
        ("dog year:2019 or 2020", "dog", "year:2019 OR date:2020"),
        ("boats after 2010 before 2015", "boats", "date:2011.. date:..2014"),
        ("boats in the Rome folder or in the Paris folder", "boats", "folder:Rome OR folder:Paris"),
        ("Year: 2019 boats", "boats", "Year: 2019"),
    ],
)
def test_conditions_among_words_become_a_filter(text, words, conditions):
    assert stages(text) == [("text", words), ("filter", conditions)]


@pytest.mark.parametrize(
    "text",
    [
        "12:30 train",
        "http://example.org/a:b",
        '"summer 2019" poster',
        "cat OR dog -horse",
        "IMG_2019",
        "IMG 2019",
        "2019.04.117",
        "INV-1998-12",
        "a crowd of 2000 people",
        "not 2 dogs",
        "a cat that is black and white",
        "red and white stripes",
        "orange",
        "the last day of school",
        "my sister's last day at school",
        "br\u0131ghter",
        "a folder of papers",
        "\u6771\u4eac\u30bf\u30ef\u30fc",
    ],
)
def test_what_only_looks_like_more_is_searched_for_as_typed(text):
    assert stages(text) == [("text", text)]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("yesterday", "2024-10-14", "2024-10-14"),
        ("last week", "2024-10-07", "2024-10-13"),
        ("last weekend", "2024-10-12", "2024-10-13"),
        ("last month", "2024-09-01", "2024-09-30"),
        ("last October", "2023-10-01", "2023-10-31"),
        ("the past two weeks", "2024-10-01", "2024-10-15"),
        ("three years ago", "2021-01-01", "2021-12-31"),
        ("two summers ago", "2023-06-01", "2023-08-31"),
        ("in the 90s", "1990-01-01", "1999-12-31"),
        ("from the eighties", "1980-01-01", "1989-12-31"),
        ("on the 14th of July 2019", "2019-07-14", "2019-07-14"),
        ("July 4, 1976", "1976-07-04", "1976-07-04"),
        ("from June to August 2019", "2019-06-01", "2019-08-31"),
        ("Christmas 2019", "2019-12-24", "2019-12-26"),
        ("2015-2018", "2015-01-01", "2018-12-31"),
        ("around 2010", "2009-01-01", "2011-12-31"),
    ],
)
def test_times_are_read_as_whole_days(text, first, last):
    assert meaning(f"boats {text}") == {"action": "search", "words": "boats", "from": first, "to": last}


def test_a_date_that_no_picture_has_stays_among_the_words():
    class Undated(AnyLibrary):
        def holds(self, condition):
            return False

    reply = understand("regatta 1954", [], TODAY, Undated())
    assert [(stage.mode, stage.text) for stage in reply.stages] == [("text", "regatta 1954")]
    assert "no picture is dated" in reply.said
    assert understand("album cover", [], TODAY, Undated()).stages[0].text == "album cover"


def test_a_number_that_is_not_on_show_is_refused():
    with pytest.raises(Invalid, match="go up to 9"):
        read("like 12")
    with pytest.raises(Invalid, match="search for something first"):
        understand("send 2", [], TODAY, AnyLibrary())


PIECES = "like not send 3 the last first to one - , . ( ) \" ' of in and but or OR summer 2019 0000 31 june year:2019 "
PIECES += "year: mostly blue darker folder top left only those new search ago between 1990s twenty \u0130 \u017f \u0663"


@given(st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=9).map(" ".join) | st.text(min_size=1))
def test_any_text_is_understood_or_refused_with_a_reason(text):
    try:
        reply = read(text.replace("\0", ""))
    except Invalid as error:
        assert str(error)
        return
    assert reply.said
    assert reply.stages or reply.action != "search"
    for stage in reply.stages:
        assert stage.mode != "filter" or list(grammar.conditions(grammar.parse(stage.text)))


@pytest.mark.parametrize("piece", [*PIECES.split(), "like 1 ", "number", "in the", "very", "a:", "red,", "1,"])
def test_one_word_repeated_does_not_make_a_pattern_backtrack_for_ever(piece):
    for joint in (" ", ""):
        found = meaning(((piece + joint) * LONGEST)[: LONGEST - 6] + " zebra")
        assert "zebra" in repr(found) or "error" in found


def test_a_condition_after_a_command_with_a_colon_is_a_filter():
    assert read("new search: keyword:kite").action == "new"
    assert stages("new search: keyword:kite") == [("filter", "keyword:kite")]
