"""Turning methods off, and erasing what they had stored."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Select, select

from inkling.errors import InklingError, Invalid
from inkling_indexer.extractors import resolve_methods, wanted_keys
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import annotations, appearances, collections, descriptors, erasures, fits, roots
from inkling_runtime.catalog.visibility import OCR_FIELD
from inkling_runtime.modes.descriptor import name_and_version
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Description, Forget
from inkling_runtime.registry import shard_address
from inkling_runtime.service import Resources


def optional(directory: Directory, names: Iterable[str]) -> set[str]:
    """Of the methods that a user's names stand for, those that can be turned off: all but the quick defaults."""

    def is_optional(name: str) -> bool:
        mode, _, method = name.partition(".")
        described = directory.describe(mode)
        spec = described.methods.get(method)
        return not spec or not spec.on_by_default or bool(set(spec.descriptors) & set(described.late))

    chosen = set()
    for name in names:
        if not (matching := set(filter(is_optional, resolve_methods(directory, [name])))):
            raise Invalid(f"{name} is always on")
        chosen |= matching
    return chosen


def turn_off(resources: Resources, modes: Mapping[str, Description], collection: int, methods: Collection[str]) -> None:
    """Pictures keep what another collection still wants. Those that are in no collection lose it too.

    Only computed data is erased. The names that users gave to faces stay.
    """
    with resources.catalog.erasure() as change:
        db = change.db
        turned_on = {row.id: set(row.methods) for row in db.execute(select(collections))}
        turned_on[collection] = turned_on[collection] - set(methods) | {f"-{name}" for name in methods}
        db.execute(collections.update().filter_by(id=collection).values(methods=sorted(turned_on[collection])))

        wanted = {id: wanted_keys(modes, names) for id, names in turned_on.items()}
        keys = sorted(wanted_keys(modes, methods) - wanted[collection])
        for key in keys:
            keeping = _pictures_of([id for id in wanted if key in wanted[id]])
            name, _ = name_and_version(key)
            any_version = f"{name}-v"
            theirs = descriptors.c.key.startswith(any_version, autoescape=True)
            db.execute(descriptors.delete().where(theirs, descriptors.c.picture.not_in(keeping)))
            db.execute(fits.delete().where(fits.c.descriptor.startswith(any_version, autoescape=True)))
            read = annotations.delete().filter_by(source=name, field=OCR_FIELD)
            change.touch(db.scalars(read.where(annotations.c.picture.not_in(keeping)).returning(annotations.c.picture)))
            db.execute(erasures.delete().filter_by(key=key))
            db.execute(erasures.insert().values(key=key, revision=change.revision))

    for mode, description in modes.items():
        for shard in range(description.shards) if keys else ():
            with suppress(InklingError):  # a worker that is down drops its copies when it next reads them
                resources.bus.ask(Forget(keys=keys), shard_address(mode, shard, description.shards))


def _pictures_of(within: Collection[int]) -> Select[Any]:
    return select(appearances.c.picture).select_from(PLACES).where(roots.c.collection.in_(within))
