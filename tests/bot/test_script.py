"""One script for both platforms: from a spoken sentence, through a doodle and "back", to the right original."""

import io

import pytest
from PIL import Image

from inkling_runtime.wiring import Runtime, connect, service_names
from tests import support
from tests.bot.figures import photographed
from tests.speech.voices import require_speech, spoken


@pytest.fixture(params=["matrix", "telegram"])
def platform(request):
    """A person, the bot's settings, and how the two first meet."""
    user = request.getfixturevalue(f"{request.param}_user")
    if request.param == "telegram":
        return user, request.getfixturevalue("telegram").settings | {"bot_allow": "7"}, lambda: None
    synapse = request.getfixturevalue("synapse")
    bot = synapse.register()
    return user, synapse.settings(bot) | {"bot_allow": user.id}, lambda: user.meet(bot, encrypted=True)


def test_from_a_spoken_sentence_to_the_original(platform, loop, library, photos, tmp_path):
    user, settings, meet = platform
    require_speech(library)
    with loop.bot(library, tmp_path / "bot", **settings):
        meet()
        user.speak(spoken("show me coffee on the table"))
        first = user.read()
        assert "Heard: “" in first.text and "Understood: “coffee on the table”" in first.text
        assert Image.open(io.BytesIO(first.sheet)).size == (1280, 1040)

        user.show(photographed(support.doodle()))
        second = user.read()
        assert "Understood: your drawing" in second.text and second.sheet != first.sheet

        user.write("back")
        assert user.read().sheet == first.sheet

        user.write("send 1")
        sent = user.read()
        assert (sent.name, sent.file) == (support.COFFEE, (photos / support.COFFEE).read_bytes())


def test_buttons_and_replies_refer_to_their_own_sheet_after_a_restart(platform, loop, library, photos, tmp_path):
    user, settings, meet = platform
    with loop.bot(library, tmp_path / "bot", **settings):
        meet()
        user.write("a cat")
        cats = user.read()
        user.show((photos / support.ROCKET).read_bytes(), "new search")
        assert "your photo" in user.read().text
    user.write("send 1")  # while the bot is down
    with loop.bot(library, tmp_path / "bot", **settings):
        assert user.read().name == support.ROCKET  # and nothing earlier is answered again
        user.write("send 1", about=cats)
        assert user.read().name == support.CAT
        user.press(cats, "more")
        more = user.read()
        assert "a cat" in more.text and "Places 10 to 12 of 12" in more.text


def test_the_bot_works_through_the_broker(broker_url, prefix, loop, library, telegram, telegram_user, photos, tmp_path):
    require_speech(library)
    settings = library.resources.settings.model_copy(update={"broker": broker_url, "queue_prefix": prefix})
    with Runtime(settings) as workers, connect(settings) as front:
        for name in service_names():
            workers.host(name)
        with loop.bot(front, tmp_path, bot_allow="7", **telegram.settings):
            telegram_user.speak(spoken("show me coffee on the table"))
            assert telegram_user.read().sheet
            telegram_user.write("send 1")
            assert telegram_user.read().file == (photos / support.COFFEE).read_bytes()
