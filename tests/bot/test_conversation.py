"""The conversation on the real services, with no platform."""

import io
import re
import sqlite3
import time
from contextlib import closing
from urllib.parse import parse_qs, urlparse

import numpy as np
import pytest
from PIL import Image

from inkling import limits
from inkling.language import Advice, Choice
from inkling.search import Results, Stage
from inkling.sessions import DeleteSession, GetSession
from inkling_bot import conversation, wording
from inkling_bot.chats import Chats, View
from inkling_bot.conversation import Conversation
from inkling_bot.messages import Message
from inkling_bot.sheets import GAP, TILE
from inkling_runtime.wiring import connect
from tests import support
from tests.bot.figures import landscape
from tests.speech.voices import RATE, recorded, require_speech

DOODLE = support.encoded(support.doodle())


class Talk:
    def __init__(self, library, folder):
        self._library, self._conversation = library, Conversation(library, Chats(folder), "http://photos.example/")

    def all(self, text="", collections=("default",), largest=10**8, **attached):
        return list(self._conversation.answer("chat", Message(text, **attached), list(collections), largest))

    def __call__(self, *arguments, **options):
        (reply,) = self.all(*arguments, **options)
        return reply

    def link(self, reply):
        query = parse_qs(urlparse(reply.text.splitlines()[-1]).query)
        return query["session"][0], int(query["stage"][0])

    def chain(self, reply):
        """The stages that the reply's link opens on the page."""
        session, node = self.link(reply)
        return [each.stage for each in self._library.ask(GetSession(session=session)).path_to(node)]

    def modes(self, reply):
        return [stage.mode for stage in self.chain(reply)]


@pytest.fixture
def talk(library, tmp_path):
    return Talk(library, tmp_path)


def test_each_clue_adds_to_the_session_that_the_link_opens(talk):
    assert talk("a cat").sheet.locations[0].endswith(support.CAT)
    reply = talk("more like number 3, but darker")
    assert talk.modes(reply) == ["text", "example", "color"]
    assert "Understood: like number 3; colours:" in reply.text and "So far: “a cat” + like" in reply.text


def test_each_tile_shows_the_picture_that_its_number_sends(talk):
    sheet = Image.open(io.BytesIO(talk("a red square").sheet.file.data))
    for place, sent in enumerate(talk.all("send 1, 2, 3, 4, 5, 6, 7, 8 and 9")):
        x, y = GAP + (place % 3 + 0.5) * (TILE[0] + GAP), GAP + (place // 3 + 0.5) * (TILE[1] + GAP)
        picture = Image.open(io.BytesIO(sent.original.data)).convert("RGB")
        reach = 60 / min(TILE[0] / picture.width, TILE[1] / picture.height)
        middle = picture.width / 2, picture.height / 2
        own = picture.crop((middle[0] - reach, middle[1] - reach, middle[0] + reach, middle[1] + reach))
        shown = sheet.crop((x - 64, y - 64, x + 56, y + 56))
        assert np.mean(shown, axis=(0, 1)) == pytest.approx(np.mean(own, axis=(0, 1)), abs=4)
    assert place == 8


def test_back_undoes_one_message_at_a_time_even_a_new_search(talk):
    sheets = [talk(text).sheet.locations for text in ("a cat", "like 3 but darker", "more")]
    assert talk("new search").sheet is None
    assert [talk("back").sheet.locations for _ in sheets] == sheets[::-1]
    assert "A new search" in talk("back").text
    assert "nothing to go back to" in talk("back").text


def test_pages_do_not_overlap_and_end(talk):
    first, second = talk("a cat"), talk("more")
    assert len({*first.sheet.locations, *second.sheet.locations}) == 12
    assert "More" not in [button.label for row in second.buttons for button in row]
    assert "no more pictures" in talk("more").text
    assert "no number 4" in talk("send 4").text


@pytest.mark.parametrize("text", ["back garden", "new york", "<b>*bold*</b>", "a\0b"])
def test_what_is_not_a_command_is_searched_for(talk, text):
    assert [stage.text for stage in talk.chain(talk(text))] == [text.replace("\0", " ")]


def test_only_those_changes_the_last_step_or_else_the_next(talk):
    talk("a cat")
    assert "your next clue" in talk("only those").text
    narrow = talk("mostly brown")
    assert [stage.combine for stage in talk.chain(narrow)] == ["sum", "whitelist"]
    assert [stage.combine for stage in talk.chain(talk("everywhere"))] == ["sum", "expand"]
    assert talk.chain(talk("back")) == talk.chain(narrow)


def test_a_picture_goes_to_its_mode_unless_a_caption_or_a_button_says_otherwise(talk):
    assert talk.modes(talk(picture=support.encoded(landscape()))) == ["color"]
    assert talk.modes(talk("photo of a ring", picture=DOODLE)) == ["color", "example", "text"]
    corrected = talk("as a drawing")
    assert talk.modes(corrected) == ["color", "edge", "text"] and "your drawing; “a ring”" in corrected.text
    assert [button.says for button in corrected.buttons[0]] == ["as a photo", "as a painting"]
    assert talk.modes(talk("back")) == ["color"]


def test_advice_is_offered_and_can_be_taken(talk):
    assert "no choice B" in talk("b").text
    first = talk("something round")
    assert re.search(r"These differ most in .*: A\) .*, B\) ", first.text)
    label = first.buttons[0][1].label.removeprefix("B) ")
    assert label in talk.chain(talk("B"))[1].text


def test_a_refused_message_names_its_fault_and_changes_nothing(talk, library):
    require_speech(library)
    talk("a cat")
    assert "cannot be read as a picture" in talk(picture=b"junk").text
    assert "not a recording" in talk(voice=b"junk").text
    assert "No speech" in talk(voice=recorded(np.zeros(RATE))).text
    assert "2,000 characters" in talk("x" * (limits.TEXT_CHARACTERS + 1)).text
    assert "no picture" in talk("as a drawing").text
    assert "no longer remember" in talk("like 1", about="gone").text
    assert talk("send 1").original.name == support.CAT


def test_a_search_that_finds_nothing_can_be_undone(talk):
    first = talk("a cat")
    assert "No picture fits" in talk("year:1901").text
    assert talk("back").sheet.locations == first.sheet.locations


def test_an_empty_library_says_so(settings, tmp_path):
    with connect(settings) as runtime:
        assert "no pictures to search yet" in Talk(runtime, tmp_path)("a cat").text


def test_a_chat_outlives_its_session(talk, library):
    library.ask(DeleteSession(session=talk.link(talk("a cat"))[0]))
    assert talk.modes(talk("a rocket")) == ["text"]
    assert talk("back").text == wording.BLANK


def test_a_chat_that_cannot_be_read_starts_afresh(talk, tmp_path):
    with closing(sqlite3.connect(tmp_path / "chats.sqlite")) as db, db:
        db.execute("""INSERT INTO chats VALUES ('chat', '{"views": 1}')""")
    assert talk.modes(talk("a rocket")) == ["text"]


def test_after_a_long_pause_words_begin_anew_but_numbers_still_point(talk, monkeypatch):
    talk("a cat")
    monkeypatch.setattr(conversation, "FRESH_AFTER_SECONDS", -time.time())
    assert talk.modes(talk("like 2")) == ["text", "example"]
    assert talk.modes(talk("a rocket")) == ["text"]


def test_nothing_comes_from_a_collection_that_the_chat_may_not_see(talk):
    assert [
        place for place in talk("secret name").sheet.locations + talk("more").sheet.locations if "private" in place
    ] == []
    talk("new search: a cat")
    assert talk("send 1").original.name == support.CAT
    assert len(talk("a cat", collections=["private"]).sheet.locations) == 2
    assert talk("send 1", collections=["private"]).original.name == "0-secret-name.jpg"
    assert talk("send 2").original is None  # the right to see `private` has been taken away


def test_an_original_that_is_too_large_comes_as_a_smaller_copy(talk, photos):
    talk("deep space, galaxies")
    sent = talk("send 1", largest=(largest := (photos / "6.jpg").stat().st_size - 1))
    assert sent.original.name == "6-smaller.jpg" and len(sent.original.data) <= largest and "smaller copy" in sent.text
    assert talk("send 1", largest=10).original is None


def test_the_longest_caption_leaves_room_for_its_link():
    long = "\N{KITE}" * 2000
    choices = [Choice(label=long, pictures=1, stage=Stage(mode="text", text="x"))] * 4
    results = Results(total=10**6, good=10**6, hits=[], stages=[], notes=[long], revision=0, newer=0)
    advice = Advice(said="These differ most in their keywords")
    caption = wording.caption(View(clues=[long] * 32, choices=choices), long, results, advice, "h" * 150)
    assert len(f"{wording.heard(long)}\n{caption}".encode("utf-16-le")) <= 2 * 1024


def test_a_message_is_claimed_once_and_a_busy_chat_does_not_crowd_out_another(tmp_path, monkeypatch):
    monkeypatch.setattr("inkling_bot.chats.CLAIMS_KEPT", 3)
    chats = Chats(tmp_path)
    assert chats.claim("quiet", "1") and all(chats.claim("busy", str(number)) for number in range(9))
    assert not any(Chats(tmp_path).claim(*each) for each in [("quiet", "1"), ("busy", "6"), ("busy", "8")])
    assert chats.claim("busy", "5")
