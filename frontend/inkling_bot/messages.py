"""What goes into a conversation and what comes out, on any platform."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Message:
    text: str = ""
    """What was typed, what a button says, or a picture's caption."""
    picture: bytes | None = None
    voice: bytes | None = None
    about: str | None = None
    """The platform's id of the sheet that was replied to, or whose button was pressed."""


class Button(NamedTuple):
    label: str
    says: str
    """Pressing a button is the same as typing this in reply to its sheet."""


class File(NamedTuple):
    name: str
    media_type: str
    data: bytes


class Sheet(NamedTuple):
    file: File
    width: int
    height: int
    view: int
    """Which of the chat's views it shows."""
    locations: list[str]
    """Where its pictures are kept, from number 1 on."""


@dataclass(frozen=True)
class Reply:
    text: str
    """Plain text, never markup."""
    sheet: Sheet | None = None
    original: File | None = None
    buttons: list[list[Button]] = field(default_factory=list)


def shortened(text: str, most: int) -> str:
    """To `most` UTF-16 code units, in which Telegram counts."""
    units = text.encode("utf-16-le", "replace")
    return text if len(units) <= 2 * most else units[: 2 * most - 2].decode("utf-16-le", "ignore") + "…"
