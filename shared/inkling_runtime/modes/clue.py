"""From the clue in a message to the query that methods see."""

import io
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from inkling_runtime.catalog.models import ENCODER, ModelSelection
from inkling_runtime.catalog.queries import stored_parts
from inkling_runtime.catalog.schema import thumbnails
from inkling_runtime.modes.descriptor import Descriptor, Parts, SettingsSource
from inkling_runtime.modes.messages import Clue
from inkling_runtime.modes.query import Earlier, Example, Query
from inkling_runtime.service import Resources


def query_of(resources: Resources, clue: Clue, models: ModelSelection, settings: SettingsSource) -> Query:
    """Return the query, whose stored descriptors and encoder are both those of `models`."""

    @cache
    def read(key: str) -> Mapping[int, Parts]:
        """Of all the clue's pictures at once, since feedback may have dozens."""
        with resources.catalog.read() as db:
            return stored_parts(db, key, clue.pictures)

    def read_thumbnail(row: int) -> NDArray[np.uint8]:
        from inkling_vision.decode import decode

        with resources.catalog.read() as db:
            jpeg = db.execute(select(thumbnails.c.jpeg).where(thumbnails.c.picture == row)).scalar_one()
        return decode(io.BytesIO(jpeg), alpha=True).pixels

    def get_stored(row: int, descriptor: Descriptor) -> Parts | None:
        return read(descriptor.bind(models).key).get(row)

    def create_query(part: Clue, **inner: Any) -> Query:
        return Query(
            encoder=partial(resources.models.get_encoder, models.get(ENCODER)),
            settings=settings,
            text=part.text,
            image=partial(read_thumbnail, part.picture) if part.picture else part.image,
            base=part.base,
            picture=part.picture,
            stored=partial(get_stored, part.picture) if part.picture else None,
            **inner,
        )

    return _build_query(clue, create_query)


def _build_query(clue: Clue, create_query: Callable[..., Query]) -> Query:
    query = create_query(
        clue,
        examples=[Example(_build_query(each, create_query), weight, aspect) for each, weight, aspect in clue.examples],
        earlier=[Earlier(mode, _build_query(each, create_query), positive) for mode, each, positive in clue.earlier],
    )
    return query.within(clue.box, clue.crop) if clue.box else query
