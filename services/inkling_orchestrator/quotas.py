"""How much an account may keep in sessions. The machine's owner has no limit."""

from sqlalchemy import Connection, func, select

from inkling import limits
from inkling.errors import Conflict
from inkling_runtime import rights
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import sessions, uploads


def check_saved(db: Connection) -> None:
    if rights.user() is not None:
        saved = select(func.count(sessions.c.name)).filter_by(owner=rights.user())
        if db.execute(saved).scalar_one() > limits.SAVED_SEARCHES:
            raise Conflict(f"you may keep at most {limits.SAVED_SEARCHES:,} saved searches; remove one")


def make_room(db: Connection, sparing: str) -> None:
    """Forget the unsaved sessions that were used longest ago, as far as the limits demand."""
    if rights.user() is None:
        return
    size = select(func.coalesce(func.sum(func.length(uploads.c.png)), 0)).where(uploads.c.session == sessions.c.id)
    kept = sessions.c.name.is_not(None) | (sessions.c.id == sparing)
    query = select(sessions.c.id, kept, size.scalar_subquery()).where(sessions.c.owner == rights.user())
    surplus, total = [], 0
    for count, (id, stays, its_size) in enumerate(db.execute(query.order_by(kept.desc(), sessions.c.used.desc())), 1):
        total += its_size
        if count > limits.SESSIONS or total > limits.SESSION_UPLOAD_BYTES:
            if stays:
                most = limits.SESSION_UPLOAD_BYTES >> 30
                raise Conflict(f"your searches may hold at most {most} GiB of pictures; remove some saved ones")
            surplus.append(id)
    for some in chunks(surplus):
        db.execute(sessions.delete().where(sessions.c.id.in_(some)))
