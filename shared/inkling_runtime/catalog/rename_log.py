"""The undo log of renames, of keywords and of people."""

import uuid
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import Connection, select

from inkling.errors import NotFound
from inkling_runtime import rights
from inkling_runtime.catalog.queries import chunks, now
from inkling_runtime.catalog.schema import removals, renames

RETENTION = timedelta(days=30)

type Kind = Literal["keyword", "person"]


def record_rename(db: Connection, kind: Kind, changes: Mapping[int, Any]) -> str:
    """Store the `changes` of a rename, which are JSON values by picture row. Return the id that undoes it."""
    db.execute(renames.delete().where(renames.c.created < now() - RETENTION))
    values = {"id": (id := uuid.uuid4().hex), "kind": kind, "owner": rights.user(), "created": now()}
    db.execute(renames.insert().values(**values, changes=list(changes.items())))
    return id


def pop_rename(db: Connection, kind: Kind, id: str | None) -> dict[int, Any]:
    """Delete the caller's rename `id`, or their latest if that is None, and return its changes.

    They are keyed by the rows that now hold the annotations, which an edit of a picture moves to its successor.
    """
    query = select(renames).filter_by(kind=kind, owner=rights.user()).where(renames.c.created >= now() - RETENTION)
    query = query.filter_by(id=id) if id else query.order_by(renames.c.created.desc()).limit(1)
    if not (record := db.execute(query).first()):
        subject = f"rename {id!r}" if id else "rename"
        raise NotFound(f"you have no {subject} to undo; a rename can be undone once, within {RETENTION.days} days")
    db.execute(renames.delete().filter_by(id=record.id))
    changes = dict(record.changes)
    moves = select(removals.c.picture, removals.c.successor)
    moves = moves.where(removals.c.successor.is_not(None), removals.c.transferred.is_(None))
    successors = {
        row: successor
        for chunk in chunks(changes)
        for row, successor in db.execute(moves.where(removals.c.picture.in_(chunk)))
    }
    return {successors.get(row, row): change for row, change in changes.items()}


def delete_renames(db: Connection, kind: Kind) -> None:
    """Delete the caller's renames, or those of all users if the caller may use every collection."""
    statement = renames.delete().filter_by(kind=kind)
    db.execute(statement if rights.allowed() is None else statement.filter_by(owner=rights.user()))
