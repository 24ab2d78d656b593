"""What the sites that can be crawled have in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from bs4 import BeautifulSoup
from pydantic import BaseModel, ValidationError

from inkling_indexer.metadata import values
from inkling_indexer.web.client import answered
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.exchange import Reply
from inkling_indexer.web.urls import Address

PAGE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Found:
    url: str
    annotations: tuple[tuple[str, str], ...] = ()
    """Fields and their plain text."""


def found(url: str, said: Iterable[tuple[str, str | None]]) -> Found:
    cleaned = ((field, values.prose(text or "")) for field, text in said)
    return Found(url, tuple(dict.fromkeys((field, text) for field, text in cleaned if text)))


def asking(api: Address, parameters: dict[str, str | int]) -> Address:
    return Address(api.url._replace(query="&".join(filter(None, [api.url.query, urlencode(parameters)]))))


def parsed[M: BaseModel](kind: type[M], reply: Reply, expected: str = "a list of results") -> M:
    if reply.status != 200:
        raise Unfetched(answered(reply))
    try:
        return kind.model_validate_json(reply.body)
    except ValidationError:
        raise Unfetched(f"the reply is not {expected}") from None


def plain(html: str | None) -> str:
    page = BeautifulSoup(f"<div>{html or ''}</div>", "html.parser")
    # Commons' templates hide a copy of their text, and statements for Wikidata.
    for hidden in page.select('style, script, [style*="display:none"], [style*="display: none"]'):
        hidden.extract()
    for block in page.find_all(["br", "p", "div", "li", "td", "th", "dd", "dt"]):
        block.insert_before(" ")
        block.insert_after(" ")
    return " ".join(page.get_text().split())
