"""The conversation in a terminal, where a file's path stands in for sending it."""

import io
import itertools
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inkling.errors import InklingError, Invalid
from inkling_bot.conversation import Conversation
from inkling_bot.desk import check_size
from inkling_bot.messages import File, Message
from inkling_bot.wording import sentence

LARGEST = 2**31
VOICES = ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".webm", ".wav", ".mp3", ".aac", ".flac"


class Terminal:
    def __init__(self, conversation: Conversation, collections: list[str], sheets: Path, originals: Path) -> None:
        self._conversation, self._collections = conversation, sorted(collections)
        self._sheets, self._originals = sheets, originals

    def answer(self, line: str) -> Iterator[str]:
        """The lines to print."""
        key = f"terminal {self._collections}"
        try:
            for reply in self._conversation.answer(key, _message(line), self._collections, LARGEST):
                if reply.original:
                    yield f"Saved {_saved(reply.original, self._originals)}"
                    continue
                yield from reply.text.splitlines()
                if reply.sheet:
                    yield from (f"{number:3}  {place}" for number, place in enumerate(reply.sheet.locations, 1))
                    (path := self._sheets / reply.sheet.file.name).write_bytes(reply.sheet.file.data)
                    yield f"Sheet: {path.as_uri()}"
        except (InklingError, OSError) as error:
            yield sentence(str(error))


def _message(line: str) -> Message:
    """A line that begins with a file's path, quoted or escaped as a terminal pastes it, sends that file."""
    splits = [(line, "")]
    with suppress(ValueError):  # an apostrophe
        words = shlex.shlex(rest := io.StringIO(line), posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", "\\" if os.name == "posix" else ""
        splits.append((words.get_token() or "", rest.read().strip()))
    for name, caption in splits:
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (it never raises)
        if path.suffix and os.path.isfile(path):  # noqa: PTH113 (likewise)
            check_size(path.stat().st_size, voice=(voice := path.suffix.lower() in VOICES))
            return Message(voice=path.read_bytes()) if voice else Message(caption, picture=path.read_bytes())
    name = splits[-1][0]
    if name.startswith(("/", "./", "../", "~/")) and Path(name).suffix:
        raise Invalid(f"there is no file {name}")
    return Message(line)


def _saved(file: File, folder: Path) -> Path:
    """Under its own name, with a number if that is taken."""
    folder.mkdir(parents=True, exist_ok=True)
    name = Path(Path(file.name).name)
    for number in itertools.count(1):
        path = folder / (name if number == 1 else name.with_stem(f"{name.stem} ({number})"))
        with suppress(FileExistsError), path.open("xb") as stream:
            stream.write(file.data)
            break
    return path
