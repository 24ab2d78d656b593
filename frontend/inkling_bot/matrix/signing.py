"""Cross-signing, which nio lacks. Clients that follow MSC4153 share no room keys with a device that is not signed."""

import base64
import logging
import secrets
from typing import Any

from Crypto.Signature import eddsa
from nio import Api

from inkling_bot.chats import Chats
from inkling_bot.matrix.client import Client

log = logging.getLogger(__name__)


class _Key:
    def __init__(self, user: str, usage: str, chats: Chats) -> None:
        name = f"matrix {user} {usage} key"
        self._private = eddsa.import_private_key(
            bytes.fromhex(chats.note(name) or chats.keep(name, secrets.token_hex()))
        )
        public = _unpadded(self._private.public_key().export_key(format="raw"))
        self._user, self.id = user, f"ed25519:{public}"
        self.published = {"user_id": user, "usage": [usage], "keys": {self.id: public}}

    def signed(self, thing: dict[str, Any]) -> dict[str, Any]:
        bare = {name: value for name, value in thing.items() if name not in ("signatures", "unsigned")}
        signature = eddsa.new(self._private, "rfc8032").sign(Api.to_canonical_json(bare).encode())
        return bare | {"signatures": {self._user: {self.id: _unpadded(signature)}}}


async def cross_sign(client: Client, chats: Chats, password: str | None) -> None:
    """Sign this device. An identity that another client gave the account is replaced only if `password` is given."""
    user, device_id = client.user_id, client.device_id
    master, signer = _Key(user, "master", chats), _Key(user, "self_signing", chats)
    _, known = await client.post_json("keys/query", {"device_keys": {user: [device_id]}})
    device = known.get("device_keys", {}).get(user, {}).get(device_id)
    if not device or device["keys"][f"ed25519:{device_id}"] != client.olm.account.identity_keys["ed25519"]:
        log.warning("The Matrix server does not list this device's own keys, so I do not sign them")
        return
    identity = known.get("master_keys", {}).get(user)
    if not identity or master.id not in identity["keys"]:
        if identity and not password:
            log.warning(
                "%s was given an identity by another client, so this device is not cross-signed and some clients will "
                "not talk to it. If the account is the bot's alone, set INKLING_MATRIX_RESET_IDENTITY=true once.",
                user,
            )
            return
        keys = {"master_key": master.published, "self_signing_key": master.signed(signer.published)}
        status, answer = await client.post_json("keys/device_signing/upload", keys)
        if status == 401 and password:
            auth = {"type": "m.login.password", "identifier": {"type": "m.id.user", "user": user}}
            auth |= {"password": password, "session": answer.get("session", "")}
            status, answer = await client.post_json("keys/device_signing/upload", keys | {"auth": auth})
        if status != 200:
            log.warning(
                "The Matrix server refuses the cross-signing keys: %s", answer.get("error") or answer.get("msg")
            )
            return
    if signer.id not in device["signatures"][user]:
        status, answer = await client.post_json("keys/signatures/upload", {user: {device_id: signer.signed(device)}})
        if status != 200 or answer.get("failures"):
            log.warning("The Matrix server refuses this device's signature: %s", answer)


def _unpadded(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")
