"""The files that could not be indexed."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from inkling.library import Skipped, SkippedFile
from inkling_runtime.catalog.queries import shown
from inkling_runtime.catalog.schema import files, roots


def skipped_files(db: Connection, collections: Sequence[int], limit: int, offset: int = 0) -> Skipped:
    query = (
        select(roots.c.path.label("root"), files.c.path, files.c.skipped)
        .join_from(roots, files)
        .where(roots.c.collection.in_(collections), files.c.skipped.is_not(None))
    )
    page = db.execute(query.order_by(roots.c.path, roots.c.id, files.c.path).limit(limit).offset(offset))
    unsupported = select(files.c.unsupported, func.count()).join_from(roots, files).group_by(files.c.unsupported)
    unsupported = unsupported.where(roots.c.collection.in_(collections), files.c.unsupported.is_not(None))
    counts = dict(db.execute(unsupported).all())
    return Skipped(
        videos=counts.get("video", 0),
        pdfs=counts.get("pdf", 0),
        files=[SkippedFile(root=shown(row.root), path=shown(row.path), cause=row.skipped) for row in page],
        total=db.execute(select(func.count()).select_from(query.subquery())).scalar_one(),
    )
