"""Opening the catalog, and its transactions, on SQLite and PostgreSQL."""

import logging
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, case, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from inkling.errors import Unavailable
from inkling_runtime.catalog import schema
from inkling_runtime.settings import Settings

log = logging.getLogger(__name__)

FORMAT = "0007"
"""The newest migration. Knowing it here saves loading Alembic at every start."""

BUSY_SECONDS = 60
"""How long a SQLite writer waits for another."""
WORTH_SHRINKING = 0.1
"""The share of a SQLite file that a migration must have left empty."""


@dataclass
class Change:
    """A write that searches will see, at `revision`."""

    db: Connection
    revision: int
    touched: set[int] = field(default_factory=set)

    def touch(self, rows: Iterable[int]) -> None:
        """Log that these pictures' appearances or annotations have changed."""
        self.touched.update(rows)


class Catalog:
    def __init__(self, settings: Settings) -> None:
        url = make_url(settings.database or URL.create("sqlite", database=str(settings.data / "catalog.sqlite3")))
        self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.engine = _sqlite(url) if self._file else _postgresql(url)
        if self._stored_format() != FORMAT:
            self._migrate()
        with self.read() as db:
            self.uuid: str = db.execute(select(schema.library.c.uuid)).scalar_one()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one state of the catalog."""
        options = {} if self._file else {"isolation_level": "REPEATABLE READ"}
        with self._transaction(options) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction for what searches do not see, such as sessions."""
        with self._transaction({"writes": True}) as db:
            yield db

    @contextmanager
    def change(self) -> Iterator[Change]:
        """A transaction with the next revision. They run one at a time, so revisions commit in order.

        Revisions keep up with the clock, in milliseconds, so that none is used again after a backup is restored.
        That is how an index can tell that it holds what the catalog no longer does.
        """
        with self.write() as db:
            now, following = time.time_ns() // 10**6, schema.library.c.revision + 1
            step = schema.library.update().values(revision=case((following > now, following), else_=now))
            change = Change(db, db.execute(step.returning(schema.library.c.revision)).scalar_one())
            yield change
            if change.touched:
                db.execute(
                    schema.changes.insert(), [{"revision": change.revision, "picture": row} for row in change.touched]
                )

    @contextmanager
    def erasure(self) -> Iterator[Change]:
        """A change whose deletions are also cleared from the database's own files."""
        with self.change() as change:
            if self._file:
                change.db.exec_driver_sql("PRAGMA secure_delete = ON")
            yield change
        with closing(self.engine.raw_connection()) as connection:  # neither statement may run in a transaction
            driver: Any = connection.driver_connection
            connection.detach()
            if self._file:
                driver.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            else:
                driver.autocommit = True
                driver.execute("VACUUM descriptors, annotations, fits")

    def revision(self) -> int:
        with self.read() as db:
            return db.execute(select(schema.library.c.revision)).scalar_one()

    @contextmanager
    def lease(self, name: str) -> Iterator[None]:
        """Wait to be the only holder of `name`. It is released the moment its process dies."""
        if self._file:
            with FileLock(self._file.with_name(f"{self._file.name}.{name}.lock")):
                yield
            return
        with self._transaction({"isolation_level": "AUTOCOMMIT"}) as db:
            db.detach()  # closing then ends the session, and with it the lock
            db.execute(select(func.pg_advisory_lock(zlib.crc32(f"inkling.{name}".encode()))))
            yield

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, options: dict[str, Any]) -> Iterator[Connection]:
        try:
            with self.engine.connect() as db, db.execution_options(**options).begin():
                yield db
        except PoolTimeout:
            raise Unavailable("the catalog is busy; try again in a moment") from None
        except DatabaseError as error:
            # The server is away, the disk is full, the file is damaged. Other subclasses mean a fault of ours.
            if type(error) not in (OperationalError, DatabaseError) and not error.connection_invalidated:
                raise
            raise Unavailable(f"the catalog cannot be used: {str(error.orig).strip()}") from error

    def _stored_format(self) -> str | None:
        with self.read() as db:
            if not inspect(db).has_table("alembic_version"):
                return None
            return db.execute(text("SELECT version_num FROM alembic_version")).scalar()

    def _migrate(self) -> None:
        with self.lease("migration"):
            if (stored := self._stored_format()) and stored > FORMAT:
                raise Unavailable(f"this library has format {stored}, from a newer Inkling; this one reads {FORMAT}")
            with self.write() as db:
                upgrade_schema(db, "head")
            if stored and self._file:
                self._shrink(self._file)

    def _shrink(self, file: Path) -> None:
        """Give SQLite's empty pages back, if there is room to do so. Otherwise new pictures will fill them."""
        with closing(self.engine.raw_connection()) as connection:  # VACUUM may not run in a transaction
            driver: Any = connection.driver_connection
            try:
                driver.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                empty, pages, size = (
                    driver.execute(f"PRAGMA {name}").fetchone()[0]
                    for name in ("freelist_count", "page_count", "page_size")
                )
                # It writes what is kept twice over: to a temporary file, and from there to the log.
                if empty > WORTH_SHRINKING * pages and shutil.disk_usage(file).free > 3 * (pages - empty) * size:
                    driver.execute("VACUUM")
                    driver.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.OperationalError as error:  # it is a transaction, so nothing has changed
                log.warning("the catalog keeps its size, since it cannot be rewritten: %s", error)


def upgrade_schema(db: Connection, revision: str) -> None:
    """Run the migrations up to the Alembic `revision` in the transaction of `db`."""
    from alembic import command, config

    setup = config.Config(attributes={"connection": db})
    setup.set_main_option("script_location", f"{__package__}:migrations")
    command.upgrade(setup, revision)


def _sqlite(url: URL) -> Engine:
    file = Path(url.database or "")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"the data folder {file.parent} cannot be made: {error.strerror}") from None
    engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            with FileLock(file.with_name(f"{file.name}.setup.lock")):  # this switch does not wait when it is busy
                connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(db: Connection) -> None:
        # A reader that turns into a writer fails at once if another has written since; so writers say so first.
        db.exec_driver_sql("BEGIN IMMEDIATE" if db.get_execution_options().get("writes") else "BEGIN")

    return engine


def _postgresql(url: URL) -> Engine:
    # Without these, a server that vanishes without a word is waited for until the system gives up, after hours.
    patience = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
    patience = {name: value for name, value in patience.items() if name not in url.query}
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        pool_size=6,
        max_overflow=10,
        connect_args=patience,
    )
