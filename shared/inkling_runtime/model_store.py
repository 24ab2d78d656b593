"""The models of one process: the configured ones, and those that the catalog records."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import LRUCache
from sqlalchemy import Connection

from inkling.errors import Unavailable
from inkling_runtime.catalog.models import ENCODER, ModelRecord, get_display_name, read_models
from inkling_runtime.settings import Settings
from inkling_vision.encoder import DEFAULT_MODEL, DEFAULT_MODEL_ID, Encoder, ModelUnavailable, find_prepared, prepare
from inkling_vision.models import get_local_directory

if TYPE_CHECKING:
    from inkling_runtime.service import Resources

ENCODER_CACHE_SIZE = 2
"""Besides the configured one: the active and the pending model."""


@dataclass(frozen=True)
class ModelKind:
    """A model other than the encoder, which a setting can replace with a directory of other weights."""

    name: str
    setting: str
    """The field of `Settings` that names the directory."""
    identify: Callable[[Settings], str]
    """Returns the id of the model that the settings select, without downloading it. May raise `Unavailable`."""
    matches_stored: Callable[[Connection, Settings], bool] | None = None
    """Returns whether that model made the descriptors of a catalog that has no record. If None, that is assumed."""
    encodes_queries: bool = True
    """False if searches read only its stored output, which any model of the kind can then replace piecemeal."""


class ModelStore:
    """Every getter raises `Unavailable` with the cause, and none downloads anything on the calling thread."""

    def __init__(self, resources: Resources) -> None:
        self._resources, self._settings = resources, resources.settings
        self._encoders: LRUCache[str, Encoder] = LRUCache(ENCODER_CACHE_SIZE)
        self._lock = Lock()

    def get_encoder(self, record: ModelRecord | None) -> Encoder:
        """Return the encoder of `record`, or the configured one if the catalog records none."""
        resources = self._resources
        if not record:
            return resources.encoder()
        if (configured := resources.encoder.made) and configured.model_id == record.id:
            return configured
        with self._lock:
            if encoder := self._encoders.get(record.id):
                return encoder
            if (configured := self.find_configured_encoder()) and configured.model_id == record.id:
                return configured
            if directory := find_prepared(record.id, self._settings.cache / "models"):
                self._encoders[record.id] = encoder = resources.open_encoder(directory)
                return encoder
        if record.source == self.get_source(None):
            resources.encoder()  # if that model is missing altogether, its own error is the most precise
        error = resources.retries.get_error(record.id) or _describe_missing_encoder(record, "it is not in the cache")
        if resources.downloads_enabled and not record.is_provisional:
            resources.retries.schedule(record.id, partial(self._fetch_encoder, record), error)
        raise Unavailable(error)

    def find_configured_encoder(self) -> Encoder | None:
        try:
            return self._resources.encoder()
        except Unavailable:
            return None

    def fetch_recorded_encoders(self) -> None:
        """Download and prepare the catalog's active and pending encoders, if they differ from the configured one."""
        with self._resources.catalog.read() as db:
            records = read_models(db, ENCODER)
        for record in records:
            if record.source != self.get_source(None) and not record.is_provisional:
                self._resources.retries.run(record.id, partial(self._fetch_encoder, record))

    def get_settings(self, kind: ModelKind, record: ModelRecord | None) -> Settings:
        """Return settings that select the model of `record`: the configured ones, or a copy with its directory."""
        if not record:
            return self._settings
        errors = []
        for directory in (getattr(self._settings, kind.setting), Path(record.source) if record.source else None):
            settings = self._settings.model_copy(update={kind.setting: directory})
            try:
                if kind.identify(settings) == record.id:
                    return settings
            except Unavailable as error:
                errors.append(str(error))
        raise Unavailable(
            f"the {kind.name} model that indexed this library ({get_display_name(record.source)}) is not available: "
            + (errors[-1] if errors else "the configured one differs, and `inkling index` switches to it")
        )

    def get_source(self, kind: ModelKind | None) -> str:
        """Return the configured source of `kind`, or of the encoder for None, in a form that any process can use."""
        if kind:
            return str(getattr(self._settings, kind.setting) or "")
        return str(get_local_directory(self._settings.model) or self._settings.model)

    def _fetch_encoder(self, record: ModelRecord) -> str | None:
        cache = self._settings.cache / "models"
        with self._resources.catalog.read() as db:
            in_use = any(each.id == record.id and each.state != "retired" for each in read_models(db, ENCODER))
        if not in_use or find_prepared(record.id, cache):
            return None
        try:
            prepare(DEFAULT_MODEL if record.id == DEFAULT_MODEL_ID else record.source, cache)
        except ModelUnavailable as error:
            return _describe_missing_encoder(record, str(error).rstrip("."))
        return (
            None if find_prepared(record.id, cache) else _describe_missing_encoder(record, "its weights were replaced")
        )


def _describe_missing_encoder(record: ModelRecord, cause: str) -> str:
    if record.is_provisional:
        cause = "the stored embeddings match none of the prepared models"
    if record.state == "pending":
        return f"the library's next picture model ({get_display_name(record.source)}) is not available: {cause}"
    return (
        f"the picture model that indexed this library ({get_display_name(record.source)}) is not available: {cause}. "
        "Set INKLING_MODEL to it, or run `inkling index` to index again with the configured model"
    )
