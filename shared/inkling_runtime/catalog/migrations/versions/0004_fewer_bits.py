"""The descriptors `patches`, `field` and `hlr` in fewer bits, converted without their originals or the encoder.

The conversion is written out here, so that it stays as it is whatever becomes of the descriptors.
"""

import logging
from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray

revision = "0004"
down_revision = "0003"

log = logging.getLogger("inkling_runtime.catalog")

BATCH = 200
Parts = dict[str, NDArray[Any]]


def upgrade() -> None:
    convert(op.get_bind())


def convert(db: sa.Connection) -> None:
    """Pictures keep their revisions. A restored backup of an older format needs this too."""
    table = sa.table("descriptors", sa.column("picture"), sa.column("key"), sa.column("parts", sa.LargeBinary))
    for old, (new, narrowed) in CONVERSIONS.items():
        rows = db.scalars(sa.select(table.c.picture).where(table.c.key == old).order_by(table.c.picture)).all()
        if rows:
            log.warning("converting %s of %d pictures to a smaller form, which is done once", old, len(rows))
        stored = sa.select(table.c.picture, table.c.parts).where(table.c.key == old)
        update = table.update().where(table.c.picture == sa.bindparam("row"), table.c.key == old)
        for start in range(0, len(rows), BATCH):
            batch = []
            for row, packed in db.execute(stored.where(table.c.picture.in_(rows[start : start + BATCH]))).all():
                try:
                    batch.append({"row": row, "narrow": _packed(narrowed(_unpacked(packed)))})
                except ValueError, KeyError, TypeError, AttributeError:  # It must not keep the library from opening.
                    log.warning("%s of picture %d is damaged, and is left for the indexer to make again", old, row)
            if batch:
                db.execute(update.values(key=new, parts=sa.bindparam("narrow")), batch)


def _cells(parts: Parts) -> Parts:
    return _narrowed(parts["cells"], 4)


def _segments(parts: Parts) -> Parts:
    """The 90 strongest of 96. An empty place was told by its codes of 0, and is now told by its pose."""
    codes = parts["codes"][:90].reshape(90, -1)
    return {"poses": np.where(codes.any(axis=1), parts["poses"][:90], np.uint16(32 * 32 * 12)), **_narrowed(codes, 3)}


def _narrowed(table: NDArray[np.int8], bits: int) -> Parts:
    lows = table.min(axis=0)
    above = table.astype(np.int32) - lows
    spans = above.max(axis=0) + 1
    levels = (((2 * above + 1) << bits) // (2 * spans)).reshape(-1, 16 // bits, table.shape[1])
    words = np.sum(levels << bits * np.arange(16 // bits)[:, None], axis=1)
    return {"words": words.astype(np.uint16), "lows": lows, "spans": spans.astype(np.uint8)}


def _unpacked(packed: bytes) -> Parts:
    arrays = {name: msgpack.unpackb(part.data) for name, part in msgpack.unpackb(packed).items()}
    return {name: np.frombuffer(content, dtype).reshape(shape) for name, (dtype, shape, content) in arrays.items()}


def _packed(parts: Parts) -> bytes:
    arrays = {name: msgpack.packb([part.dtype.str, part.shape, part.tobytes()]) for name, part in parts.items()}
    return msgpack.packb({name: msgpack.ExtType(1, array) for name, array in arrays.items()})


CONVERSIONS: dict[str, tuple[str, Callable[[Parts], Parts]]] = {
    "patches-v3": ("patches-v4", _cells),
    "field-v2": ("field-v3", _cells),
    "hlr-v1": ("hlr-v2", _segments),
}
