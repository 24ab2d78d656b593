"""Sessions in the catalog."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, literal, select

from inkling import limits
from inkling.errors import Forbidden, Invalid, NotFound, Unavailable
from inkling.search import ImageRef, Stage
from inkling.sessions import Node, Session, SessionSummary
from inkling_orchestrator import clues
from inkling_orchestrator.quotas import check_saved, make_room
from inkling_runtime import rights
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import now
from inkling_runtime.catalog.schema import nodes, sessions, uploads

UNNAMED_SESSIONS_LAST = timedelta(days=180)
"""Counted from their last use."""
PRESENTATION_FIELDS = {"order", "fold"}
"""The fields of a session that are stored together in its `presentation` column."""


class Sessions:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def create(self, collection: Sequence[str], name: str | None) -> Session:
        session_id = secrets.token_hex(12)
        with self._catalog.write() as db:
            expired = sessions.c.name.is_(None), sessions.c.used < now() - UNNAMED_SESSIONS_LAST
            db.execute(sessions.delete().where(*expired))
            values = {"collection": collection, "name": name, "owner": rights.user(), "nodes_made": 0, "used": now()}
            db.execute(sessions.insert().values(id=session_id, **values))
            make_room(db, session_id)
            check_saved(db)
            return _read(db, session_id)

    def copy(self, session_id: str) -> Session:
        original = self.get(session_id)
        id = self.create(original.collection, None).id
        with self._catalog.write() as db:
            for table in (nodes, uploads):
                rows = select(literal(id), *table.c[1:]).where(table.c.session == session_id)
                db.execute(table.insert().from_select(list(table.c), rows))
            _set(db, id, current=original.current, nodes_made=max((node.id for node in original.nodes), default=0))
            _set(db, id, presentation=original.model_dump(include=PRESENTATION_FIELDS))
            make_room(db, id)
            return _read(db, id)

    def saved(self) -> list[SessionSummary]:
        with self._catalog.read() as db:
            named = select(sessions).filter_by(owner=rights.user()).where(sessions.c.name.is_not(None))
            found = db.execute(named.order_by(sessions.c.used.desc()))
            return [SessionSummary(**_summary(row)) for row in found if all(map(rights.may_use, row.collection))]

    def get(self, session_id: str) -> Session:
        with self._catalog.read() as db:
            session = _read(db, session_id)
        # Being looked at counts as use, but that is not worth a write each time.
        if now() - session.used > timedelta(days=1):
            with suppress(Unavailable), self._catalog.write() as db:  # a full disk must not prevent reading
                _set(db, session_id, used=now())
        return session

    def update(self, session_id: str, **values: Any) -> Session:
        with self._editing(session_id) as (db, session):
            session.path_to(values.get("current"))
            presentation = {name: values.pop(name, getattr(session, name)) for name in PRESENTATION_FIELDS}
            _set(db, session_id, used=now(), presentation=presentation, **values)
            check_saved(db)
            return _read(db, session_id)

    def delete(self, session_id: str) -> None:
        with self._editing(session_id) as (db, _):
            db.execute(sessions.delete().where(sessions.c.id == session_id))

    def refresh(self, session_id: str, revision: int) -> Session:
        with self._editing(session_id) as (db, _):
            db.execute(nodes.update().where(nodes.c.session == session_id).values(revision=revision))
            return _read(db, session_id)

    def add(self, session_id: str, parent: int | None, stages: Sequence[Stage], revision: int) -> Session:
        stages, pictures = self._storable(session_id, stages)
        with self._editing(session_id) as (db, session):
            session.path_to(parent)
            _keep(db, session_id, pictures)
            made = db.execute(select(sessions.c.nodes_made).where(sessions.c.id == session_id)).scalar_one()
            for stage in stages:
                if same := next((n for n in session.nodes if n.parent == parent and n.stage == stage), None):
                    parent = same.id
                    continue
                if len(session.nodes) >= limits.STAGES_PER_SESSION:
                    raise Invalid(f"a session holds at most {limits.STAGES_PER_SESSION:,} stages; start a new one")
                made += 1
                values = {"id": made, "parent": parent, "stage": _json(stage), "revision": revision}
                db.execute(nodes.insert().values(session=session_id, **values))
                parent = made
            db.execute(nodes.update().where(*_node(session_id, parent)).values(revision=revision))
            _set(db, session_id, current=parent, nodes_made=made)
            return _read(db, session_id)

    def replace(self, session_id: str, node_id: int, stage: Stage) -> Session:
        (stage,), pictures = self._storable(session_id, [stage])
        with self._editing(session_id) as (db, session):
            session.path_to(node_id)
            _keep(db, session_id, pictures)
            db.execute(nodes.update().where(*_node(session_id, node_id)).values(stage=_json(stage)))
            return _without_unused_uploads(db, session_id)

    def remove(self, session_id: str, node_id: int) -> Session:
        with self._editing(session_id) as (db, session):
            parent = session.path_to(node_id)[-1].parent
            db.execute(nodes.delete().where(*_node(session_id, node_id)))
            below = nodes.c.session == session_id, nodes.c.parent == node_id
            db.execute(nodes.update().where(*below).values(parent=parent))
            if session.current == node_id:
                _set(db, session_id, current=parent)
            return _without_unused_uploads(db, session_id)

    @contextmanager
    def _editing(self, session_id: str) -> Iterator[tuple[Connection, Session]]:
        with self._catalog.write() as db:
            _set(db, session_id, used=now())  # this also makes other editors of the session wait
            if not (session := _read(db, session_id)).mine:
                raise Forbidden("this is someone else's session; make a copy of it to change it")
            yield db, session

    def _storable(self, session_id: str, stages: Sequence[Stage]) -> tuple[list[Stage], dict[str, bytes]]:
        """The stages with their pictures as uploads, and those of the uploads that the session lacks."""
        with self._catalog.read() as db:
            held = _held(db, session_id)
        pictures: dict[str, bytes] = {}

        def kept(image: ImageRef, field: str) -> ImageRef:
            if image.id:
                return image
            if (name := clues.identity(image)) not in held and name not in pictures:
                pictures[name] = clues.as_png(self._catalog, image, field)
            return ImageRef(upload=name)

        return [Stage.model_validate(_json(stage.with_images(kept))) for stage in stages], pictures


def _json(stage: Stage) -> dict[str, Any]:
    return stage.model_dump(mode="json", exclude_defaults=True)


def _node(session_id: str, node_id: int | None) -> tuple[Any, Any]:
    return nodes.c.session == session_id, nodes.c.id == node_id


def _set(db: Connection, session_id: str, **values: Any) -> None:
    db.execute(sessions.update().where(sessions.c.id == session_id).values(**values))


def _summary(row: Row[Any]) -> dict[str, Any]:
    columns = SessionSummary.model_fields.keys() - PRESENTATION_FIELDS
    return {name: getattr(row, name) for name in columns} | (row.presentation or {})


def _read(db: Connection, session_id: str) -> Session:
    row = db.execute(select(sessions).where(sessions.c.id == session_id)).first()
    if not row or not all(map(rights.may_use, row.collection)):
        raise NotFound(f"there is no session {session_id!r}")
    found = db.execute(select(nodes).where(nodes.c.session == session_id).order_by(nodes.c.id))
    tree = [Node(id=node.id, parent=node.parent, stage=node.stage, revision=node.revision) for node in found]
    return Session(**_summary(row), nodes=tree, mine=row.owner == rights.user())


def _held(db: Connection, session_id: str) -> set[str]:
    return set(db.scalars(select(uploads.c.digest).where(uploads.c.session == session_id)))


def _keep(db: Connection, session_id: str, pictures: Mapping[str, bytes]) -> None:
    for name in pictures.keys() - _held(db, session_id):
        db.execute(uploads.insert().values(session=session_id, digest=name, png=pictures[name]))
    if pictures:
        make_room(db, session_id)


def _without_unused_uploads(db: Connection, session_id: str) -> Session:
    session = _read(db, session_id)
    unused = _held(db, session_id) - {image.upload for node in session.nodes for image in node.stage.images()}
    db.execute(uploads.delete().where(uploads.c.session == session_id, uploads.c.digest.in_(unused)))
    return session
