"""The service that runs any mode. It calls nobody."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache
from pydantic import ValidationError

from inkling.errors import Invalid, Unavailable
from inkling.messages import Done
from inkling.operations import FetchModels
from inkling.search import Outlines
from inkling_runtime.catalog.models import (
    ENCODER,
    ModelSelection,
    get_display_name,
    read_active_models,
    uses_default_encoder,
)
from inkling_runtime.modes import (
    ExclusiveScores,
    Leaders,
    Method,
    Mode,
    Query,
    Reranker,
    Scores,
    Unusable,
    WorkingCopy,
)
from inkling_runtime.modes.clue import query_of
from inkling_runtime.modes.messages import (
    BlendSpec,
    CheckModels,
    Clue,
    Describe,
    Description,
    Extract,
    Extracted,
    Forget,
    MethodSpec,
    ModelStates,
    Outline,
    Score,
    Scored,
)
from inkling_runtime.modes.mode_models import ModeModels
from inkling_runtime.modes.shard import Shard, View
from inkling_runtime.packing import pack
from inkling_runtime.service import Lazy, Resources, Service, handles
from inkling_vision.encoder import DEFAULT_MODEL_ID, ModelUnavailable

QUERIES_KEPT = 4
"""A stage's methods, and then its refinements, share one query and its pass of the encoder."""


class ModeService(Service):
    def __init__(self, resources: Resources, mode: Mode, shard: int, shards: int) -> None:
        super().__init__(resources)
        self._mode = mode
        self._methods = {method.name: method for method in mode.methods}
        self._extracts = {descriptor.key: descriptor for descriptor in mode.extracts}
        self._models = ModeModels(resources, mode)
        self._shard = Shard.of(resources, shard, shards)
        self._queries: LRUCache[Hashable, tuple[Query, dict[tuple[str, str], Lazy[Any]]]] = LRUCache(QUERIES_KEPT)
        self._lock = Lock()

    @handles
    def describe(self, request: Describe) -> Description:
        return self._description

    @cached_property
    def _description(self) -> Description:
        mode = self._mode
        return Description(
            summary=mode.summary,
            inputs=list(mode.inputs),
            methods={name: _spec(method) for name, method in self._methods.items()},
            default=BlendSpec(**vars(mode.default)),
            blends={blend.name: BlendSpec(**vars(blend)) for blend in mode.blends},
            outlines=bool(mode.outline),
            personal=mode.personal,
            looks_back=mode.looks_back,
            sharp_crops=mode.sharp_crops,
            shards=self._shard.count,
            extracts=list(self._extracts),
            needs_encoder=self._mode.needs_encoder,
            late=[key for key, descriptor in self._extracts.items() if descriptor.late],
            detailed=[key for key, descriptor in self._extracts.items() if descriptor.detailed],
            model_kinds={each.key: each.model_kind for each in mode.descriptors if each.model_kind},
            needs_default_model=sorted({each.key for each in mode.descriptors if each.needs_default_model}),
        )

    @handles
    def check_models(self, request: CheckModels) -> ModelStates:
        return self._models.get_states()

    @handles
    def fetch_models(self, request: FetchModels) -> Done:
        self._models.fetch()
        return Done()

    @handles
    def extract(self, request: Extract) -> Extracted:
        picture = WorkingCopy(
            request.pixels,
            partial(self.resources.models.get_encoder, request.models.get(ENCODER)),
            settings=partial(self._models.get_settings, request.models),
        )
        try:
            with _told_to_the_user():
                requested = (self._extracts[key] for key in request.keys)
                made = {
                    each.key: each.extract(picture)
                    for each in requested
                    if not each.needs_default_model or picture.features.model_id == DEFAULT_MODEL_ID
                }
        except Unavailable as error:
            self._models.schedule_retry(error)
            raise
        return Extracted(
            parts={key: pack(dict(parts)) for key, parts in made.items()},
            words={key: words(parts) for key, parts in made.items() if (words := self._extracts[key].words)},
        )

    @handles
    def forget(self, request: Forget) -> Done:
        with self._lock:
            self._queries.clear()
        self._shard.forget(request.keys)
        return Done()

    @handles
    def outline(self, request: Outline) -> Outlines:
        assert self._mode.outline
        with self.resources.catalog.read() as db:
            models = read_active_models(db)
        try:
            with _told_to_the_user():
                return Outlines(outlines=self._mode.outline(self._kept(request.clue, models)[0]))
        except Unusable as error:
            raise Invalid(str(error)) from None

    @handles
    def score(self, request: Score) -> Scored:
        method = self._methods[request.method]
        models = self._models.select(request.models, method.descriptors)
        other_model = not uses_default_encoder(models)
        if other_model and (method.needs_default_model or any(each.needs_default_model for each in method.descriptors)):
            reason = (
                f"the method {method.name!r} works only with the default model, "
                f"and this library uses {get_display_name(models[ENCODER].source)}"
            )
            return _decline(reason, needs_default_model=True)
        view = View(self._shard, request.revision, request.collections, request.pictures, request.sample, models)
        try:
            prepared = self._prepared(method, request.clue, request.options, models)
            with _told_to_the_user():
                if request.rows is None:
                    scores = method.scan_shard(prepared, view)
                elif isinstance(method, Reranker) and request.scores is not None:
                    scores = Scores(request.rows, *method.rerank(prepared, Leaders(request.rows, request.scores, view)))
                else:
                    scores = method.refine_rows(prepared, view, request.rows)
        except Unusable as error:
            return _decline(str(error))
        trust = method.trust(prepared) if method.trust else 1.0
        note = method.other_model_note if other_model else None
        return Scored(**scores._asdict(), trust=trust, exclusive=isinstance(scores, ExclusiveScores), note=note)

    def _prepared(self, method: Method[Any], clue: Clue, given: dict[str, Any], models: ModelSelection) -> Any:
        try:
            options = method.options.model_validate(given)
        except ValidationError as error:
            raise Invalid.explaining(error, "options") from None
        query, made = self._kept(clue, models)
        prepare = made.setdefault((method.name, repr(options)), Lazy(lambda: (method.prepare(query, options),)))
        with _told_to_the_user():
            return prepare()[0]

    def _kept(self, clue: Clue, models: ModelSelection) -> tuple[Query, dict[tuple[str, str], Lazy[Any]]]:
        key = clue.digest, *sorted((kind, record.id, record.key_suffix) for kind, record in models.items())
        with self._lock:
            if key not in self._queries:
                settings = partial(self._models.get_settings, models)
                self._queries[key] = query_of(self.resources, clue, models, settings), {}
            return self._queries[key]


def _decline(reason: str, *, needs_default_model: bool = False) -> Scored:
    rows, values = np.empty(0, np.int32), np.empty(0, np.float32)
    return Scored(rows=rows, values=values, unusable=reason, needs_default_model=needs_default_model)


@contextmanager
def _told_to_the_user() -> Iterator[None]:
    try:
        yield
    except ModelUnavailable as error:
        raise Unavailable(f"the picture model cannot be used: {error}") from None


def _spec(method: Method[Any]) -> MethodSpec:
    return MethodSpec(
        name=method.name,
        summary=method.summary,
        options=method.options.model_json_schema(),
        evidence=method.evidence,
        absolute=method.absolute,
        on_by_default=method.on_by_default,
        scans=method.scans,
        refines=method.refines,
        reranks=method.depth if isinstance(method, Reranker) else 0,
        pooled=method.pooled,
        several=method.several,
        descriptors=[descriptor.key for descriptor in method.descriptors],
    )
