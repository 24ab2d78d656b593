"""What is learnt from a collection, such as a palette or a discriminant."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache
from sqlalchemy import Connection, Select, func, select

from inkling.errors import Unavailable
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import PLACES, stored_parts
from inkling_runtime.catalog.schema import appearances, descriptors, fits, pictures, roots
from inkling_runtime.modes.descriptor import Descriptor, Memo, Parts
from inkling_runtime.packing import pack, unpack

if TYPE_CHECKING:
    from inkling_runtime.modes.shard import View

log = logging.getLogger(__name__)

FITS_KEPT = 16


@dataclass(frozen=True)
class Fit:
    """Made by the first shard that needs it, kept in the catalog, renewed when the collection doubles or halves."""

    name: str
    version: int
    descriptor: Descriptor
    make: Callable[[Sequence[Parts]], Parts]
    """From the descriptors of a random sample of at least one picture."""
    sample: int = 1_000

    @property
    def key(self) -> str:
        return f"{self.name}-v{self.version}{self.descriptor.key_suffix}"


class Fitted(Memo):
    """One object for as long as a fit is in use, so that what is derived from it can be kept."""

    def __init__(self, parts: Parts) -> None:
        super().__init__()
        self.parts = parts


class Fits:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._chosen: LRUCache[tuple[str, str, int], int | Fitted | None] = LRUCache(FITS_KEPT)
        """The id of a stored fit, or a fit that could not be stored."""
        self._loaded: LRUCache[int, Fitted] = LRUCache(FITS_KEPT)
        self._lock = Lock()

    def get(self, fit: Fit, view: View) -> Fitted | None:
        """The same on every shard; None while no picture has the descriptor."""
        names = ",".join(map(str, sorted(view.collections)))
        with self._lock:
            if (asked := (fit.key, names, view.revision)) not in self._chosen:
                self._chosen[asked] = self._choose(fit, names, view)
            if not isinstance(chosen := self._chosen[asked], int):
                return chosen
            if chosen not in self._loaded:
                with self._catalog.read() as db:
                    if not (packed := db.scalar(select(fits.c.parts).where(fits.c.id == chosen))):
                        return None  # it has just been erased
                self._loaded[chosen] = Fitted(unpack(packed))
            return self._loaded[chosen]

    def _choose(self, fit: Fit, names: str, view: View) -> int | Fitted | None:
        with self._catalog.read() as db:
            described, count = _described(db, fit, view)
            # The oldest that suits, so that a fit made meanwhile for another revision changes nothing.
            suits = fits.c.pictures * 2 > count, fits.c.pictures < count * 2
            oldest = select(func.min(fits.c.id)).where(fits.c.key == fit.key, fits.c.collections == names, *suits)
            if not count or (found := db.scalar(oldest)):
                return found if count else None

        @cache
        def compute_parts() -> bytes:
            with self._catalog.read() as db:
                rows = db.scalars(described.order_by(pictures.c.id).limit(fit.sample)).all()  # ids are random
                sample = stored_parts(db, fit.descriptor.key, rows)
            return pack(dict(fit.make([sample[row] for row in rows])))

        try:
            with self._catalog.lease(f"fit-{fit.name}"):
                with self._catalog.read() as db:
                    if found := db.scalar(oldest):
                        return found
                made = {"key": fit.key, "descriptor": fit.descriptor.key, "collections": names, "pictures": count}
                insertion = fits.insert().values(**made, parts=compute_parts()).returning(fits.c.id)
                with self._catalog.write() as db:
                    return db.execute(insertion).scalar_one()
        except (OSError, Unavailable) as error:  # the sample is deterministic, so all shards still agree
            log.warning("the fit %s is kept in memory, since it cannot be saved: %s", fit.key, error)
            return Fitted(unpack(compute_parts()))


def _described(db: Connection, fit: Fit, view: View) -> tuple[Select[Any], int]:
    """The pictures to learn from, and how many the collections have described.

    Counting a million takes seconds, so where the view's sample has enough of them, it stands for the rest.
    """

    def among(members: Any) -> tuple[Select[Any], int]:
        had = descriptors.c.key == fit.descriptor.key, descriptors.c.revision <= view.revision
        found = select(pictures.c.row).join_from(pictures, descriptors).where(*had, pictures.c.row.in_(members))
        return found, db.execute(select(func.count()).select_from(found.subquery())).scalar_one()

    found, count = among(view.sample.tolist())
    if count >= fit.sample:
        return found, count * view.pictures // len(view.sample)
    return among(select(appearances.c.picture).select_from(PLACES).where(roots.c.collection.in_(view.collections)))
