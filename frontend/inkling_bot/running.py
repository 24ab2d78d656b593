"""Starts the platforms that are configured, and stops them."""

import asyncio
import logging
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from inkling.errors import Conflict, InklingError, Invalid, Unavailable
from inkling_bot.chats import Chats
from inkling_bot.conversation import Conversation, RestrictableAsker
from inkling_bot.desk import Desk
from inkling_bot.redaction import Secrets
from inkling_bot.settings import BotSettings

if TYPE_CHECKING:
    from inkling_bot.matrix import Matrix
    from inkling_bot.telegram import Telegram

log = logging.getLogger(__name__)


def check(settings: BotSettings) -> None:
    """Say what is missing before anything slow begins."""
    needed = ["aiogram"] * bool(settings.telegram_token) + ["nio", "vodozemac"] * bool(settings.matrix_server)
    if not needed:
        raise Invalid(
            "no platform is set up: set INKLING_TELEGRAM_TOKEN, or INKLING_MATRIX_SERVER, INKLING_MATRIX_USER and "
            "INKLING_MATRIX_PASSWORD. `inkling chat` needs neither"
        )
    if not all(map(find_spec, needed)):
        raise Unavailable("the bot needs the `chat` extra: in Inkling's folder, run pip install '.[chat]'")


async def run(services: RestrictableAsker, settings: BotSettings, folder: Path, collection: str) -> None:
    """Answer until cancelled. `folder` is the bot's own, and `collection` is for people who were given none."""
    secrets = Secrets(settings.telegram_token, settings.matrix_password)
    secrets.guard_logs()
    chats = Chats(folder)
    if not (allowed := settings.allowed(collection)):
        log.warning("INKLING_BOT_ALLOW is empty, so nobody is answered. Write to the bot, and your id will appear here")
    desk = Desk(Conversation(services, chats, settings.page_url), chats, allowed)
    try:
        lock = FileLock(folder / "bot.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict("another bot is running on this data folder") from None
    with lock:
        try:
            await _serve(_platforms(settings, folder, desk, chats, secrets), desk)
        except InklingError as error:
            raise type(error)(secrets.hidden(str(error))) from None
        except Exception:  # Python's own traceback would not be redacted
            log.exception("The bot has failed")
            raise InklingError("the bot has stopped; the log says why") from None


def _platforms(
    settings: BotSettings, folder: Path, desk: Desk, chats: Chats, secrets: Secrets
) -> list[Matrix | Telegram]:
    platforms: list[Matrix | Telegram] = []
    if settings.telegram_token:
        from inkling_bot import telegram

        platforms.append(telegram.Telegram(settings.telegram_token.get_secret_value(), settings.telegram_api, desk))
    if settings.matrix_server:
        from inkling_bot import matrix

        platforms.append(matrix.Matrix(settings, folder, desk, chats, secrets))
    return platforms


async def _serve(platforms: list[Matrix | Telegram], desk: Desk) -> None:
    tasks = [asyncio.create_task(platform.run()) for platform in platforms]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await desk.close()
        for platform in platforms:
            with suppress(Exception):
                await platform.close()
