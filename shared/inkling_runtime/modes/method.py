"""A method: one way of scoring pictures against a query. Higher is better, and NaN means "cannot judge"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling.messages import Model
from inkling_runtime.modes.descriptor import Descriptor, Parts
from inkling_runtime.modes.query import Query

if TYPE_CHECKING:
    from inkling_runtime.modes.shard import View


class NoOptions(Model):
    """This method has no options."""


class Evidence(Model):
    """How a raw score tells a real match, whatever else the library holds."""

    threshold: float
    """The score at which a picture is as likely to match as not."""
    scale: float
    """How far the score moves for the odds to change by a factor of e."""


class Refined(NamedTuple):
    values: NDArray[np.float32]
    boxes: NDArray[np.float32] | None = None
    """n x 4, or n x k x 4 for several a picture, in fractions of the picture; NaN where no match is confident."""
    evidence: NDArray[np.float32] | None = None
    """Log odds of a real match, from a method that knows more of that than its score says."""


class Scores(NamedTuple):
    """`Refined`, with the pictures' rows."""

    rows: NDArray[np.int32]
    values: NDArray[np.float32]
    boxes: NDArray[np.float32] | None = None
    evidence: NDArray[np.float32] | None = None

    def only(self, which: Any) -> Scores:
        return Scores._make(None if array is None else array[which] for array in self)

    @classmethod
    def joining(cls, pieces: Sequence[Scores], rows: NDArray[np.int32] | None = None) -> Scores:
        """Its boxes are always n x k x 4. `rows` are those of the pieces, if they have been joined before."""
        if len(pieces) == 1 and pieces[0].boxes is None and pieces[0].values.dtype == np.float32:
            return pieces[0]
        if rows is None:
            rows = np.concatenate([np.empty(0, np.int32), *(piece.rows for piece in pieces)])
        values = np.concatenate([np.empty(0, np.float32), *(piece.values for piece in pieces)], dtype=np.float32)
        boxes = evidence = None
        given = [None if p.boxes is None else p.boxes if p.boxes.ndim == 3 else p.boxes[:, None] for p in pieces]
        if most := max((each.shape[1] for each in given if each is not None), default=0):
            boxes = np.full((len(rows), most, 4), np.nan, np.float32)
        if any(piece.evidence is not None for piece in pieces):
            evidence = np.full(len(rows), np.nan, np.float32)
        start = 0
        for piece, its_boxes in zip(pieces, given, strict=True):
            end = start + len(piece.rows)
            if boxes is not None and its_boxes is not None:
                boxes[start:end, : its_boxes.shape[1]] = its_boxes
            if evidence is not None and piece.evidence is not None:
                evidence[start:end] = piece.evidence
            start = end
        return cls(rows, values, boxes, evidence)


class ExclusiveScores(Scores):
    """A scan's result for a query that the method recognises exactly, such as the name of a known person.

    Only this method and the blend's `literal` methods then decide which pictures are good. All shards must agree.
    """


@dataclass(frozen=True, kw_only=True)
class Method[P]:
    """A method gives cheap scores for a whole shard, costly scores for a few leaders, or both."""

    name: str
    summary: str
    prepare: Callable[[Query, Any], P]
    """From the query and the validated options to whatever scoring needs. May raise `Unusable`."""
    options: type[Model] = NoOptions
    evidence: Evidence | None = None
    """For the refined score, if there is one."""
    trust: Callable[[P], float] | None = None
    """Scales the method's weight for one query: below 1 where the query says little."""
    absolute: bool = False
    """Scores are 0 for most pictures and already on the common scale, so they are not standardised.

    If such a method also refines, a refined score simply replaces the scanned one, and no sample is refined.
    """
    on_by_default: bool = True
    pooled: bool = False
    """Its scan's evidence is weighed as a whole: matches are likelier among many, and one must be clear."""
    several: bool = False
    """It reads `Query.examples`. Other methods drop out of a stage that has them."""
    rehearse: Callable[[], object] | None = None
    """Runs the kernels that made-up clues in a small library would not reach, so that they are compiled ahead too."""
    needs_default_model: bool = False
    """Its constants are fitted to the default encoder. With another, it is left out, and the reply says so."""
    other_model_note: str | None = None
    """Added to the reply when it runs with an encoder other than the default: what it then does differently."""

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return ()

    @property
    def scans(self) -> bool:
        return True

    @property
    def refines(self) -> bool:
        return False

    def scan_shard(self, prepared: P, view: View) -> Scores:
        raise NotImplementedError

    def refine_rows(self, prepared: P, view: View, rows: NDArray[np.int32]) -> Scores:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class ArrayMethod[P](Method[P]):
    """A method over one descriptor.

    `scan` and `refine` get blocks of pictures, as read-only C-contiguous arrays, from several threads at once.
    If the descriptor has an `Index`, `scan` gets what that builds, and `refine` what is stored.
    A picture's score must not depend on its neighbours or its place in the block (a BLAS product does), so that
    every way of sharding gives the same ranking.
    """

    descriptor: Descriptor
    scan: Callable[[P, Parts], NDArray[np.float32] | Refined] | None = None
    refine: Callable[[P, Parts], Refined] | None = None

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (self.descriptor,)

    @property
    def scans(self) -> bool:
        return self.scan is not None

    @property
    def refines(self) -> bool:
        return self.refine is not None

    def scan_shard(self, prepared: P, view: View) -> Scores:
        return view.score(self.descriptor, partial(_scored, self.scan, prepared))

    def refine_rows(self, prepared: P, view: View, rows: NDArray[np.int32]) -> Scores:
        if self.refine and self.descriptor.index:
            return view.score_stored(self.descriptor, partial(_scored, self.refine, prepared), rows)
        return view.score(self.descriptor, partial(_scored, self.refine or self.scan, prepared), rows)


def _scored(kernel: Any, prepared: Any, block: Parts) -> Refined:
    scores = kernel(prepared, block)
    return scores if isinstance(scores, Refined) else Refined(scores)


class Leaders(NamedTuple):
    """A stage's best pictures in the whole collection, from all shards, the best first."""

    rows: NDArray[np.int32]
    scores: NDArray[np.float32]
    """The blend of the stage's other methods."""
    view: View


@dataclass(frozen=True, kw_only=True)
class Reranker[P](Method[P]):
    """Looks at a stage's leaders together, as diffusion over their neighbours does. It is only ever part of a blend.

    `rerank` gives each leader an amount, 0 or more and on the common scale, that is added to its score.
    """

    reads: tuple[Descriptor, ...]
    rerank: Callable[[P, Leaders], Refined]
    depth: int = 100
    absolute: bool = True

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return self.reads

    @property
    def scans(self) -> bool:
        return False
