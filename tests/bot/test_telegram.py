"""Against the local mock: who is answered, the limits, and faults."""

import logging
import time

import pytest
from aiohttp import web

from inkling.errors import Conflict, Invalid
from inkling_bot import desk, running
from inkling_bot.settings import BotSettings
from tests import support
from tests.bot.harness import until
from tests.bot.mock_telegram import TOKEN, TelegramUser, refusal

DOODLE = support.encoded(support.doodle())


@pytest.fixture
def bot(loop, library, telegram, tmp_path):
    return lambda allow="7": loop.bot(library, tmp_path, bot_allow=allow, **telegram.settings)


def test_by_default_nobody_is_answered_and_the_log_gives_their_id(bot, telegram, telegram_user, caplog):
    with bot(""):
        telegram_user.show(DOODLE)
        telegram_user.write("help")
        until(lambda: not telegram.updates)
    assert {method for method, _ in telegram.calls} == {"getMe", "getUpdates"}
    assert caplog.text.count("Ignoring '7'") == 1


def test_each_person_searches_their_own_collections(bot, loop, telegram, telegram_user):
    with bot("7, 8=private+default"):
        for user, total in ((telegram_user, 12), (TelegramUser(loop, telegram, 8), 13)):
            user.write("a cat")
            assert f"among {total} pictures" in user.read().text


def test_no_picture_goes_to_a_group(bot, loop, telegram):
    user = TelegramUser(loop, telegram, 7, chat=-100)
    with bot():
        user.write("a cat")
        assert "write to me directly" in user.read().text
    assert [data for _, data in user.inbox] == [None]


def test_an_update_that_is_delivered_again_is_not_answered_again(bot, telegram, telegram_user):
    telegram.forgetful = True
    for text, answer in (("help", "Tell me"), ("back", "nothing to go back")):
        with bot():
            telegram_user.write(text)
            assert answer in telegram_user.read().text
    assert len(telegram_user.inbox) == 2


def test_messages_are_answered_in_order_within_the_rate_limit(bot, telegram, telegram_user):
    for text in ("a cat", "send 1", "new search: a rocket", "send 1", "send 1"):
        telegram_user.write(text)
    with bot():
        assert [telegram_user.read().name for _ in range(5)] == [None, support.CAT, None, *[support.ROCKET] * 2]
    times = [at for method, at in telegram.calls if method.startswith("send")]
    assert times[-1] - times[0] > 1.5


def test_every_press_is_acknowledged(bot, telegram, telegram_user):
    with bot():
        telegram_user.write("a cat")
        telegram_user.press(telegram_user.read(), "send 1")
        assert telegram_user.read().name == support.CAT
        until(lambda: not telegram.unanswered)


def test_it_waits_as_long_as_it_is_told_and_outlasts_outages(bot, loop, telegram, telegram_user):
    telegram.faults["getUpdates"] = [web.Response(status=502, text="<html>"), refusal(409, "Conflict")]
    telegram.faults["sendPhoto"] = [refusal(429, "Too Many Requests", retry_after=1), refusal(500, "Server Error")]
    telegram.faults["file"] = [web.Response(status=503)]
    with bot():
        telegram_user.show(DOODLE)
        assert telegram_user.read().sheet
        loop(telegram.stop())
        time.sleep(0.3)
        loop(telegram.start())
        telegram_user.write("send 1")
        assert telegram_user.read().file
    first, second, _ = (at for method, at in telegram.calls if method == "sendPhoto")
    assert second - first >= 1 and len(telegram_user.inbox) == 2


def test_a_chat_that_is_held_up_does_not_hold_up_another(bot, loop, telegram, telegram_user, monkeypatch):
    monkeypatch.setattr(desk, "BACKLOG_SECONDS", 0.01)
    monkeypatch.setattr(desk, "CLOSING_SECONDS", 0.01)
    telegram.faults["sendMessage"] = [refusal(429, "Too Many Requests", retry_after=999)]
    telegram_user.write("help")
    telegram_user.write("help")
    with bot("7, 8"):
        until(lambda: not telegram.faults["sendMessage"])
        (other := TelegramUser(loop, telegram, 8)).write("help")
        assert "Tell me" in other.read().text and not telegram_user.inbox


def test_an_answer_that_may_have_arrived_is_not_sent_again(bot, telegram, telegram_user):
    telegram.faults["sendPhoto"] = ["drop"]
    with bot():
        telegram_user.write("a cat")
        assert telegram_user.read().sheet and "may have been lost" in telegram_user.read().text
    assert len(telegram_user.inbox) == 2


def test_a_sheet_that_was_refused_is_not_the_one_that_numbers_point_at(bot, telegram, telegram_user):
    with bot():
        telegram_user.write("a cat")
        telegram_user.read()
        telegram.faults["sendPhoto"] = [refusal(400, "Bad Request: IMAGE_PROCESS_FAILED")]
        telegram_user.write("new search: a rocket")
        assert "Something went wrong" in telegram_user.read().text
        telegram_user.write("send 1")
        assert telegram_user.read().name == support.CAT


def test_what_cannot_be_taken_is_refused_without_a_download(bot, telegram, telegram_user):
    with bot():
        telegram_user.send(text="help", forward_origin={"type": "of a later version"})
        telegram_user.send(document=telegram.stored(b"") | {"file_size": 21 * 2**20})
        assert "20 MiB at most" in telegram_user.read().text
        telegram_user.send(location={"latitude": 0, "longitude": 0})
        assert "I read text, pictures and voice" in telegram_user.read().text
    assert "getFile" not in dict(telegram.calls)


def test_the_token_reaches_neither_the_log_nor_the_chat(bot, telegram, telegram_user, caplog):
    caplog.set_level(logging.DEBUG)
    telegram.faults["file"] = [web.Response(status=404)]
    telegram.faults["getFile"] = [refusal(400, f"Bad Request: /bot{TOKEN}/getFile")]
    with bot():
        for answer in ("Something went wrong", "would not give me that file"):
            telegram_user.show(DOODLE)
            assert answer in telegram_user.read().text
    assert "Traceback" in caplog.text and "/bot[secret]/getFile" in caplog.text
    assert "mock-token" not in caplog.text + str(telegram_user.inbox)


def test_a_wrong_token_stops_the_bot_with_a_reason(loop, library, telegram, tmp_path):
    settings = BotSettings(**telegram.settings | {"telegram_token": "1:wrong"})
    with pytest.raises(Invalid, match="does not accept INKLING_TELEGRAM_TOKEN"):
        loop(running.run(library, settings, tmp_path, "default"))


def test_a_second_bot_on_the_same_data_is_refused(bot, loop, library, telegram, tmp_path):
    with bot(), pytest.raises(Conflict, match="another bot"):
        loop(running.run(library, BotSettings(**telegram.settings), tmp_path, "default"))
