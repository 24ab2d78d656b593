"""The catalog's record of which model made which descriptors and fits.

Each model has a suffix for the keys of what it makes, so the outputs of two models never share a key, an index or a
cache entry. Of each kind, one model is active: searches read its descriptors and encode their queries with it.
"""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Literal

from sqlalchemy import Connection, select

from inkling.messages import Model
from inkling_runtime.catalog.schema import descriptors, models
from inkling_vision.encoder import DEFAULT_MODEL_ID
from inkling_vision.models import PROVISIONAL_ID_PREFIX

ENCODER = "encoder"
SUFFIX_SEPARATOR = "@"


class ModelRecord(Model):
    """A row of `schema.models`."""

    kind: str
    id: str
    source: str
    key_suffix: str
    state: Literal["active", "pending", "retired"]
    revision: int

    @property
    def is_provisional(self) -> bool:
        """Whether the model's content is unknown, so that adoption may still replace `id`."""
        return self.id.startswith(PROVISIONAL_ID_PREFIX)


type ModelSelection = Mapping[str, ModelRecord]
"""By kind. A kind is absent until the catalog records a model for it; its keys then have no suffix."""

_ALL_MODELS = select(models).order_by(models.c.kind, models.c.revision)


def read_models(db: Connection, kind: str | None = None) -> list[ModelRecord]:
    return [ModelRecord(**row) for row in db.execute(_ALL_MODELS).mappings() if kind in (None, row["kind"])]


def read_active_models(db: Connection) -> dict[str, ModelRecord]:
    return {record.kind: record for record in read_models(db) if record.state == "active"}


def has_descriptors(db: Connection, keys: Iterable[str], key_suffix: str = "") -> bool:
    stored_keys = [key + key_suffix for key in keys]
    return bool(db.scalar(select(descriptors.c.picture).where(descriptors.c.key.in_(stored_keys)).limit(1)))


def find_record(records: Iterable[ModelRecord], state: str) -> ModelRecord | None:
    return next((record for record in records if record.state == state), None)


def uses_default_encoder(selection: ModelSelection) -> bool:
    return ENCODER not in selection or selection[ENCODER].id == DEFAULT_MODEL_ID


def get_key_suffix(selection: ModelSelection, kind: str | None) -> str:
    return selection[kind].key_suffix if kind and kind in selection else ""


def strip_key_suffix(key: str) -> str:
    return key.partition(SUFFIX_SEPARATOR)[0]


def get_display_name(source: str) -> str:
    """Return a hub name unchanged, and only the last component of a directory."""
    return PurePath(source).name if PurePath(source).is_absolute() else source or "built-in"
