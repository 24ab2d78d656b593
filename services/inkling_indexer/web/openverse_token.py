"""Openverse's access tokens, from the OAuth 2 client credentials grant."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from inkling_indexer.web.client import Client
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.sites import PAGE_BYTES, parsed
from inkling_indexer.web.urls import Address

TOKEN_PATH = "../auth_tokens/token/"
"""Relative to the search API's URL."""
EXPIRY_MARGIN_SECONDS = 600


class _Token(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: float


class TokenStore:
    """Caches the token in a file, because Openverse issues only five an hour for a client id."""

    def __init__(self, client: Client, api: Address, client_id: str, client_secret: str, directory: Path) -> None:
        self._client, self._endpoint = client, api.redirected(TOKEN_PATH)
        self._form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": client_secret}
        digest = hashlib.sha256(repr((self._endpoint.public, self._form)).encode()).hexdigest()
        self._file = directory / f"openverse-token-{digest[:16]}.json"

    def get_token(self) -> str:
        with suppress(OSError, ValidationError):
            token = _Token.model_validate_json(self._file.read_bytes())
            if time.time() < self._file.stat().st_mtime + token.expires_in - EXPIRY_MARGIN_SECONDS:
                return token.access_token
        return self.request_token()

    def request_token(self) -> str:
        reply = self._client.post_form(self._endpoint, self._form, size=PAGE_BYTES)
        if reply.status in (400, 401):
            raise Unfetched("it rejects INKLING_OPENVERSE_CLIENT_ID and INKLING_OPENVERSE_CLIENT_SECRET")
        token = parsed(_Token, reply, expected="an access token")
        with suppress(OSError):  # the next crawl requests another token
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with open(self._file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                stream.write(token.model_dump_json())
        return token.access_token
