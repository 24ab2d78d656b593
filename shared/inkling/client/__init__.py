"""A client for a running Inkling, over HTTP or AMQP. It needs only pydantic, and pika for AMQP."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, Self

from inkling.messages import DEFAULT_COLLECTION, Asker, Model, Request
from inkling.search import ImageRef, Results, Search, Stage
from inkling.submissions import AddPicture, Event, RemovePictures, Submission

__all__ = ["Client", "ImageRef", "Stage", "picture"]


class Transport(Asker, Protocol):
    def events(self, after: int) -> Iterator[Event]: ...

    def close(self) -> None: ...


def picture(file: str | os.PathLike[str]) -> ImageRef:
    """A file, as a stage's `image`."""
    return ImageRef(data=Path(file).read_bytes())


class Client:
    """A failure is raised as the `inkling.errors.InklingError` for its status. Use one client in one thread."""

    def __init__(
        self, url: str, token: str | None = None, *, collection: str = DEFAULT_COLLECTION, prefix: str = "inkling"
    ) -> None:
        """`url` is the server's, or the broker's, where `prefix` is the server's INKLING_QUEUE_PREFIX."""
        self.collection = collection
        self._transport: Transport
        if url.startswith(("amqp://", "amqps://")):
            from inkling.client.amqp import Amqp

            self._transport = Amqp(url, token, prefix)
        elif url.startswith(("http://", "https://")):
            from inkling.client.http import Http

            self._transport = Http(url, token)
        else:
            raise ValueError("the URL must start with http://, https://, amqp:// or amqps://")

    def ask[R: Model](self, request: Request[R]) -> R:
        """Any request of `inkling.routes`."""
        return self._transport.ask(request)

    def search(self, *stages: Stage | str, limit: int = 50, offset: int = 0) -> Results:
        """A string is a stage of words."""
        chain = [Stage(mode="text", text=stage) if isinstance(stage, str) else stage for stage in stages]
        return self.ask(Search(collection=[self.collection], stages=chain, limit=limit, offset=offset))

    def add(
        self,
        data: bytes | None = None,
        *,
        name: str | None = None,
        url: str | None = None,
        path: str | None = None,
        ref: str | None = None,
        fields: Mapping[str, str] | None = None,
    ) -> Submission:
        """Give the file's bytes, its URL, or its path on the indexer's machine."""
        source: dict[str, Any] = {"data": data, "name": name, "url": url, "path": path}
        return self.ask(AddPicture(collection=self.collection, ref=ref, fields=dict(fields or {}), **source))

    def remove(
        self, *, refs: Sequence[str] = (), pictures: Sequence[str] = (), fields: Mapping[str, str] | None = None
    ) -> Submission:
        which: dict[str, Any] = {"refs": refs, "pictures": pictures, "fields": fields or {}}
        return self.ask(RemovePictures(collection=self.collection, **which))

    def events(self, after: int = 0) -> Iterator[Event]:
        """Waits for ever for the next. Over AMQP, an event is acknowledged when the one after it is asked for."""
        return self._transport.events(after)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: type | None, _error: BaseException | None, _trace: TracebackType | None) -> None:
        self.close()
