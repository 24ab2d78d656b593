"""Asking every shard of a mode for one method's scores."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkling.errors import Invalid, Unavailable
from inkling_orchestrator.members import Members
from inkling_orchestrator.plans import Term
from inkling_runtime.bus import Bus, Pending
from inkling_runtime.catalog.models import ModelRecord
from inkling_runtime.modes import Scores
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Clue, Score, Scored
from inkling_runtime.registry import shard_address

SAMPLE_SENT = 2048


class Declined(Invalid):
    """The method can make nothing of the query, though another may."""


class DefaultModelRequiredError(Declined):
    """The method is fitted to the default encoder, and the library uses another."""


class NoModel(Unavailable):
    """The service is up, and lacks the encoder."""


@dataclass(frozen=True)
class Gathered:
    """The pictures that a method could judge."""

    places: NDArray[np.intp]
    """Ascending, so that nothing which follows depends on sharding."""
    values: NDArray[np.float32]
    boxes: NDArray[np.float32] | None
    evidence: NDArray[np.float32] | None
    trust: float
    exclusive: bool = False
    note: str | None = None

    def among(self, count: int) -> NDArray[np.intp] | slice:
        """`places`, as the quickest index into a vector for `count` members."""
        return slice(None) if len(self.places) == count else self.places


@dataclass(frozen=True)
class Gatherer:
    """For one clue, over one set of members."""

    bus: Bus
    directory: Directory
    members: Members
    clue: Clue
    models: dict[str, ModelRecord] = field(default_factory=dict)
    """The active models. Only methods whose descriptors come from no model can do without them."""

    def send(self, term: Term, places: NDArray[np.intp] | None = None) -> list[Pending[Scored]]:
        """Start a scan, or the refinement of `places`."""
        shards = self.directory.describe(term.mode).shards
        rows = None if places is None else self.members.rows[places]
        return [
            self._send(term, shard, shards, None if rows is None else rows[rows % shards == shard])
            for shard in range(shards)
        ]

    def rerank(self, term: Term, places: NDArray[np.intp], scores: NDArray[np.float32]) -> list[Pending[Scored]]:
        """Any one shard can do this, since it reads the catalog."""
        return [self._send(term, 0, self.directory.describe(term.mode).shards, self.members.rows[places], scores)]

    def _send(self, term: Term, shard: int, shards: int, rows: Any, scores: Any = None) -> Pending[Scored]:
        request = Score(
            method=term.method.name,
            options=term.options,
            clue=self.clue,
            revision=self.members.revision,
            collections=list(self.members.collections),
            pictures=len(self.members),
            sample=self.members.rows[:SAMPLE_SENT],
            rows=rows,
            scores=scores,
            models=self.models,
        )
        return self.bus.send(request, shard_address(term.mode, shard, shards))

    def collect(self, term: Term, pending: list[Pending[Scored]]) -> Gathered:
        """All shards' scores, or an error: a part of the library is never passed off as the whole."""
        try:
            replies = [reply.result() for reply in pending]
        except Unavailable:
            self.directory.forget(term.mode)  # its workers may come back with another number of shards
            needs_encoder = set(term.method.descriptors) & set(self.directory.describe(term.mode).needs_encoder)
            for states in self.directory.check_models(term.mode) if needs_encoder else ():
                if states.no_encoder:
                    raise NoModel(states.no_encoder) from None
            raise
        if reason := replies[0].unusable:
            raise (DefaultModelRequiredError if replies[0].needs_default_model else Declined)(reason)
        scores = Scores.joining([Scores(reply.rows, reply.values, reply.boxes, reply.evidence) for reply in replies])
        places, sources = self.members.arranging(scores.rows)
        if not (judged := np.isfinite(scores.values)).all():
            places, sources = places[judged[sources]], sources[judged[sources]]
        values, boxes, evidence = (None if each is None else each.take(sources, 0, mode="clip") for each in scores[1:])
        assert values is not None
        return Gathered(places, values, boxes, evidence, replies[0].trust, replies[0].exclusive, replies[0].note)
