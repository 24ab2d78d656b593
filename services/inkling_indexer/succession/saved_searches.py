"""The pictures that saved searches refer to."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from sqlalchemy import Connection, Row, select

from inkling import limits
from inkling.search import Stage
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import nodes, pictures, sessions


def read_referenced_rows(
    db: Connection, search_ids: Container[str] | None = None, *, examples_only: bool = False
) -> set[int]:
    """Return the rows of the saved searches' examples and, unless `examples_only`, of their listed `pictures`.

    `search_ids` selects some saved searches; None means all.
    """
    ids: set[str] = set()
    for node in _read_saved_nodes(db):
        if search_ids is None or node.session in search_ids:
            stage = Stage.model_validate(node.stage)
            ids.update(image.id for image in stage.images() if image.id)
            ids.update(() if examples_only else stage.pictures or ())
    return {row for chunk in chunks(ids) for row in db.scalars(select(pictures.c.row).where(pictures.c.id.in_(chunk)))}


def add_successors(db: Connection, successors: Mapping[int, int]) -> None:
    """In each saved list of `pictures`, add the successors of those that are keys of `successors`, which maps rows."""
    ids = {
        row: id
        for chunk in chunks({*successors, *successors.values()})
        for row, id in db.execute(select(pictures.c.row, pictures.c.id).where(pictures.c.row.in_(chunk)))
    }
    successor_ids = {ids[old]: ids[new] for old, new in successors.items()}
    for node in list(_read_saved_nodes(db)):
        listed = node.stage.get("pictures") or []
        extended = list(dict.fromkeys([*listed, *(successor_ids[id] for id in listed if id in successor_ids)]))
        if len(set(listed)) < len(extended) <= limits.PICTURES_PER_STAGE:
            stage = node.stage | {"pictures": extended}
            db.execute(nodes.update().filter_by(session=node.session, id=node.id).values(stage=stage))


def _read_saved_nodes(db: Connection) -> Iterator[Row[Any]]:
    return iter(db.execute(select(nodes).join(sessions).where(sessions.c.name.is_not(None))))
