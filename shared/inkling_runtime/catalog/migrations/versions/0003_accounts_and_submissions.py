"""Accounts, the owners of sessions, and what other programs submit."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _required(name: str, kind: type[sa.types.TypeEngine], *more: sa.ForeignKey, **options: Any) -> sa.Column:
    return sa.Column(name, kind(), *more, nullable=False, **options)


def _part_of(target: str) -> sa.ForeignKey:
    return sa.ForeignKey(target, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "users",
        _required("name", sa.Text, primary_key=True),
        _required("password", sa.Text),
        _required("admin", sa.Boolean),
    )
    op.create_table(
        "grants",
        _required("user", sa.Text, _part_of("users.name"), primary_key=True),
        _required("collection", sa.Integer, _part_of("collections.id"), primary_key=True),
        _required("right", sa.Text),
    )
    op.create_table(
        "tokens",
        _required("id", sa.Integer, primary_key=True),
        _required("user", sa.Text, _part_of("users.name")),
        _required("digest", sa.Text, unique=True),
        _required("label", sa.Text),
        _required("made", sa.DateTime),
        sa.Column("expires", sa.DateTime()),
        sqlite_autoincrement=True,
    )
    op.create_table("attempts", _required("name", sa.Text), _required("address", sa.Text), _required("at", sa.DateTime))
    op.create_table(
        "submissions",
        _required("number", sa.Integer, primary_key=True),
        _required("id", sa.Text, unique=True),
        sa.Column("owner", sa.Text()),
        _required("collection", sa.Integer, _part_of("collections.id")),
        _required("made", sa.DateTime, index=True),
        _required("reply", sa.JSON),
        sa.Column("request", sa.JSON(none_as_null=True)),
        sa.Column("data", sa.LargeBinary()),
        sqlite_autoincrement=True,
    )
    waiting = sa.text("request IS NOT NULL")
    op.create_index("ix_submissions_waiting", "submissions", ["number"], sqlite_where=waiting, postgresql_where=waiting)
    op.create_table(
        "events",
        _required("number", sa.Integer, primary_key=True),
        sa.Column("owner", sa.Text()),
        _required("body", sa.JSON),
        _required("made", sa.DateTime, index=True),
        _required("sent", sa.Boolean, index=True),
        sqlite_autoincrement=True,
    )
    op.add_column("sessions", sa.Column("owner", sa.Text()))
    op.create_index("ix_sessions_owner", "sessions", ["owner"])
    op.create_index("ix_annotations_source_field", "annotations", ["source", "field"])
