import math
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkling.library import Annotate
from inkling_runtime.catalog.queries import caller_of
from inkling_runtime.wiring import connect
from inkling_text import keywords, matching
from inkling_text.word_index import reading, shelf, terms, volume
from tests.support import index, random_pictures
from tests.text.library import ask, good, lifted, named, say

CAFE, CAFE_TOO, KITES, ROBIN = "Café Łódź/IMG_2041", "Café Łódź/IMG_2042", "birds/RedKites", "birds/red robin"
TOKYO, DELHI, HASH = "東京タワー/夜景", "दिल्ली/किला", "2face747bad2cab9"
NAMES = [CAFE, CAFE_TOO, KITES, ROBIN, TOKYO, DELHI, HASH, "747", "photo_2", "draft -1", *"uvwxyz"]


@pytest.fixture(scope="module")
def library(shared_runtime, tmp_path_factory):
    named(shared_runtime, tmp_path_factory.mktemp("photos"), NAMES, others=0)
    say(shared_runtime, "u", "caption", "A kite with a red tail over Route 66")
    say(shared_runtime, "v", "keyword", "Places|Harbour", "old", "mill", "★")
    say(shared_runtime, "w", "title", "The harbour", "Harbour lights", "Old mill by the harbours")
    say(shared_runtime, "x", "Inventory", "1987.12.3", source="import")
    say(shared_runtime, "y", "Inventory", "1987.12.3.1", "1987.3.12", source="import")
    say(shared_runtime, "z", "camera", "Apple iPhone 12", source="file")
    say(shared_runtime, "z", "keyword", "guess", source="feedback", confirmed=False)
    say(shared_runtime, "z", "keyword", "denied", weight=-1)
    say(shared_runtime, "z", "keyword", "gargoyle", source="web", box=[0.1, 0.2, 0.3, 0.4])
    return shared_runtime


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cafe lodz", [CAFE, CAFE_TOO]),
        ("Cafe\u0301", [CAFE, CAFE_TOO]),
        ("the red kite", [KITES, "u"]),
        ("redkites", [KITES]),
        ("東京", [TOKYO]),
        ("夜", [TOKYO]),
        ("京東", []),
        ("किला", [DELHI]),
        ("★", ["v"]),
        ("?!", []),
        ("a red bus at night", []),
        ('"red kite"', [KITES]),
        ('"old mill"', ["w"]),
        ("red robin OR tail", [ROBIN, "u"]),
        ("red -kite", [ROBIN]),
        ('red -"red kite"', [ROBIN, "u"]),
        ("cafe -IMG_2042", [CAFE]),
        ("img_2041.png", [CAFE]),
        ("IMG 2041", [CAFE]),
        ("2041", [CAFE]),
        ("cafe IMG_2041", [CAFE]),
        ("IMG_2041 OR IMG_2042", [CAFE, CAFE_TOO]),
        (HASH, [HASH]),
        ("draft -1.png", ["draft -1"]),
        ("route 66", ["u"]),
        ("apple iphone", ["z"]),
    ],
)
def test_words_match_as_people_type_them(library, text, expected):
    assert sorted(good(library, "keywords", text)) == sorted(expected)


@pytest.mark.parametrize(
    "text", ["photo of 2 dogs", "boeing 747", "face", "img", "12 monkeys", "apple", "guess", "denied"]
)
def test_made_up_names_stray_numbers_and_unasserted_words_lift_nothing(library, text):
    assert lifted(library, "keywords", text) == []


def test_an_exact_keyword_or_number_comes_before_more_mentions(library):
    assert good(library, "keywords", "harbour") == ["v", "w"]
    assert good(library, "keywords", "1987.12.3") == ["x", "y"]
    assert good(library, "keywords", "1987-3-12") == ["y"]


def test_what_a_minus_rules_out_comes_last(library):
    assert ask(library, "keywords", "birds -robin").hits[-1].path == f"{ROBIN}.png"


def test_a_keyword_on_a_clip_gives_its_box(library):
    assert ask(library, "keywords", "gargoyles").hits[0].boxes == [(0.1, 0.2, 0.3, 0.4)]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20))
def test_no_text_is_a_syntax_error(library, text):
    assert ask(library, "keywords", f'x NEAR( {text} "{text}').total == len(NAMES)


def test_scores_follow_the_textbook_formula(runtime, tmp_path):
    captions = {"a": "mist over mist and more mist", "b": "mist over a long and winding road to town", "c": "grey mist"}
    named(runtime, tmp_path / "photos", list(captions), others=2)
    for name, caption in captions.items():
        say(runtime, name, "caption", caption)
    scores = {hit.path[0]: hit.score for hit in ask(runtime, "keywords", "mist").hits}
    for name, caption in captions.items():
        count, length = caption.count("mist"), len(caption.split()) / matching.USUAL_LENGTH
        bm25 = math.log(1 + 2.5 / 3.5) * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length))
        levelled = bm25 / math.hypot(1, bm25 / matching.MOST_INFORMATION)
        blended = 3 * (keywords.WHOLE_MATCH + keywords.INFORMATION_WEIGHT * levelled)
        assert scores[name] == pytest.approx(10.5 + (blended - 10.5) / 4, abs=1e-3)


def test_the_index_follows_notes_and_renames_and_may_be_deleted(runtime, settings, tmp_path):
    named(runtime, tmp_path / "photos", ["robin"], others=1)
    runtime.ask(Annotate(picture=ask(runtime, None, "robin").hits[0].id, note="Seen at Grandma's"))
    (tmp_path / "photos/robin.png").rename(tmp_path / "photos/wren.png")
    index(runtime)
    assert (good(runtime, "keywords", "grandma"), good(runtime, "keywords", "robin")) == (["wren"], [])
    for damaged in ("[0-9]*", shelf.CONTENTS):
        (file := next(settings.data.glob(f"indexes/*/words-*/{damaged}"))).unlink()
        file.write_text("damaged")
        with connect(settings) as restarted:
            assert good(restarted, "keywords", "seen") == ["wren"]
    shutil.rmtree(settings.data / "indexes")
    say(runtime, "wren", "note", "nest")
    assert good(runtime, "keywords", "wren nest") == ["wren"]


def test_an_earlier_revision_lacks_newer_words_and_removed_ones_leave_no_trace(runtime, settings, tmp_path):
    def on_disk(word):
        return any(terms.of_word(word).tobytes() in f.read_bytes() for f in settings.data.glob("indexes/*/words-*/*"))

    named(runtime, tmp_path / "photos", ["a", "b"], others=1)
    say(runtime, "a", "note", "secret")
    say(runtime, "a", "caption", "heron")
    before = ask(runtime, "keywords", "heron")
    assert on_disk("secret")
    say(runtime, "a", "note")
    say(runtime, "b", "caption", "heron")
    assert good(runtime, "keywords", "heron") in (["a", "b"], ["b", "a"])
    assert not on_disk("secret")
    with connect(settings) as restarted:  # so that no stage is cached
        assert ask(restarted, "keywords", "heron", revision=before.revision).hits == before.hits
        assert good(restarted, "keywords", "secret", revision=before.revision) == []


def test_small_volumes_that_followed_each_change_answer_as_one_made_afresh(runtime, settings, tmp_path, monkeypatch):
    def answers(runtime):
        return [ask(runtime, None, text).hits for text in ('"grey heron"', "bird", "mill OR heron -old", "c")]

    with monkeypatch.context() as patch:
        for module in (reading, shelf, volume):
            patch.setattr(module, "ROWS", 2)
        named(runtime, tmp_path / "photos", list("abcde"), others=0)
        for step, text in enumerate(["grey heron", "heron, grey", "old mill", "a grey heron by a grey heron"] * 2):
            say(runtime, "abcde"[step % 5], "keyword" if step % 2 else "caption", text, box=[0, 0, 1, (step + 1) / 8])
            ask(runtime, "keywords", "heron")
        (tmp_path / "photos/b.png").unlink()
        index(runtime)
        followed = answers(runtime)
    shutil.rmtree(settings.data / "indexes")
    with connect(settings) as restarted:
        assert answers(restarted) == followed


def test_a_name_in_one_collection_tells_nothing_in_another(runtime, tmp_path):
    named(runtime, tmp_path / "photos", ["robin"], others=1)
    index(runtime, random_pictures(tmp_path / "other", range(2)), collection="other")
    say(runtime, "robin", "ref", "sku-17", source=caller_of(1), collection=1)
    assert good(runtime, "keywords", "SKU-17") == ["robin"]
    assert good(runtime, "keywords", "robin OR sku-17", collection="other") == []
