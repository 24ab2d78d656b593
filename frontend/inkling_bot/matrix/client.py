"""nio's client, with errors that are raised, and the few calls that it lacks."""

import io
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import aiohttp
import nio
from nio.crypto import decrypt_attachment

from inkling.errors import Invalid, TooLarge, Unavailable
from inkling_bot.messages import File
from inkling_bot.pacing import Outage, persist

TRANSFER_SECONDS = 600
CHUNK_BYTES = 2**16


class Refused(Exception):
    def __init__(self, code: str | None, reason: str) -> None:
        super().__init__(f"{reason} ({code})")
        self.code = code


async def checked(call: Callable[[], Awaitable[Any]]) -> Any:
    """nio waits out lost connections and rate limits, but returns all else, even a proxy's 502, as a response."""

    async def attempt() -> Any:
        try:
            result = await call()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Outage(f"The Matrix server cannot be reached ({type(error).__name__})") from None
        response = result[0] if isinstance(result, tuple) else result
        if isinstance(response, nio.ErrorResponse):
            _check_available(status := response.transport_response.status)
            if status == 404 and not response.status_code:  # how some proxies say that the server is down
                raise Outage("No Matrix server answers at INKLING_MATRIX_SERVER")
            if status == 413:
                raise TooLarge("the server finds that file too large")
            raise Refused(response.status_code, response.message)
        return result

    return await persist(attempt)


def _check_available(status: int) -> None:
    if status >= 500 or status == 429:
        raise Outage(f"The Matrix server answers with status {status}")


class Client(nio.AsyncClient):
    async def post_json(self, path: str, body: dict[str, Any]) -> tuple[int, dict[str, Any]]:
        async def attempt() -> tuple[int, dict[str, Any]]:
            async with await self.send(
                "POST", f"/_matrix/client/v3/{path}", json.dumps(body), self._headers()
            ) as reply:
                _check_available(reply.status)
                return reply.status, await reply.json()

        return await checked(attempt)

    async def exchange_keys(self) -> None:
        """What fails here is still due after the next sync."""
        with suppress(aiohttp.ClientError):
            if self.should_upload_keys:
                await self.keys_upload()
            if self.should_query_keys:
                await self.keys_query()
            if self.should_claim_keys:
                await self.keys_claim(self.get_users_for_key_claiming())
            await self.send_to_device_messages()

    async def attach(self, file: File, *, encrypted: bool) -> dict[str, Any]:
        """Upload a file, and give the fields by which a message refers to it."""
        name, size = None if encrypted else file.name, len(file.data)
        upload = partial(self.upload, lambda *_: io.BytesIO(file.data), file.media_type, name, encrypted, filesize=size)
        uploaded, keys = await checked(upload)
        return {"file": keys | {"url": uploaded.content_uri}} if encrypted else {"url": uploaded.content_uri}

    async def attachment(self, content: dict[str, Any], check: Callable[[int], None]) -> bytes:
        """A message's file. `check` sees its size as it grows, since the size that a message states may be wrong."""
        sealed = content.get("file")
        if not (found := re.fullmatch(r"mxc://(\w[\w.:-]*/[\w-]+)", str((sealed or content).get("url")))):
            raise Invalid("that message holds no file")
        path, data = f"/_matrix/client/v1/media/download/{found[1]}", bytearray()
        try:
            async with await self.send("GET", path, None, self._headers(), timeout=TRANSFER_SECONDS) as reply:
                reply.raise_for_status()
                async for chunk in reply.content.iter_chunked(CHUNK_BYTES):
                    data += chunk
                    check(len(data))
        except aiohttp.ClientError, TimeoutError:
            raise Unavailable("the server would not give me that file; send it again") from None
        if not sealed:
            return bytes(data)
        try:
            return decrypt_attachment(bytes(data), sealed["key"]["k"], sealed["hashes"]["sha256"], sealed["iv"])
        except nio.EncryptionError, KeyError:
            raise Invalid("that file cannot be decrypted; send it again") from None

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.access_token}", "Content-Type": "application/json"}
