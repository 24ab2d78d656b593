"""What is asked of a mode service. These go to an address: the mode's name, or one of its shards."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from inkling.messages import Done, Model, Request
from inkling.search import Aspect, Box, Outlines
from inkling_runtime.catalog.models import ModelRecord, ModelSelection, get_key_suffix, uses_default_encoder
from inkling_runtime.modes.method import Evidence


class _HoldsArrays(Model):
    model_config = ConfigDict(arbitrary_types_allowed=True)


class MethodSpec(Model):
    name: str
    summary: str
    options: dict[str, Any]
    evidence: Evidence | None
    absolute: bool
    on_by_default: bool
    scans: bool
    refines: bool
    reranks: int
    """How many leaders, if it is a reranker."""
    pooled: bool
    several: bool
    descriptors: list[str]


class BlendSpec(Model):
    name: str
    summary: str
    weights: dict[str, float]
    knee: float | None
    ceiling: float | None
    floor: float | None
    plain_only: list[str]
    personal: list[str]
    advisers: list[str]
    literal: list[str]
    leaders: int


class Description(Model):
    summary: str
    inputs: list[str]
    methods: dict[str, MethodSpec]
    default: BlendSpec
    blends: dict[str, BlendSpec]
    outlines: bool
    personal: bool
    looks_back: bool
    sharp_crops: bool
    shards: int
    extracts: list[str]
    """The keys of the descriptors that it computes."""
    needs_encoder: list[str]
    """The keys of those descriptors, read or computed, that come from the encoder."""
    late: list[str]
    detailed: list[str]
    """The keys of those that it computes and that are so marked."""
    model_kinds: dict[str, str]
    """By key, for the descriptors, read or computed, that come from a replaceable model."""
    needs_default_model: list[str]
    """The keys of those that exist only with the default encoder."""

    def get_stored_keys(self, keys: Iterable[str], selection: ModelSelection) -> dict[str, str]:
        """Map `keys` to those that the catalog stores for the selected models. Omits what those models cannot make."""
        excluded = () if uses_default_encoder(selection) else self.needs_default_model
        return {key: key + get_key_suffix(selection, self.model_kinds.get(key)) for key in keys if key not in excluded}


class Describe(Request[Description]):
    """What the mode offers. The answer holds for as long as its workers run."""


class ConfiguredModel(Model):
    id: str
    source: str


class ModelState(Model):
    """One kind of model, on one worker."""

    configured: ConfiguredModel | None = None
    error: str | None = None
    """Why `configured` is unknown."""
    load_errors: dict[str, str] = Field(default_factory=dict)
    """By id, why the catalog's active or pending model cannot be loaded."""
    encodes_queries: bool = True
    """As `ModelKind.encodes_queries`."""


class ModelStates(Model):
    kinds: dict[str, ModelState]
    no_encoder: str | None
    """Why queries cannot be encoded, if the mode needs the encoder."""
    error: str | None
    """The causes of all failures of the mode's models."""
    recovered_at: float
    """When a retry last succeeded, as a Unix timestamp."""


class CheckModels(Request[ModelStates]):
    """Get the state of the models that the mode needs. It downloads nothing."""


class Extracted(Model):
    parts: dict[str, bytes]
    """By descriptor key, packed as the catalog keeps them."""
    words: dict[str, list[tuple[str, Box]]]
    """By descriptor key."""


class Extract(_HoldsArrays, Request[Extracted]):
    """Compute descriptors of one working copy. Those that need the default encoder are omitted with any other."""

    durable = True
    pixels: np.ndarray
    keys: list[str]
    models: dict[str, ModelRecord] = Field(default_factory=dict)
    """By kind, the models to compute them with. For a kind that is absent, the worker uses its configured model."""


class Forget(Request[Done]):
    """These descriptors have been erased from some pictures; drop all copies of them."""

    keys: list[str]


class Clue(_HoldsArrays):
    """A stage's query, decoded. See `Query`."""

    digest: str
    text: str | None = None
    image: np.ndarray | None = None
    """Whole."""
    base: np.ndarray | None = None
    picture: int | None = None
    """The row of an indexed picture, instead of `image`."""
    box: Box | None = None
    crop: np.ndarray | None = None
    """What `box` holds, from a sharper copy."""
    examples: list[tuple[Clue, float, Aspect | None]] = []  # noqa: RUF012 (pydantic copies it)
    earlier: list[tuple[str, Clue, bool]] = []  # noqa: RUF012

    @property
    def _inner(self) -> list[Clue]:
        return [*(clue for clue, _, _ in self.examples), *(clue for _, clue, _ in self.earlier)]

    @property
    def pictures(self) -> set[int]:
        """The rows of all the indexed pictures in it."""
        return {self.picture or 0}.union(*(clue.pictures for clue in self._inner)) - {0}

    @property
    def size(self) -> int:
        """In bytes."""
        own = (pixels.nbytes for pixels in (self.image, self.base, self.crop) if pixels is not None)
        return sum(own) + sum(clue.size for clue in self._inner)


class Outline(Request[Outlines]):
    """Find the parts of a picture that a user can pick."""

    clue: Clue


class Scored(_HoldsArrays):
    rows: np.ndarray
    values: np.ndarray
    boxes: np.ndarray | None = None
    evidence: np.ndarray | None = None
    trust: float = 1.0
    exclusive: bool = False
    """Whether the method returned `ExclusiveScores`."""
    unusable: str | None = None
    """Why the method can make nothing of the query."""
    needs_default_model: bool = False
    """Whether it is `unusable` because the library uses another encoder."""
    note: str | None = None


class Score(_HoldsArrays, Request[Scored]):
    """Scan the shard, or refine some `rows` of it, or rerank `rows` of any shard that have these `scores`."""

    method: str
    options: dict[str, Any]
    clue: Clue
    revision: int
    collections: list[int]
    pictures: int
    sample: np.ndarray
    rows: np.ndarray | None = None
    scores: np.ndarray | None = None
    models: dict[str, ModelRecord] = Field(default_factory=dict)
    """By kind, the models whose descriptors are read, and which encode the clue."""
