"""Finds out which model made the descriptors of a library that has no record of it.

Each available model is run on a few thumbnails, and its output is compared with what is stored.
"""

import io
import logging
from collections.abc import Collection
from contextlib import suppress
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from inkling.errors import Unavailable
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.models import ENCODER, ModelRecord, has_descriptors, read_models
from inkling_runtime.catalog.schema import descriptors, models, thumbnails
from inkling_runtime.model_store import ModelKind
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.packing import unpack
from inkling_runtime.service import Resources
from inkling_vision import virtual
from inkling_vision.encoder import DEFAULT_MODEL, DEFAULT_MODEL_ID, Encoder, ModelUnavailable, list_prepared
from inkling_vision.models import PROVISIONAL_ID_PREFIX

log = logging.getLogger(__name__)

MAX_SAMPLE_SIZE = 12
MIN_COSINE, MIN_MEDIAN_COSINE = 0.5, 0.8
"""Between the embeddings of a picture and of its thumbnail. Measured on SigLIP and SigLIP 2: 0.86 to 1.00 with one
model, and below 0.1 across the two."""
MIXTURE_MARGIN = 0.03
"""If another model reproduces one sample better by this much, the library holds the embeddings of both."""
TIE_MARGIN = 0.005
"""In mean cosine. Two preparations of the same weights differ by less."""

type Sample = list[tuple[NDArray[np.uint8], NDArray[np.float32]]]
"""Thumbnails' pixels, with their stored embeddings."""


class EncoderAdoption:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._lock = Lock()
        self._rejected_ids: set[str] = set()
        self._unsaved: ModelRecord | None = None

    def read_records(self) -> list[ModelRecord]:
        """Return the catalog's encoder records, after identifying the model of unrecorded embeddings if possible."""
        with self._lock:
            with self._resources.catalog.read() as db:
                records = read_models(db, ENCODER)
                if records:
                    unidentified = any(not each.key_suffix and each.is_provisional for each in records)
                else:
                    unidentified = has_descriptors(db, [EMBEDDING.key])
            if not unidentified or not (record := self._unsaved or self._identify(records)):
                return records
            try:
                records, self._unsaved = _save_record(self._resources.catalog, record), None
                return records
            except Unavailable as error:  # a full disk must not stop searches
                log.warning("the library's model cannot be recorded: %s", error)
                self._unsaved = record
                return [record]

    def _identify(self, records: list[ModelRecord]) -> ModelRecord | None:
        store, known_ids = self._resources.models, {record.id for record in records}
        configured = store.find_configured_encoder()
        candidates = {id: encoder for id, encoder in self._list_candidates(configured).items() if id not in known_ids}
        if candidates.keys() <= self._rejected_ids:
            return None
        with self._resources.catalog.read() as db:
            sample = _read_sample(db)
        model_id = _select_model({id: _compute_cosines(encoder, sample) for id, encoder in candidates.items()})
        if model_id == DEFAULT_MODEL_ID:
            source = DEFAULT_MODEL
        elif configured and model_id == configured.model_id:
            source = store.get_source(None)
        elif model_id:
            source = str(candidates[model_id].directory)
        else:
            self._rejected_ids.update(candidates)
            if records or not configured:
                return None
            model_id = source = PROVISIONAL_ID_PREFIX
        return ModelRecord(kind=ENCODER, id=model_id, source=source, key_suffix="", state="active", revision=0)

    def _list_candidates(self, configured: Encoder | None) -> dict[str, Encoder]:
        """Return the prepared models by id: the configured one first, and those with provisional ids last."""
        encoders = []
        for directory in list_prepared(self._resources.settings.cache / "models"):
            with suppress(Unavailable):
                encoders.append(self._resources.open_encoder(directory))
        encoders.sort(key=lambda encoder: encoder.model_id.startswith(PROVISIONAL_ID_PREFIX))
        candidates = {configured.model_id: configured} if configured else {}
        for encoder in encoders:
            candidates.setdefault(encoder.model_id, encoder)
        return candidates


def adopt_directory_model(resources: Resources, kind: ModelKind, keys: Collection[str]) -> list[ModelRecord]:
    """Return the records of `kind`. Unrecorded descriptors under `keys` are first attributed to a model."""
    with resources.catalog.read() as db:
        records = read_models(db, kind.name)
        if records or not kind.matches_stored or not has_descriptors(db, keys):
            return records
    model_id = source = None
    for directory in dict.fromkeys([getattr(resources.settings, kind.setting), None]):
        settings = resources.settings.model_copy(update={kind.setting: directory})
        with suppress(Unavailable), resources.catalog.read() as db:
            if kind.matches_stored(db, settings):
                model_id, source = kind.identify(settings), str(directory or "")
                break
            model_id = source = PROVISIONAL_ID_PREFIX
    if model_id is None or source is None:
        return []
    record = ModelRecord(kind=kind.name, id=model_id, source=source, key_suffix="", state="active", revision=0)
    try:
        return _save_record(resources.catalog, record)
    except Unavailable:  # a full disk must not stop searches
        return [record]


def _save_record(catalog: Catalog, record: ModelRecord) -> list[ModelRecord]:
    """Insert `record`, or give its id to the provisional record. Returns all records of its kind."""
    with catalog.change() as change:
        records = read_models(change.db, record.kind)  # another process may have been quicker
        if not records:
            change.db.execute(models.insert().values(**record.model_dump()))
        elif record.id != PROVISIONAL_ID_PREFIX and all(each.id != record.id for each in records):
            original = models.update().filter_by(kind=record.kind, key_suffix="")
            provisional = original.where(models.c.id.startswith(PROVISIONAL_ID_PREFIX))
            change.db.execute(provisional.values(id=record.id, source=record.source))
        return read_models(change.db, record.kind)


def _read_sample(db: Connection) -> Sample:
    """Sample the first and the last batch of embeddings, and those that follow the longest pauses.

    Revisions are timestamps, and a change of model took a restart, so each model's batches start after a pause.
    """
    from inkling_vision.decode import decode

    embedded = descriptors.c.key == EMBEDDING.key
    first_pictures = select(descriptors.c.revision, func.min(descriptors.c.picture)).where(embedded)
    batches = db.execute(first_pictures.group_by(descriptors.c.revision).order_by(descriptors.c.revision)).all()
    if not batches:
        return []
    after_pauses = np.argsort(-np.diff([revision for revision, _ in batches]), kind="stable") + 1
    rows = [batches[index][1] for index in (0, -1, *after_pauses[:MAX_SAMPLE_SIZE])]
    rows += db.scalars(select(descriptors.c.picture).where(embedded).limit(MAX_SAMPLE_SIZE))
    rows = list(dict.fromkeys(rows))[:MAX_SAMPLE_SIZE]
    stored = select(thumbnails.c.jpeg, descriptors.c.parts).where(thumbnails.c.picture == descriptors.c.picture)
    return [
        (decode(io.BytesIO(jpeg)).pixels, virtual.decoded(unpack(parts)))
        for jpeg, parts in db.execute(stored.where(embedded, descriptors.c.picture.in_(rows)))
    ]


def _compute_cosines(encoder: Encoder, sample: Sample) -> NDArray[np.float32]:
    """Return a cosine for each sample; 0 where the shapes differ or the model cannot be run."""
    cosines = np.zeros(len(sample), np.float32)
    with suppress(ModelUnavailable):
        for index, (pixels, stored) in enumerate(sample):
            embedding = encoder.picture(pixels, urgent=True).embedding
            cosines[index] = embedding @ stored if embedding.shape == stored.shape else 0
    return cosines


def _select_model(cosines: dict[str, NDArray[np.float32]]) -> str | None:
    """Return the id of the model that made all samples, or None if no single model did. The first wins a tie."""
    if not all(len(each) for each in cosines.values()):
        return None
    highest_mean = max(each.mean() for each in cosines.values())
    model_id = next(id for id, each in cosines.items() if each.mean() >= highest_mean - TIE_MARGIN)
    best = cosines[model_id]
    mixed = any((other > best + MIXTURE_MARGIN).any() for other in cosines.values())
    return model_id if best.min() >= MIN_COSINE and np.median(best) >= MIN_MEDIAN_COSINE and not mixed else None
