"""The `spot` method: a quick search of every drawing, and a thorough one of the leaders."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Descriptor, Method, Parts, Query, Refined, Scores
from inkling_shape.options import Mirroring
from inkling_shape.spot import detail, search
from inkling_shape.spot.places import proposals
from inkling_shape.spot.sheet import LINES, unpacked

if TYPE_CHECKING:
    from inkling_runtime.modes.shard import View

DOUBT = 0.025
"""The step in cost that changes the odds of a match by a factor of e."""
WORST = 2 * search.MATCH
"""The cost at which a drawing scores 0, as a photo does."""
LEADERS = 30
"""So many get the thorough search; in a set of up to twice as many, all do."""
BATCH = 512
"""Drawings that are read from the catalog at once."""


class Options(Mirroring):
    exhaustive: bool = False
    """Search every drawing as thoroughly as the leaders. It finds smaller details, and takes a few times as long."""


class Prepared(NamedTuple):
    wanted: search.Wanted
    effort: search.Effort


def _prepare(query: Query, options: Options) -> Prepared:
    wanted = search.Wanted.of(query.shared(detail.of_query), mirrored=options.mirrored)
    return Prepared(wanted, search.THOROUGH if options.exhaustive else search.QUICK)


def score(prepared: Prepared, stored: Parts, propose: search.Proposer = proposals) -> Refined:
    """Of one picture."""
    size, packed = stored["size"], stored["packed"]
    found = search.find(unpacked(size, packed), *prepared, propose) if len(packed) else search.NOTHING
    cost = np.array([min(found.cost, WORST)], np.float32)
    return Refined(
        (WORST - cost) / DOUBT, found.boxes[None] if len(found.boxes) else None, (search.MATCH - cost) / DOUBT
    )


def _searched(prepared: Prepared, view: View, rows: NDArray[np.int32]) -> Scores:
    batches = (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))
    return Scores.joining([view.score_each(LINES, partial(score, prepared), batch) for batch in batches])


@dataclass(frozen=True, kw_only=True)
class Spot(Method[Prepared]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (LINES,)

    @property
    def refines(self) -> bool:
        return True

    def scan_shard(self, prepared: Prepared, view: View) -> Scores:
        if 0 < view.pictures <= 2 * LEADERS:
            return Scores.joining([])
        drawn = view.score(LINES, lambda block: Refined(block["drawn"].astype(np.float32)))
        return _searched(prepared, view, drawn.rows[drawn.values > 0])

    def refine_rows(self, prepared: Prepared, view: View, rows: NDArray[np.int32]) -> Scores:
        return _searched(prepared._replace(effort=search.THOROUGH), view, rows)


SPOT = Spot(
    name="spot",
    summary="Every place where a drawn detail occurs in a watermark, plan or other line drawing.",
    options=Options,
    prepare=_prepare,
    absolute=True,
)
