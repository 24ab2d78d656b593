"""Fetching the file behind a hit."""

from pathlib import PurePosixPath

from inkling.errors import Conflict, NotFound, TooLarge
from inkling.indexing import GetPreview, ReadOriginal
from inkling.library import GetPicture
from inkling.messages import Asker
from inkling_bot.messages import File, Reply

COPY_SIDES = 4096, 2048, 512
"""Tried in turn, for an original that the platform will not carry."""


def original(services: Asker, picture: str, collections: list[str], largest: int) -> Reply:
    # The same picture may also lie in a collection that this chat may not see, under a name that it should not learn.
    files = [file for file in services.ask(GetPicture(picture=picture)).files if file.collection in collections]
    if not files:
        raise NotFound("that picture is no longer in the library")
    file = max(files, key=lambda each: (each.available, each.size <= largest))
    if "://" in file.path:
        return Reply(f"That picture is on the web: {file.path}")
    path = PurePosixPath(file.path)
    if file.size > largest:
        why = f"{path} is {file.size / 1e6:.1f} MB, and this chat carries {largest / 1e6:.1f} MB at most"
        for side in COPY_SIDES:
            if len((copy := services.ask(GetPreview(picture=picture, side=side))).data) <= largest:
                smaller = File(f"{path.stem}-smaller.jpg", copy.media_type, copy.data)
                return Reply(f"{why}. Here is a smaller copy.", original=smaller)
        raise TooLarge(why)
    data = bytearray()
    while True:
        part = services.ask(ReadOriginal(picture=picture, file=file.id, offset=len(data)))
        data += part.data
        if len(data) >= part.size:
            return Reply(file.path, original=File(part.name, part.media_type, bytes(data)))
        if not part.data or part.size > largest:
            raise Conflict(f"{path} is being changed; ask again in a moment")
