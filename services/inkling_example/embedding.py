"""`embedding`: the cosine between the encoder's embeddings of the example and of each picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from inkling_example.clue import Examples
from inkling_example.estimate import Estimate
from inkling_example.signature import Comparison, Floats, Signature, Wanted, combined, signature
from inkling_runtime.catalog.models import uses_default_encoder
from inkling_runtime.modes import Evidence, Fit, Parts, Refined, Scores, blocks
from inkling_runtime.modes.encoded import EMBEDDING, cosines
from inkling_runtime.modes.shard import View
from inkling_vision import vectors
from inkling_vision.signs import DIMENSIONS

ESTIMATED_FROM = 200_000
"""Pictures. Below this, exact cosines for all take only a few milliseconds."""
LEAST_SAMPLE = 500
EVIDENCE = Evidence(threshold=0.79, scale=0.03)
"""The best F1 for Sketchy's classes, with the default model."""
COPY_LOG_ODDS = 7.0
"""Of a match, at a cosine of 1."""
MIN_COSINE_RANGE = 0.01
"""Keeps the derived threshold below 1 in a library of copies."""


def _direction(example: Parts) -> Floats:
    return vectors.unit(example["codes"].astype(np.float32))


def likeness(example: Parts, block: Parts) -> Floats:
    return cosines(_direction(example), block)


@cached(LRUCache(4), lambda view: (view.catalog.uuid, view.revision, repr(view.models), view.sample.tobytes()), Lock())
def _sample(view: View) -> Parts:
    stored = view.stored(EMBEDDING, view.sample)
    pictures = [stored[row] for row in view.sample.tolist() if row in stored]
    return blocks.indexed(EMBEDDING, pictures) if len(pictures) >= LEAST_SAMPLE else {}


def _fit_evidence(sample: Sequence[Parts]) -> Parts:
    """Return the typical cosine between two pictures of `sample`."""
    embeddings = np.stack([_direction(parts) for parts in sample])
    pairs = (embeddings @ embeddings.T)[np.triu_indices(len(sample), 1)]
    return {"cosine": np.asarray(np.median(pairs) if len(pairs) else 0, np.float32)}


TYPICAL_COSINE = Fit("embedding-typical-cosine", 1, EMBEDDING, _fit_evidence, sample=256)


def _scan_with_derived_evidence(examples: Examples, view: View) -> Scores:
    """For a model other than the default: a match lies halfway between the library's typical cosine and a copy."""
    if not (fitted := view.fit(TYPICAL_COSINE)):
        return Scores.joining([])
    half_range = max(1 - float(fitted.parts["cosine"]), MIN_COSINE_RANGE) / 2
    evidence = Evidence(threshold=1 - half_range, scale=half_range / COPY_LOG_ODDS)
    return view.score(
        EMBEDDING,
        lambda block: combined((likeness(parts, block) for parts in examples.parts), examples.shares, evidence),
    )


def _rehearse() -> None:
    codes = np.random.default_rng(0).integers(-127, 127, (3, DIMENSIONS), np.int8)
    pictures: list[Parts] = [{"codes": each, "scale": np.ones((), np.float32)} for each in codes]
    block = blocks.indexed(EMBEDDING, pictures)
    if estimate := Estimate.calibrated(_direction(pictures[0]), block):
        estimate.scan(block)


@dataclass(frozen=True, kw_only=True)
class Embedding(Signature):
    def scan_shard(self, prepared: Wanted, view: View) -> Scores:
        if not uses_default_encoder(view.models):
            return _scan_with_derived_evidence(prepared.examples, view)
        examples = prepared.examples
        sample = _sample(view) if view.pictures >= ESTIMATED_FROM and examples.shares == [1] else {}
        if "signs" in sample and (estimate := Estimate.calibrated(_direction(examples.parts[0]), sample)):
            return view.score(EMBEDDING, lambda block: Refined(estimate.scan(block)))
        return super().scan_shard(prepared, view)


COMPARISON = Comparison(EMBEDDING, likeness, EVIDENCE)

_EXACT = signature("embedding", "Pictures of the same things and scenes.", "theme", lambda _: COMPARISON, emphasis=1)
METHOD = replace(Embedding(**vars(_EXACT)), rehearse=_rehearse)
