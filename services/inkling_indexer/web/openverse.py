"""Openverse's image search: https://api.openverse.org/v1/."""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from inkling_indexer.web.client import Client
from inkling_indexer.web.errors import RateLimitedError
from inkling_indexer.web.exchange import Reply
from inkling_indexer.web.openverse_token import TokenStore
from inkling_indexer.web.sites import PAGE_BYTES, Found, asking, found, parsed, plain
from inkling_indexer.web.urls import Address

NAME = "Openverse"
API = "https://api.openverse.org/v1/images/"

ANONYMOUS_PAGE_SIZE = 20
AUTHENTICATED_PAGE_SIZE = 48
"""At most 50 are allowed, and page number times page size may not exceed DEPTH."""
DEPTH = 240
PAGE_SECONDS = 3.0
ANONYMOUS_LIMIT_ADVICE = (
    "Without an account, Openverse answers 10 searches a day. To get more, give --contact an e-mail address, which "
    "lets Inkling search Wikimedia Commons, or set INKLING_OPENVERSE_CLIENT_ID and INKLING_OPENVERSE_CLIENT_SECRET"
)
_UNVERIFIED_ADVICE = "Openverse applies its anonymous limit until the application's e-mail address is verified"

# Free to use in the sense that Commons has: also for profit, and in altered form.
_QUERY: dict[str, str | int] = {"license_type": "commercial,modification", "format": "json"}


class _Tag(BaseModel):
    name: str | None = None


class _Image(BaseModel):
    url: str | None = None
    title: str | None = None
    creator: str | None = None
    license: str | None = None
    license_version: str | None = None
    license_url: str | None = None
    foreign_landing_url: str | None = None
    attribution: str | None = None
    tags: list[_Tag] | None = None


class _Page(BaseModel):
    page_count: int
    results: list[_Image]


def search(client: Client, api: Address, keywords: str, tokens: TokenStore | None = None) -> Iterator[Found]:
    page_size = AUTHENTICATED_PAGE_SIZE if tokens else ANONYMOUS_PAGE_SIZE
    parameters = {**_QUERY, "q": keywords, "page_size": page_size}
    if not client.has_contact:  # the client would refuse to download these
        parameters["excluded_source"] = "wikimedia"
    for number in range(1, DEPTH // page_size + 1):
        page = parsed(_Page, _request_page(client, asking(api, {**parameters, "page": number}), tokens))
        client.rest(api, PAGE_SECONDS)
        yield from (_found(image.url, image.license, image) for image in page.results if image.url and image.license)
        if number >= page.page_count or not page.results:
            return


def _request_page(client: Client, query: Address, tokens: TokenStore | None) -> Reply:
    try:
        reply = client.get(query, size=PAGE_BYTES, token=tokens.get_token() if tokens else None)
        if tokens and reply.status == 401:  # the cached token has been revoked
            reply = client.get(query, size=PAGE_BYTES, token=tokens.request_token())
    except RateLimitedError as error:
        raise RateLimitedError(f"{error}. {_UNVERIFIED_ADVICE if tokens else ANONYMOUS_LIMIT_ADVICE}") from None
    return reply


def _found(url: str, code: str, image: _Image) -> Found:
    licence = {"pdm": "Public Domain Mark", "cc0": "CC0"}.get(code, f"CC {code.upper()}")
    return found(
        url,
        [
            ("title", _text(image.title)),
            ("creator", _text(image.creator)),
            ("licence", f"{licence} {image.license_version or ''}"),
            ("licence URL", image.license_url),
            ("credit", _text(image.attribution or image.creator)),
            ("source page", image.foreign_landing_url),
            *(("keyword", tag.name) for tag in image.tags or []),
        ],
    )


def _text(text: str | None) -> str | None:
    """Its fields are plain text, in which "<1900>" means just that, but some come from Commons with their markup."""
    return plain(text) if text and re.search(r"</\w+>", text) else text
