"""The part of Telegram's Bot API that the bot uses, with its documented limits, and a person who chats through it."""

import asyncio
import io
import itertools
import json
import time
from collections import defaultdict
from contextlib import suppress

from aiohttp import web
from PIL import Image

from tests.bot.harness import Seen, free_port, until

TOKEN = "123456:mock-token_that-must-stay-secret"
BOT = {"id": 123456, "is_bot": True, "first_name": "Inkling", "username": "inkling_bot"}


def refusal(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return web.json_response(body | ({"parameters": parameters} if parameters else {}), status=status)


class MockTelegram:
    def __init__(self):
        self.port = free_port()
        self.settings = {"telegram_token": TOKEN, "telegram_api": f"http://127.0.0.1:{self.port}"}
        self.updates, self.files, self.calls = [], {}, []
        self.sent = defaultdict(list)
        """By chat: each message, with its file's bytes."""
        self.faults = defaultdict(list)
        """By method: what happens to its next calls. A response is given; "drop" does the work and hangs up."""
        self.unanswered = set()
        self.forgetful = False
        """Updates are delivered again to a bot that restarts, as if its confirmation had been lost."""
        self.ids = itertools.count(1)
        self._news = asyncio.Event()

    async def start(self):
        app = web.Application(client_max_size=50 * 2**20)
        app.add_routes([web.post("/bot{token}/{method}", self._call), web.get("/file/bot{token}/{path}", self._file)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()

    async def stop(self):
        await self._runner.cleanup()

    async def push(self, **update):
        self.updates.append({"update_id": next(self.ids), **update})
        self._news.set()

    async def _file(self, request):
        if self.faults["file"]:
            return self.faults["file"].pop(0)
        return web.Response(body=self.files[request.match_info["path"]])

    async def _call(self, request):
        if request.match_info["token"] != TOKEN:
            return refusal(401, "Unauthorized")
        method, form = request.match_info["method"], await request.post()
        self.calls.append((method, time.monotonic()))
        if isinstance(fault := self.faults[method] and self.faults[method].pop(0), web.Response):
            return fault
        try:
            result = await getattr(self, method)(form)
        except AssertionError as error:
            return refusal(400, f"Bad Request: {error}")
        if fault == "drop":
            request.transport.close()
        return web.json_response({"ok": True, "result": result})

    async def getMe(self, form):
        self._delivered = 0
        return BOT

    async def getUpdates(self, form):
        self._delivered = max(self._delivered, int(form.get("offset", 0)))
        if not self.forgetful:
            self.updates = self._waiting()
        if not self._waiting():
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), int(form["timeout"]))
        return self._waiting()[:100]

    def _waiting(self):
        return [update for update in self.updates if update["update_id"] >= self._delivered]

    async def getFile(self, form):
        assert len(self.files[form["file_id"]]) <= 20 * 2**20, "file is too big"
        return {"file_id": form["file_id"], "file_unique_id": form["file_id"], "file_path": form["file_id"]}

    async def answerCallbackQuery(self, form):
        self.unanswered.remove(form["callback_query_id"])
        return True

    async def sendMessage(self, form):
        assert 1 <= _length(form["text"]) <= 4096, "message is too long"
        return self._sent(form, None, text=form["text"])

    async def sendPhoto(self, form):
        data, _ = _attached(form, "photo")
        width, height = Image.open(io.BytesIO(data)).size
        assert len(data) <= 10**7 and width + height <= 10_000 and 1 / 20 <= width / height <= 20, "wrong dimensions"
        rows = (markup := json.loads(form["reply_markup"]))["inline_keyboard"]
        assert max(map(len, rows)) <= 8 and sum(map(len, rows)) <= 100, "reply markup is too long"
        assert all(1 <= len(key["callback_data"].encode()) <= 64 for row in rows for key in row), "BUTTON_DATA_INVALID"
        return self._sent(form, data, photo=[self.stored(data, width=width, height=height)], reply_markup=markup)

    async def sendDocument(self, form):
        data, name = _attached(form, "document")
        return self._sent(form, data, document=self.stored(data, file_name=name))

    def stored(self, data, **fields):
        self.files[name := f"file{next(self.ids)}"] = data
        return {"file_id": name, "file_unique_id": name, "file_size": len(data), **fields}

    def message(self, chat, sender, **fields):
        place = {"id": chat, "type": "private" if chat > 0 else "group"}
        return {"message_id": next(self.ids), "date": int(time.time()), "chat": place, "from": sender, **fields}

    def _sent(self, form, data, **fields):
        assert _length(form.get("caption", "")) <= 1024, "message caption is too long"
        assert "parse_mode" not in form, "can't parse entities"
        message = self.message(chat := int(form["chat_id"]), BOT, caption=form.get("caption"), **fields)
        self.sent[chat].append((message, data))
        return message


def _length(text):
    return len(text.encode("utf-16-le")) // 2


def _attached(form, field):
    part = form[form[field].removeprefix("attach://")]
    return part.file.read(), part.filename


class TelegramUser:
    def __init__(self, loop, server, id, chat=None):
        self._loop, self._server, self._chat, self._read = loop, server, chat or id, 0
        self._me = {"id": id, "is_bot": False, "first_name": "Someone"}
        self.inbox = server.sent[self._chat]

    def send(self, **fields):
        self._loop(self._server.push(message=self._server.message(self._chat, self._me, **fields)))

    def write(self, text, about=None):
        self.send(text=text, **({"reply_to_message": self._message(about)} if about else {}))

    def speak(self, clip):
        self.send(voice=self._server.stored(clip, duration=3, mime_type="audio/ogg"))

    def show(self, picture, caption=None):
        sizes = [self._server.stored(data, width=side, height=side) for data, side in ((b"small", 90), (picture, 800))]
        self.send(photo=sizes, caption=caption)

    def press(self, sheet, says):
        message = self._message(sheet)
        assert says in [key["callback_data"] for row in message["reply_markup"]["inline_keyboard"] for key in row]
        self._server.unanswered.add(id := str(next(self._server.ids)))
        press = {"id": id, "from": self._me, "message": message, "chat_instance": "1", "data": says}
        self._loop(self._server.push(callback_query=press))

    def read(self):
        until(lambda: len(self.inbox) > self._read)
        message, data = self.inbox[self._read]
        self._read += 1
        seen = Seen(message["message_id"], message.get("text") or message["caption"])
        if "document" in message:
            return seen._replace(file=data, name=message["document"]["file_name"])
        return seen._replace(sheet=data)

    def _message(self, seen):
        return next(message for message, _ in self.inbox if message["message_id"] == seen.id)
