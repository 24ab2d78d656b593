"""Converts the diffs of a keyword rename to and from the undo log."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from inkling_runtime.catalog import rename_log
from inkling_text.spread.editing import TagDiff
from inkling_text.spread.tags import Tag


def record_rename(db: Connection, diffs: Mapping[int, TagDiff]) -> str:
    """Store the `diffs` of a rename by picture row, and return the id that undoes it."""
    changes = {row: [[tag._asdict() for tag in tags] for tags in diff] for row, diff in diffs.items()}
    return rename_log.record_rename(db, "keyword", changes)


def pop_rename(db: Connection, id: str | None) -> dict[int, TagDiff]:
    return {row: TagDiff(*map(_load_tags, diff)) for row, diff in rename_log.pop_rename(db, "keyword", id).items()}


def _load_tags(records: list[dict[str, Any]]) -> list[Tag]:
    return [Tag(**record)._replace(box=record["box"] and tuple(record["box"])) for record in records]
