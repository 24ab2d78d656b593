"""Telegram, by long polling."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import aiohttp
from aiogram import Bot, exceptions, methods, types
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from pydantic import Field, ValidationError

from inkling.errors import Forbidden, Invalid, Unavailable
from inkling_bot.desk import UNREADABLE, Arrival, Desk, check_size
from inkling_bot.messages import Message, Reply, shortened
from inkling_bot.pacing import Bucket, Outage, persist

log = logging.getLogger(__name__)

# The Bot API's limits.
DOWNLOAD_BYTES = 20 * 2**20
UPLOAD_BYTES = 50_000_000
CAPTION, TEXT = 1024, 4096
CHAT_RATE, CHAT_BURST, TOTAL_RATE = 1, 3, 30

POLL_SECONDS = 30
TRANSFER_SECONDS = 600
"""The largest file at 0.7 Mbit/s."""


class _Poll(methods.TelegramMethod[list[dict[str, Any]]]):
    """Gives updates unparsed. One that is newer than aiogram would otherwise block all that follow it."""

    __returning__ = list[dict[str, Any]]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int = POLL_SECONDS
    allowed_updates: list[str] = Field(default=["message", "callback_query"])


class _GetBotUser(methods.TelegramMethod[types.User]):
    """aiogram's `GetMe` requires every capability flag of the latest Bot API, which an older server omits."""

    __returning__ = types.User
    __api_method__ = "getMe"


class Telegram:
    largest = UPLOAD_BYTES

    def __init__(self, token: str, api: str, desk: Desk) -> None:
        self._bot = Bot(token, AiohttpSession(api=TelegramAPIServer.from_base(api)))
        self._desk = desk
        self.name = f"telegram {self._bot.id}"
        self._pace = Bucket(TOTAL_RATE, 1)
        self._paces: defaultdict[str, Bucket] = defaultdict(partial(Bucket, CHAT_RATE, CHAT_BURST))
        self._receipts: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        offset = None
        try:
            log.info("Listening on Telegram as @%s", (await self._call(_GetBotUser())).username)
            while True:
                updates = await self._call(_Poll(offset=offset))
                await self._desk.receive(self, [arrival for each in updates if (arrival := self._arrival(each))])
                # After a quiet week the ids start anywhere, so an offset is given only to confirm a batch.
                offset = updates[-1]["update_id"] + 1 if updates else None
        except exceptions.TelegramUnauthorizedError, exceptions.TelegramNotFound:
            raise Invalid("Telegram does not accept INKLING_TELEGRAM_TOKEN; ask BotFather for the token") from None

    async def close(self) -> None:
        await self._bot.session.close()

    async def readers(self, chat: str) -> set[str]:
        if int(chat) < 0:  # a private chat has its user's id, and all others are negative
            raise Forbidden("Telegram does not tell me who can read a group, so write to me directly")
        return {chat}

    async def post(self, chat: str, reply: Reply, readers: set[str]) -> str:
        method: methods.TelegramMethod[types.Message]
        caption = shortened(reply.text, CAPTION)
        if reply.sheet:
            rows = [[types.InlineKeyboardButton(text=b.label, callback_data=b.says) for b in r] for r in reply.buttons]
            photo = types.BufferedInputFile(reply.sheet.file.data, reply.sheet.file.name)
            keyboard = types.InlineKeyboardMarkup(inline_keyboard=rows)
            method = methods.SendPhoto(chat_id=chat, photo=photo, caption=caption, reply_markup=keyboard)
        elif reply.original:  # as a document, which Telegram does not recompress
            file = types.BufferedInputFile(reply.original.data, reply.original.name)
            method = methods.SendDocument(
                chat_id=chat, document=file, caption=caption, disable_content_type_detection=True
            )
        else:
            no_preview = types.LinkPreviewOptions(is_disabled=True)
            method = methods.SendMessage(
                chat_id=chat, text=shortened(reply.text, TEXT), link_preview_options=no_preview
            )
        await self._paces[chat].take()
        await self._pace.take()
        return str((await self._call(method, once=True)).message_id)

    def _arrival(self, fields: dict[str, Any]) -> Arrival | None:
        try:
            update = types.Update.model_validate(fields)
        except ValidationError:
            log.warning("Passing over a Telegram update that this aiogram cannot read")
            return None
        read: Callable[[], Awaitable[Message]]
        if (press := update.callback_query) and press.message:
            if self._desk.admits(str(press.from_user.id)):
                self._receipts.add(task := asyncio.create_task(self._acknowledge(press.id)))
                task.add_done_callback(self._receipts.discard)
            pressed = Message(press.data or "", about=str(press.message.message_id))
            chat, sender, read = press.message.chat, press.from_user, lambda: asyncio.sleep(0, pressed)
        elif (message := update.message) and message.from_user and _is_spoken(message):
            chat, sender, read = message.chat, message.from_user, partial(self._read, message)
        else:
            return None
        return Arrival(str(chat.id), str(update.update_id), str(sender.id), read)

    async def _acknowledge(self, press: str) -> None:
        """Stops the button's spinner. It expires within seconds, so it is not tried again."""
        with suppress(exceptions.AiogramError):
            await self._bot(methods.AnswerCallbackQuery(callback_query_id=press))

    async def _read(self, message: types.Message) -> Message:
        quoted = message.reply_to_message
        about = str(quoted.message_id) if quoted and quoted.photo and quoted.reply_markup else None
        text = message.text or message.caption or ""
        file: Any = message.voice or message.audio or message.document or (message.photo and message.photo[-1])
        if not file:
            if not message.text:
                raise Invalid(UNREADABLE)
            return Message(text, about=about)
        voice = bool(message.voice or message.audio) or (getattr(file, "mime_type", None) or "").startswith("audio/")
        check_size(file.file_size or 0, voice=voice, most=DOWNLOAD_BYTES)
        path = (await self._call(methods.GetFile(file_id=file.file_id))).file_path
        data = await persist(partial(self._download, path or ""))
        return Message(voice=data, about=about) if voice else Message(text, picture=data, about=about)

    async def _download(self, path: str) -> bytes:
        # aiohttp's errors quote the URL, and with it the token.
        try:
            file = await self._bot.download_file(path, timeout=TRANSFER_SECONDS)
        except (aiohttp.ClientError, TimeoutError) as error:
            if isinstance(error, aiohttp.ClientResponseError) and error.status < 500:
                raise Unavailable("Telegram would not give me that file; send it again") from None
            raise Outage(f"A file cannot be had from Telegram ({type(error).__name__})") from None
        assert file
        return file.read()

    async def _call[T](self, method: methods.TelegramMethod[T], *, once: bool = False) -> T:
        """Telegram cannot tell a repeat from a new message: `once` repeats only what has surely not arrived."""

        async def attempt() -> T:
            try:
                return await self._bot(method, TRANSFER_SECONDS if once else 2 * POLL_SECONDS)
            except exceptions.TelegramRetryAfter as error:
                raise Outage("Telegram asks for a pause", error.retry_after) from None
            except exceptions.TelegramEntityTooLarge:
                raise Unavailable("Telegram finds that file too large") from None
            except (exceptions.TelegramServerError, exceptions.TelegramConflictError) as error:
                raise Outage(f"Telegram says: {error.message}") from None
            except (exceptions.TelegramNetworkError, exceptions.ClientDecodeError) as error:
                if once and not isinstance(error.__cause__, aiohttp.ClientConnectorError):
                    raise Unavailable("my answer may have been lost; if you do not see it, ask again") from None
                raise Outage(f"Telegram cannot be reached ({type(error.__cause__).__name__})") from None

        return await persist(attempt)


def _is_spoken(message: types.Message) -> bool:
    """Not a notice, such as that a message was pinned."""
    return any(
        getattr(message, kind)
        for kind in ("text", "photo", "voice", "audio", "document", "sticker", "video", "video_note", "location")
    )
