"""What the bot remembers between messages and across restarts, in a small SQLite file of its own."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from inkling.language import Choice
from inkling.search import Combine

VIEWS_KEPT = 50
"""How far "back" goes, and for how many sheets the buttons work."""
CLAIMS_KEPT = 1_000
"""For each chat: ten times what a platform delivers again after a restart."""

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS chats (chat TEXT PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS claims (turn INTEGER PRIMARY KEY, chat TEXT, message TEXT, UNIQUE (chat, message));
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""


class View(BaseModel):
    """A place in a search, and what its sheet showed. Without a session, it is the blank before a new search."""

    number: int = 0
    previous: int | None = None
    """The view that "back" leads to."""
    session: str | None = None
    node: int | None = None
    base: int | None = None
    """The node that the last step was added to. One step may be several stages."""
    clues: list[str] = Field(default_factory=list)
    """Each step so far, in words."""
    kind: str | None = None
    """What the last step's picture was taken for."""
    offset: int = 0
    shown: list[str] = Field(default_factory=list)
    choices: list[Choice] = Field(default_factory=list)
    posted: str | None = None
    """The platform's id of the sheet."""


class Chat(BaseModel):
    collections: list[str]
    views: list[View] = Field(default_factory=lambda: [View()])
    joining: Combine | None = None
    """How the next clue joins, if that was said ahead of it."""
    used: float = 0

    def view(self, number: int | None) -> View | None:
        return next((view for view in self.views if view.number == number), None)

    def enter(self, view: View) -> None:
        view.number, view.posted = self.views[-1].number + 1, None
        self.views, self.joining = [*self.views, view][-VIEWS_KEPT:], None
        self.used = time.time()


class Chats:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds Matrix's keys too
        self._path = folder / "chats.sqlite"
        with self._open() as db:
            db.executescript(_SCHEMA)

    def load(self, key: str, collections: list[str]) -> Chat:
        """A chat whose collections have changed starts afresh, so that nothing of the old ones can be reached."""
        chat = self._stored(key)
        if chat and chat.collections == collections:
            return chat
        return Chat(collections=collections)

    def save(self, key: str, chat: Chat) -> None:
        with self._open() as db:
            db.execute("REPLACE INTO chats VALUES (?, ?)", (key, chat.model_dump_json()))

    def mark_posted(self, key: str, number: int, posted: str) -> None:
        if (chat := self._stored(key)) and (view := chat.view(number)):
            view.posted = posted
            self.save(key, chat)

    def withdraw(self, key: str, number: int) -> None:
        """Forget a sheet that nobody saw, so that numbers keep their meaning and asking again adds no clue twice."""
        if (chat := self._stored(key)) and len(chat.views) > 1 and chat.views[-1].number == number:
            chat.views.pop()
            self.save(key, chat)

    def claim(self, key: str, message: str) -> bool:
        """True the first time only. It is on disk before the answer begins, so a crash cannot lead to a second one."""
        with self._open() as db:
            added = db.execute("INSERT OR IGNORE INTO claims (chat, message) VALUES (?, ?)", (key, message)).rowcount
            oldest = "SELECT turn FROM claims WHERE chat = :key ORDER BY turn DESC LIMIT 1 OFFSET :kept"
            db.execute(
                f"DELETE FROM claims WHERE chat = :key AND turn <= ({oldest})", {"key": key, "kept": CLAIMS_KEPT}
            )
        return bool(added)

    def note(self, name: str) -> str | None:
        with self._open() as db:
            row = db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def keep(self, name: str, value: str) -> str:
        with self._open() as db:
            db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))
        return value

    def _stored(self, key: str) -> Chat | None:
        with self._open() as db:
            row = db.execute("SELECT state FROM chats WHERE chat = ?", (key,)).fetchone()
        with suppress(ValidationError):  # another release wrote it, and a chat that starts afresh is better than none
            return Chat.model_validate_json(row[0]) if row else None
        return None

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=30)) as db, db:
            yield db
