"""Against a real Synapse: who may read, encryption, and faults."""

import base64
import json
import logging
import shutil

import nio
import pytest
from canonicaljson import encode_canonical_json
from nacl.signing import VerifyKey

from inkling.errors import Invalid
from inkling_bot import running
from inkling_bot.chats import Chats
from inkling_bot.matrix import adapter
from inkling_bot.settings import BotSettings
from tests import support
from tests.bot.harness import until
from tests.bot.synapse import PASSWORD


@pytest.fixture
def account(synapse):
    return synapse.register()


@pytest.fixture
def bot(loop, library, synapse, account, matrix_user, tmp_path):
    def start(allow=matrix_user.id, services=library, **more):
        return loop.bot(services, tmp_path / "bot", bot_allow=allow, **synapse.settings(account), **more)

    return start


def answer(user, text):
    user.write(text)
    return user.read()


def verified(thing, user, key):
    """Checked by libsodium, where the bot signs with PyCryptodome."""
    ((name, public),) = key["keys"].items()
    if not (signature := thing["signatures"][user].get(name)):
        return False
    bare = {field: value for field, value in thing.items() if field not in ("signatures", "unsigned")}
    VerifyKey(base64.b64decode(public + "=")).verify(encode_canonical_json(bare), base64.b64decode(signature + "=="))
    return True


def cross_signed(synapse, user, account):
    """For each of the account's devices, as another person's client would judge it."""
    keys = synapse.ask("v3/keys/query", {"device_keys": {account: []}}, user.client.access_token)
    signer = keys["self_signing_keys"][account]
    assert verified(signer, account, keys["master_keys"][account])
    return sorted(verified(device, account, signer) for device in keys["device_keys"][account].values())


def test_the_device_is_cross_signed_and_another_identity_is_replaced_only_on_request(
    bot, synapse, account, matrix_user, tmp_path, caplog
):
    def signatures(**settings):
        with bot(**settings):
            matrix_user.meet(account)
        return cross_signed(synapse, matrix_user, account)

    assert signatures() == signatures() == [True]
    shutil.rmtree(tmp_path / "bot")
    assert signatures() == [False, True] and "INKLING_MATRIX_RESET_IDENTITY" in caplog.text
    assert signatures(matrix_reset_identity=True) == [False, True]
    caplog.clear()
    signatures()
    assert "cross-sign" not in caplog.text


def test_a_plain_room_works_and_reactions_are_offered(bot, account, matrix_user):
    with bot():
        matrix_user.meet(account, encrypted=False)
        matrix_user.show(support.encoded(support.doodle()), "a red circle")
        sheet = matrix_user.read()
        notice = matrix_user.send({"msgtype": "m.notice", "body": "another bot"})
        matrix_user.send(
            {"msgtype": "m.text", "body": "* help", "m.relates_to": {"rel_type": "m.replace", "event_id": sheet.id}}
        )
        matrix_user.press(sheet._replace(id=notice), "more")
        assert answer(matrix_user, "send 1").name == "rex.png"
        assert (sheet.id, "as a photo") in matrix_user.reactions
        assert len(matrix_user.reactions) <= adapter.BURST - adapter.RESERVE + 2
        matrix_user.press(sheet, "like 2")
        assert "like number 2" in matrix_user.read().text


def test_an_invitation_waits_until_its_sender_is_allowed(bot, account, matrix_user, caplog):
    with bot(""):
        matrix_user.invite(account)
        until(lambda: matrix_user.id in caplog.text)
    matrix_user.sync()
    assert not matrix_user.has_joined(account)
    with bot():
        until(lambda: matrix_user.sync(100) or matrix_user.has_joined(account))


def test_a_room_that_cannot_be_joined_does_not_hold_up_the_others(bot, account, matrix_user, monkeypatch):
    join, unreachable = nio.AsyncClient.join, []

    async def join_or_fail(client, room):
        unreachable[:] = unreachable or [room]
        if room in unreachable:
            raise TimeoutError
        return await join(client, room)

    monkeypatch.setattr(adapter.Client, "join", join_or_fail)
    with bot():
        matrix_user.invite(account)
        until(lambda: unreachable)
        matrix_user.meet(account, encrypted=False)
        assert "Tell me" in answer(matrix_user, "help").text


WORLD_READABLE = {"type": "m.room.history_visibility", "content": {"history_visibility": "world_readable"}}


def test_no_picture_is_posted_where_others_could_read_it(bot, loop, synapse, account, matrix_user):
    friend, other = synapse.register(), synapse.register()
    with bot(f"{matrix_user.id}=default+private, {friend}=private, {other}=work"):
        matrix_user.meet(account)
        assert "among 13" in answer(matrix_user, "a cat").text
        loop(matrix_user.client.room_invite(matrix_user.room, friend))
        assert "among 2" in answer(matrix_user, "a cat").text
        for guest, reason in ((other, "no collection that everyone"), (synapse.register(), "not on my list")):
            loop(matrix_user.client.room_invite(matrix_user.room, guest))
            assert reason in answer(matrix_user, "send 1").text

        matrix_user.meet(account, preset=nio.RoomPreset.public_chat)
        assert "open to people" in answer(matrix_user, "a cat").text
        matrix_user.meet(account, encrypted=False)
        loop(matrix_user.client.room_put_state(matrix_user.room, *WORLD_READABLE.values()))
        assert "open to people" in answer(matrix_user, "a cat").text


def test_someone_who_is_let_in_during_a_search_does_not_see_its_answer(
    bot, loop, library, synapse, account, matrix_user
):
    guests = [synapse.register()]

    class Interrupted:
        def restrict(self, collections):
            return self

        def ask(self, request):
            while guests:
                loop(matrix_user.client.room_invite(matrix_user.room, guests.pop()))
            return library.ask(request)

    with bot(services=Interrupted()):
        matrix_user.meet(account)
        reply = answer(matrix_user, "a cat")
    assert "just been let in" in reply.text and not reply.sheet


def test_a_message_without_its_key_and_a_broken_file_are_answered(bot, account, matrix_user, synapse, monkeypatch):
    monkeypatch.setattr(adapter, "KEY_SECONDS", 0.1)
    with bot():
        matrix_user.meet(account, encrypted=False)
        sealed = dict.fromkeys(("ciphertext", "device_id", "sender_key", "session_id"), "AAAA")
        matrix_user.send(sealed | {"algorithm": "m.megolm.v1.aes-sha2"}, "m.room.encrypted")
        assert "not given the key" in matrix_user.read().text
        for url, reason in (("mxc://localhost/gone", "would not give"), (f"{synapse.url}/health", "holds no file")):
            matrix_user.send({"msgtype": "m.image", "body": "a.jpg", "url": url})
            assert reason in matrix_user.read().text


def test_it_outlasts_an_outage_and_being_logged_out(bot, synapse, account, matrix_user, tmp_path, caplog):
    with bot():
        matrix_user.meet(account)
        sheet = answer(matrix_user, "a cat")
        synapse.stop()
        synapse.start()
        assert answer(matrix_user, "send 1").name == support.CAT

        def login():
            return Chats(tmp_path / "bot").note(f"matrix {synapse.url} {account}")

        first = login()
        logging.getLogger("some.library").error("%s, %s", PASSWORD, token := json.loads(first)[2])
        synapse.ask("v3/logout", {}, token)
        room = matrix_user.room
        matrix_user.meet(account)
        assert login() != first and cross_signed(synapse, matrix_user, account) == [True]
        assert "Tell me" in answer(matrix_user, "help").text
        matrix_user.room = room
        assert answer(matrix_user, "new search: a rocket").sheet
        matrix_user.write("send 1", about=sheet)
        assert matrix_user.read().name == support.CAT
    assert "[secret], [secret]" in caplog.text and PASSWORD not in caplog.text


def test_a_wrong_password_stops_the_bot_with_a_reason(loop, library, synapse, account, tmp_path):
    settings = BotSettings(**synapse.settings(account) | {"matrix_password": "not the one"})
    with pytest.raises(Invalid, match="Invalid username or password"):
        loop(running.run(library, settings, tmp_path, "default"))
