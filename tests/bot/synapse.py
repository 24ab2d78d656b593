"""A real Synapse on loopback that federates with nobody, and a person who chats through it."""

import io
import json
import subprocess
import sys
import urllib.request
import uuid
from contextlib import suppress

import nio
from nio.crypto import decrypt_attachment

from inkling_bot.matrix.adapter import AS_EMOJI, REACTIONS
from tests.bot.harness import Seen, free_port, until

PASSWORD = "a password that must stay secret"
UNLIMITED = {"per_second": 1000, "burst_count": 1000}


class Synapse:
    def __init__(self, folder):
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http", "resources": [{"names": ["client"]}]}
        config = {
            "server_name": "localhost",
            "listeners": [listener],
            "database": {"name": "sqlite3", "args": {"database": str(folder / "synapse.db")}},
            "media_store_path": str(folder / "media"),
            "signing_key": "ed25519 a_test " + "A" * 43,
            "macaroon_secret_key": "test",
            "bcrypt_rounds": 4,
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "send_federation": False,
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "rc_login": {"address": UNLIMITED, "account": UNLIMITED},
            **dict.fromkeys(("rc_message", "rc_registration", "rc_room_creation"), UNLIMITED),
        }
        self._folder = folder
        (folder / "synapse.yaml").write_text(json.dumps(config))

    def start(self):
        command = [sys.executable, "-m", "synapse.app.homeserver", "-c", "synapse.yaml"]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        until(self._answers)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def ask(self, path, body=None, token=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        with urllib.request.urlopen(
            urllib.request.Request(f"{self.url}/_matrix/client/{path}", data, headers)
        ) as reply:
            return json.load(reply)

    def register(self):
        account = {"username": f"u{uuid.uuid4().hex[:8]}", "password": PASSWORD, "auth": {"type": "m.login.dummy"}}
        return self.ask("v3/register", account | {"inhibit_login": True})["user_id"]

    def settings(self, user):
        return {"matrix_server": self.url, "matrix_user": user, "matrix_password": PASSWORD}

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(OSError):
            return self.ask("versions")


class MatrixUser:
    """It syncs only while it waits for something."""

    def __init__(self, loop, server, folder):
        self._loop, self.id, self.room, self.inbox = loop, server.register(), None, []
        self.client = nio.AsyncClient(server.url, self.id, store_path=str(folder))
        loop(self.client.login(PASSWORD))
        self.sync()

    def invite(self, bot, *others, encrypted=True, **options):
        state = [nio.EnableEncryptionBuilder().as_dict()] if encrypted else []
        self.room = self._loop(self.client.room_create(invite=[bot, *others], initial_state=state, **options)).room_id
        self.bot, self.inbox, self.reactions = bot, [], []

    def meet(self, bot, *others, **options):
        self.invite(bot, *others, **options)
        until(lambda: self.sync(100) or self.has_joined(bot))

    def has_joined(self, user):
        room = self.client.rooms.get(self.room)
        return room and user in room.users and user not in room.invited_users

    def sync(self, milliseconds=0):
        synced = self._loop(self.client.sync(milliseconds))
        if self.client.should_upload_keys:
            self._loop(self.client.keys_upload())
        if self.client.should_query_keys:
            self._loop(self.client.keys_query())
        for event in synced.rooms.join[self.room].timeline.events if self.room in synced.rooms.join else ():
            if event.sender == self.bot and isinstance(event, nio.ReactionEvent):
                self.reactions.append((event.reacts_to, REACTIONS[event.key.replace(AS_EMOJI, "")]))
            elif event.sender == self.bot and isinstance(event, nio.RoomMessage | nio.MegolmEvent):
                self.inbox.append(event)

    def send(self, content, kind="m.room.message"):
        return self._loop(self.client.room_send(self.room, kind, content, ignore_unverified_devices=True)).event_id

    def write(self, text, about=None):
        relation = {"m.relates_to": {"m.in_reply_to": {"event_id": about.id}}} if about else {}
        return self.send({"msgtype": "m.text", "body": f"> quoted\n\n{text}" if about else text, **relation})

    def speak(self, clip):
        self.send({"msgtype": "m.audio", "body": "Voice message", "org.matrix.msc3245.voice": {}, **self._upload(clip)})

    def show(self, picture, caption=None):
        self.send(
            {"msgtype": "m.image", "body": caption or "IMG_1.jpg", "filename": "IMG_1.jpg", **self._upload(picture)}
        )

    def press(self, sheet, says):
        key = next(key for key, meaning in REACTIONS.items() if meaning == says) + AS_EMOJI
        self.send({"m.relates_to": {"rel_type": "m.annotation", "event_id": sheet.id, "key": key}}, "m.reaction")

    def read(self):
        until(lambda: self.inbox or self.sync(1000))
        event = self.inbox.pop(0)
        content = event.source["content"]
        assert event.decrypted == self.client.rooms[self.room].encrypted
        seen = Seen(event.event_id, content["body"])
        if content["msgtype"] == "m.notice":
            return seen
        data = self._loop(self.client.download(event.url)).body
        if event.decrypted:
            data = decrypt_attachment(data, event.key["k"], event.hashes["sha256"], event.iv)
        if content["msgtype"] == "m.image":
            return seen._replace(sheet=data)
        return seen._replace(file=data, name=content["filename"])

    def _upload(self, data):
        encrypted = self.client.rooms[self.room].encrypted
        uploaded, keys = self._loop(self.client.upload(io.BytesIO(data), encrypt=encrypted, filesize=len(data)))
        place = {"file": keys | {"url": uploaded.content_uri}} if encrypted else {"url": uploaded.content_uri}
        return place | {"info": {"size": len(data)}}
