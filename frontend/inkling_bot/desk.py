"""Between the platforms and the conversation: who is answered, from which collections, in order, and only once."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from cachetools import LRUCache

from inkling import limits, speech
from inkling.errors import Forbidden, InklingError, TooLarge, Unavailable
from inkling_bot.chats import Chats
from inkling_bot.conversation import Conversation
from inkling_bot.messages import Message, Reply
from inkling_bot.wording import sentence

log = logging.getLogger(__name__)

STRANGERS_REMEMBERED = 1_000
BACKLOG_SECONDS = 5
"""How long one chat's queue may hold up the messages of others."""
ANSWER_SECONDS = 3600
"""An answer that a platform keeps refusing must not block its chat for ever."""
CLOSING_SECONDS = 8
"""For answers that are under way; Docker kills after ten."""
UNREADABLE = "I read text, pictures and voice messages, and that is none of them"


class Platform(Protocol):
    name: str
    """It differs between accounts, since their chats and message ids are unrelated."""
    largest: int
    """The bytes of the largest file that can be sent."""

    async def readers(self, chat: str) -> set[str]:
        """Everyone else who can read the chat now. Raises `Forbidden` if they cannot be listed."""

    async def post(self, chat: str, reply: Reply, readers: set[str]) -> str:
        """Gives the new message's id.

        Raises `Forbidden` if others than `readers` would see a picture, and `Unavailable` if it may have arrived.
        """


@dataclass(frozen=True)
class Arrival:
    chat: str
    id: str
    sender: str
    read: Callable[[], Awaitable[Message | None]]
    """Downloads what is attached, so it is called only for those who are allowed. None needs no answer."""


def check_size(size: int, *, voice: bool, most: int = limits.UPLOAD_BYTES) -> None:
    if size > (most := min(most, speech.AUDIO_BYTES) if voice else most):
        raise TooLarge(f"that file is too large: I can take {most / 2**20:.0f} MiB at most")


class Desk:
    def __init__(self, conversation: Conversation, chats: Chats, allowed: Mapping[str, set[str]]) -> None:
        self._conversation, self._chats, self._allowed = conversation, chats, allowed
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._answering: set[asyncio.Task[None]] = set()
        self._open = True
        self._strangers: LRUCache[str, bool] = LRUCache(STRANGERS_REMEMBERED)

    def admits(self, person: str) -> bool:
        """A stranger gets no answer at all, and one line in the log, which is how an owner learns their own id."""
        if person not in self._allowed and person not in self._strangers:
            self._strangers[person] = True
            log.warning("Ignoring %r, who is not in INKLING_BOT_ALLOW", person)
        return person in self._allowed

    async def receive(self, platform: Platform, arrivals: list[Arrival]) -> None:
        """Returns once each is being answered, so that until then the platform keeps them in case of a restart."""
        begun = []
        for arrival in arrivals:
            if self.admits(arrival.sender):
                begun.append(asyncio.get_running_loop().create_future())
                self._answering.add(task := asyncio.create_task(self._in_turn(platform, arrival, begun[-1])))
                task.add_done_callback(self._answering.discard)
        if begun:
            await asyncio.wait(begun, timeout=BACKLOG_SECONDS)

    async def close(self) -> None:
        self._open = False
        if self._answering:
            _, late = await asyncio.wait(self._answering, timeout=CLOSING_SECONDS)
            for task in late:
                task.cancel()

    async def _in_turn(self, platform: Platform, arrival: Arrival, begun: asyncio.Future[None]) -> None:
        key = f"{platform.name} {arrival.chat}"
        async with self._turns[key]:
            ours = self._open and self._chats.claim(key, arrival.id)
            begun.set_result(None)
            if ours:
                await self._answer_or_excuse(platform, arrival, key)

    async def _answer_or_excuse(self, platform: Platform, arrival: Arrival, key: str) -> None:
        try:
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    await self._answer(platform, arrival, key)
                return
            except TimeoutError:
                excuse = "I could not get my answer through. Please ask again."
            except InklingError as error:
                excuse = sentence(str(error))
            except Exception:
                log.exception("A message in %s could not be answered", key)
                excuse = "Something went wrong with that message. The bot's log says what."
            await platform.post(arrival.chat, Reply(excuse), set())
        except Exception as error:
            log.warning("Nothing can be posted in %s: %s", key, error)

    async def _answer(self, platform: Platform, arrival: Arrival, key: str) -> None:
        readers = await platform.readers(arrival.chat) | {arrival.sender}
        if not readers <= self._allowed.keys():
            raise Forbidden("someone here is not on my list, so I show no pictures; write to me directly")
        if not (collections := sorted(set.intersection(*(self._allowed[reader] for reader in readers)))):
            raise Forbidden("there is no collection that everyone here may see; write to me directly")
        if not (message := await arrival.read()):
            return
        replies = self._conversation.answer(key, message, collections, platform.largest)
        while reply := await asyncio.to_thread(next, replies, None):
            try:
                posted = await platform.post(arrival.chat, reply, readers)
            except Exception as error:
                if reply.sheet and not isinstance(error, Unavailable):
                    self._chats.withdraw(key, reply.sheet.view)
                raise
            if reply.sheet:
                self._chats.mark_posted(key, reply.sheet.view, posted)
