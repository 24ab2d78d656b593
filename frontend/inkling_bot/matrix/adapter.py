"""From Matrix events to messages, and from replies to events."""

import asyncio
import json
import logging
import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import nio

from inkling.errors import Forbidden, Invalid
from inkling_bot.chats import Chats
from inkling_bot.desk import UNREADABLE, Arrival, Desk, check_size
from inkling_bot.matrix.client import Client, Refused, checked
from inkling_bot.matrix.signing import cross_sign
from inkling_bot.messages import Message, Reply
from inkling_bot.pacing import Bucket
from inkling_bot.redaction import Secrets
from inkling_bot.settings import BotSettings
from inkling_bot.wording import LETTERS

log = logging.getLogger(__name__)

REACTIONS = {
    "\N{LEFTWARDS BLACK ARROW}": "back",
    "\N{BLACK RIGHTWARDS ARROW}": "more",
    "\N{CAMERA}": "as a photo",
    "\N{PENCIL}": "as a drawing",
    "\N{ARTIST PALETTE}": "as a painting",
    **{chr(ord("\N{REGIONAL INDICATOR SYMBOL LETTER A}") + place): letter for place, letter in enumerate(LETTERS)},
    "\N{SQUARED NEW}": "new search",
    **{f"{number}\N{COMBINING ENCLOSING KEYCAP}": f"like {number}" for number in range(1, 10)},
}
AS_EMOJI = "\N{VARIATION SELECTOR-16}"
_OFFERED = {says: key for key, says in REACTIONS.items() if not says.startswith(("like", "new"))}

RATE, BURST = 0.2, 10
"""Synapse's default limit for events."""
RESERVE = 4
"""Reactions count against the limit, so they are offered only while this many answers could still go at once."""
UPLOAD_BYTES = 50 * 2**20
"""Synapse's default, for a server that states no limit."""
MOST_UPLOAD_BYTES = 256 * 2**20
SYNC = {"room": {"timeline": {"limit": 100}, "ephemeral": {"types": []}}, "presence": {"types": []}}
POLL_SECONDS, KEY_POLL_SECONDS = 30, 1
KEY_SECONDS = 15
"""How long the key to a message may trail it."""
STALE_SECONDS = 24 * 3600
"""Older messages are not answered; Telegram drops them at the same age."""


class Matrix:
    largest = UPLOAD_BYTES

    def __init__(self, settings: BotSettings, folder: Path, desk: Desk, chats: Chats, secrets: Secrets) -> None:
        assert settings.matrix_password
        self._settings, self._folder, self._desk, self._chats, self._secrets = settings, folder, desk, chats, secrets
        self._password = settings.matrix_password.get_secret_value()
        self._account = f"matrix {settings.matrix_server} {settings.matrix_user}"
        self.name = "matrix"  # the ids of rooms and events are global
        self._client = self._new_client()
        self._pace = Bucket(RATE, BURST)
        self._joining: dict[str, asyncio.Task[None]] = {}
        self._locked: list[tuple[float, str, Any]] = []
        # Whatever was said before this data folder knew the account may have been answered from another.
        first = f"{self._account} since"
        self._since = float(chats.note(first) or chats.keep(first, str(time.time())))

    async def run(self) -> None:
        while True:
            try:
                await self._log_in()
                await self._listen()
            except Refused as error:
                if error.code != "M_UNKNOWN_TOKEN":
                    raise Invalid(f"the Matrix server refuses {self._settings.matrix_user}: {error}") from None
                log.warning("The bot was logged out of Matrix; logging in as a new device")
                self._chats.keep(self._account, "")
                await self.close()
                self._client = self._new_client()

    async def close(self) -> None:
        for task in self._joining.values():
            task.cancel()
        await self._client.close()

    async def readers(self, chat: str) -> set[str]:
        """From the server itself, since the last sync may be behind."""
        state = (await checked(partial(self._client.room_get_state, chat))).events
        rules = {event["type"]: event["content"] for event in state if not event["state_key"]}
        if (
            rules.get("m.room.join_rules", {}).get("join_rule", "invite") not in ("invite", "knock")
            or rules.get("m.room.history_visibility", {}).get("history_visibility") == "world_readable"
        ):
            raise Forbidden("this room is open to people who were not invited, so I show no pictures here")
        if "m.room.encryption" in rules:
            self._client.rooms[chat].encrypted = True
        members = (event for event in state if event["type"] == "m.room.member")
        present = {event["state_key"] for event in members if event["content"]["membership"] in ("join", "invite")}
        return present - {self._client.user_id}

    async def post(self, chat: str, reply: Reply, readers: set[str]) -> str:
        content: dict[str, Any] = {"msgtype": "m.notice", "body": reply.text, "m.mentions": {}}
        if file := reply.sheet.file if reply.sheet else reply.original:
            info: dict[str, Any] = {"mimetype": file.media_type, "size": len(file.data)}
            info |= {"w": reply.sheet.width, "h": reply.sheet.height} if reply.sheet else {}
            content |= {"msgtype": "m.image" if reply.sheet else "m.file", "filename": file.name, "info": info}
            content |= await self._client.attach(file, encrypted=self._client.rooms[chat].encrypted)
        if readers and not await self.readers(chat) <= readers:
            raise Forbidden("someone has just been let in, so I have kept my answer back; ask again")
        posted = await self._send(chat, "m.room.message", content)
        for key in (_OFFERED[button.says] for row in reply.buttons for button in row if button.says in _OFFERED):
            if self._pace.tokens >= RESERVE + 1:
                relation = {"rel_type": "m.annotation", "event_id": posted, "key": key + AS_EMOJI}
                with suppress(Refused):
                    await self._send(chat, "m.reaction", {"m.relates_to": relation})
        return posted

    def _new_client(self) -> Client:
        config = nio.AsyncClientConfig(backoff_factor=0.25, max_timeout_retry_wait_time=30)
        return Client(self._settings.matrix_server, self._settings.matrix_user, None, str(self._folder), config)

    async def _log_in(self) -> None:
        client = self._client
        log.info("Connecting to %s", client.homeserver)
        if login := self._chats.note(self._account):
            client.restore_login(*json.loads(login))
        else:
            await checked(partial(client.login, self._password, "Inkling"))
            self._chats.keep(self._account, json.dumps([client.user_id, client.device_id, client.access_token]))
        self._secrets.add(client.access_token)
        await checked(client.whoami)
        if client.should_upload_keys:
            await checked(client.keys_upload)
        await cross_sign(client, self._chats, self._password if self._settings.matrix_reset_identity else None)
        with suppress(Refused):
            stated = (await checked(client.content_repository_config)).upload_size
            self.largest = min(stated or UPLOAD_BYTES, MOST_UPLOAD_BYTES)
        log.info("Listening on Matrix as %s", client.user_id)

    async def _listen(self) -> None:
        """Each start syncs from nothing, which brings the rooms' state, waiting invitations and missed messages."""
        client = self._client
        while True:
            seconds = KEY_POLL_SECONDS if self._locked else POLL_SECONDS
            synced = await checked(partial(client.sync, 1000 * seconds, SYNC))
            await client.exchange_keys()
            for room in synced.rooms.invite:
                invitation = client.invited_rooms.get(room)
                if invitation and invitation.inviter and self._desk.admits(invitation.inviter):
                    self._accept(room)
            give_up = time.monotonic() + KEY_SECONDS
            fresh = [(give_up, room, event) for room, new in synced.rooms.join.items() for event in new.timeline.events]
            events, self._locked = self._locked + fresh, []
            await self._desk.receive(self, [arrival for each in events if (arrival := self._arrival(*each))])

    def _accept(self, room: str) -> None:
        """In the background: a room on a server that is down would otherwise keep the bot from all others."""

        async def join() -> None:
            with suppress(Refused):  # withdrawn
                await checked(partial(self._client.join, room))

        if room not in self._joining:
            self._joining[room] = asyncio.create_task(join())
            self._joining[room].add_done_callback(lambda _: self._joining.pop(room))

    def _arrival(self, give_up: float, room: str, event: Any) -> Arrival | None:
        source = event.source
        sender, sent = source.get("sender"), source.get("origin_server_ts", 0) / 1000
        if sender == self._client.user_id or sent < max(self._since, time.time() - STALE_SECONDS):
            return None
        if isinstance(event, nio.MegolmEvent) and self._desk.admits(sender):
            try:
                source = self._client.decrypt_event(event).source
            except nio.EncryptionError:
                if time.monotonic() < give_up:
                    self._locked.append((give_up, room, event))
                    return None
        if not _is_for_us(source):
            return None
        return Arrival(room, event.source["event_id"], sender, partial(self._read, room, source))

    async def _read(self, room: str, source: dict[str, Any]) -> Message | None:
        content = source["content"]
        relation = content.get("m.relates_to", {})
        if source["type"] == "m.room.encrypted":
            raise Invalid("I was not given the key to that message; please send it again")
        if source["type"] == "m.reaction":
            sheet = await self._sheet(room, relation["event_id"])
            return Message(_meaning(relation) or "", about=sheet) if sheet else None
        text, about = str(content.get("body", "")), None
        if quoted := relation.get("m.in_reply_to", {}).get("event_id"):
            text = re.sub(r"\A(?:>.*\n)+\n", "", text)  # older clients repeat what they reply to
            about = await self._sheet(room, quoted)
        if (kind := content["msgtype"]) == "m.text":
            return Message(text, about=about)
        if kind not in ("m.image", "m.audio", "m.file"):
            raise Invalid(UNREADABLE)
        info = content.get("info") or {}
        voice = kind == "m.audio" or str(info.get("mimetype")).startswith("audio/")
        check_size(info.get("size") or 0, voice=voice)
        data = await self._client.attachment(content, partial(check_size, voice=voice))
        caption = text if content.get("filename", text) != text else ""
        return Message(voice=data, about=about) if voice else Message(caption, picture=data, about=about)

    async def _sheet(self, room: str, event_id: str) -> str | None:
        """The id, if it may be that of one of our sheets. Those of an earlier device can no longer be decrypted."""
        with suppress(Refused):
            event = (await checked(partial(self._client.room_get_event, room, event_id))).event
            sheet = isinstance(event, nio.MegolmEvent) or event.source["content"].get("msgtype") == "m.image"
            if sheet and event.sender == self._client.user_id:
                return event_id
        return None

    async def _send(self, room: str, kind: str, content: dict[str, Any]) -> str:
        self._pace.spend()
        # The server takes one transaction once, however often an outage makes us send it.
        send = partial(self._client.room_send, room, kind, content, str(uuid4()), ignore_unverified_devices=True)
        return (await checked(send)).event_id


def _meaning(relation: dict[str, Any]) -> str | None:
    return REACTIONS.get(str(relation.get("key")).replace(AS_EMOJI, ""))


def _is_for_us(source: dict[str, Any]) -> bool:
    """Not an edit, a reaction that means nothing here, or a notice, which by convention no bot answers."""
    content = source.get("content") or {}
    relation = content.get("m.relates_to", {})
    if not isinstance(relation, dict) or relation.get("rel_type") == "m.replace":
        return False
    if source.get("type") == "m.reaction":
        return bool(_meaning(relation))
    if source.get("type") == "m.room.encrypted":
        return "ciphertext" in content
    return source.get("type") == "m.room.message" and content.get("msgtype") not in (None, "m.notice")
