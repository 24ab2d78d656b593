"""Rejections keep their effect, and a chat cannot search the text of other collections."""

import shutil

import pytest

from inkling.library import Annotate, ListPictures
from inkling.sessions import AddStages, CreateSession, EditStage, GetResults
from inkling_bot.chats import Chats
from inkling_bot.conversation import Conversation
from inkling_bot.messages import Message
from inkling_runtime import registry
from inkling_runtime.wiring import connect, mode_names
from tests.support import index, random_pictures


@pytest.fixture
def runtime(settings, tmp_path, monkeypatch):
    for mode in set(mode_names()) - {"text", "color", "feedback"}:
        monkeypatch.delitem(registry.modes(), mode)
    with connect(settings) as runtime:
        index(runtime, random_pictures(tmp_path / "pictures", range(8)))
        yield runtime


@pytest.fixture
def send_message(runtime, tmp_path):
    """Return a function that sends a message and returns the ids on the latest sheet."""
    chats = Chats(tmp_path / "bot")

    def send(text, **options):
        list(Conversation(runtime, chats, **options).answer("chat", Message(text), ["default"], 10**8))
        return chats.load("chat", ["default"]).views[-1].shown

    return send


def test_a_rejected_picture_does_not_return_after_narrowing_and_a_second_round_ranks(send_message):
    rejected_id = send_message("mostly purple")[0]
    send_message("not 1")
    narrowed_ids = send_message("only those, mostly purple")
    assert narrowed_ids
    assert rejected_id not in narrowed_ids
    assert send_message("not 1")[-1] == narrowed_ids[0]


def test_a_rejection_added_to_a_feedback_stage_before_a_whitelist_takes_effect(runtime):
    session = runtime.ask(CreateSession()).id
    ids = [picture.id for picture in runtime.ask(ListPictures()).pictures]
    feedback = {"mode": "feedback", "examples": [{"image": {"id": ids[0]}}]}
    narrowing = {"mode": "color", "text": "red", "combine": "whitelist", "keep": 8}
    node = runtime.ask(AddStages(session=session, stages=[feedback, narrowing])).current
    feedback["examples"].append({"image": {"id": ids[1]}, "weight": -1})
    runtime.ask(EditStage(session=session, node=1, stage=feedback))
    assert {hit.id for hit in runtime.ask(GetResults(session=session, node=node)).hits} == set(ids) - {ids[1]}


def test_a_chat_does_not_find_a_keyword_from_a_private_collection(runtime, send_message, tmp_path):
    (private_directory := tmp_path / "private").mkdir()
    shutil.copy(tmp_path / "pictures/3.png", private_directory)
    index(runtime, private_directory, collection="private")
    [picture] = runtime.ask(ListPictures(collection="private")).pictures
    runtime.ask(Annotate(picture=picture.id, keywords=["secret"]))
    assert send_message("keyword:secret", is_owner=True) == [picture.id]
    send_message("new search")
    assert send_message("keyword:secret") == []
