"""Downloads as entries for the intake. They wait in nameless temporary files, which no crash can leave behind."""

import io
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, BinaryIO

from inkling_indexer.entries import NO_STAMP, Entry, TryAgain
from inkling_indexer.web.client import Client
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.urls import Address
from inkling_vision.decode import HEAD_BYTES, looks_like_picture

BATCH = 16
AT_ONCE = 4
"""Downloads, each from another host."""


@dataclass(frozen=True, slots=True)
class Download(Entry):
    file: IO[bytes] | None = None

    @property
    def named_as_picture(self) -> bool:
        return True

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        assert self.file
        self.file.seek(0)
        yield io.BytesIO(self.file.read())


def failed(root: int, url: str, cause: str) -> Download:
    """Whatever the address gave before stays in the library."""
    return Download(root, url.encode(), url, 0, NO_STAMP, fault=TryAgain(cause))


def in_batches(client: Client, root: int, addresses: Sequence[Address]) -> Generator[list[Download]]:
    """The next batch arrives while the caller works on this one."""
    pool = ThreadPoolExecutor(AT_ONCE, "download")
    held: list[Future[Download]] = []
    try:
        for start in range(0, len(addresses) + BATCH, BATCH):
            ready = len(held)
            held += [pool.submit(_download, client, root, address) for address in addresses[start : start + BATCH]]
            if ready:
                yield [future.result() for future in held[:ready]]
                _discard(held[:ready])
                del held[:ready]
    finally:
        pool.shutdown(cancel_futures=True)
        _discard(held)


def _download(client: Client, root: int, address: Address) -> Download:
    url = address.public
    try:
        data = client.download(address)
    except Unfetched as error:
        return failed(root, url, str(error))
    if not looks_like_picture(data[:HEAD_BYTES]):
        return failed(root, url, "it is not a picture in a format that Inkling reads" if data else "it is empty")
    try:
        file = TemporaryFile()  # noqa: SIM115  (`_discard` closes it)
        file.write(data)
        file.flush()
    except OSError as error:
        return failed(root, url, f"it cannot be written to the temporary folder: {error.strerror}")
    return Download(root, url.encode(), url, len(data), "fetched", file=file)


def _discard(futures: Sequence[Future[Download]]) -> None:
    for future in futures:
        if not future.cancelled() and not future.exception() and (file := future.result().file):
            file.close()
