"""`copies`: the example itself, resized, saved again or lightly edited, by the test that groups duplicates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_example.clue import picture_of
from inkling_example.duplicates.fingerprint import FINGERPRINT, Probes, probes
from inkling_example.duplicates.lookup import Candidate, Lookup
from inkling_example.duplicates.thumbnails import thumbnail
from inkling_example.duplicates.verdict import judge
from inkling_example.pixels import Bytes
from inkling_runtime.modes import Descriptor, Method, NoOptions, Parts, Query, Refined, Scores, blocks
from inkling_runtime.modes.shard import View
from inkling_vision.shrinking import scale_down

ODDS = 12.0
"""Added to a candidate's cosine when it proves to be a copy."""
JUDGED = 50
"""The most candidates that get a verdict, at a few milliseconds each."""
SIDE = 480
"""The example is shrunk once, to about the size of the thumbnails that it is laid over."""


class Sought(NamedTuple):
    pixels: Bytes
    probes: Probes
    lookup: Lookup
    row: int | None


def _prepare(query: Query, _options: NoOptions) -> Sought:
    whole = query.shared(picture_of).pixels
    pixels = scale_down(whole, SIDE / max(whole.shape[:2]))
    its = probes(pixels)
    return Sought(pixels, its, Lookup(its.codes), query.picture)


@dataclass(frozen=True, kw_only=True)
class Copies(Method[Sought]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (FINGERPRINT,)

    @property
    def refines(self) -> bool:
        return True

    def scan_shard(self, prepared: Sought, view: View) -> Scores:
        def cosines(block: Parts) -> Refined:
            found = np.zeros(len(block["anchors"]), np.float32)
            for candidate in prepared.lookup.near(block):
                found[candidate.picture] = candidate.cosine
            return Refined(found)

        scores = view.score(FINGERPRINT, cosines)
        scores.values[scores.rows == prepared.row] = 1 + ODDS
        return scores

    def refine_rows(self, prepared: Sought, view: View, rows: NDArray[np.int32]) -> Scores:
        if not (stored := view.stored(FINGERPRINT, rows)):
            return Scores.joining([])
        rows, values = np.array(list(stored), np.int32), np.zeros(len(stored), np.float32)

        def score(candidate: Candidate) -> float:
            with view.catalog.read() as db:
                other = thumbnail(db, int(rows[candidate.picture]))
            match = other is not None and judge(prepared.pixels, prepared.probes, candidate, other)
            return candidate.cosine + (ODDS if match else 0)

        near = prepared.lookup.near(blocks.indexed(FINGERPRINT, list(stored.values())))
        others = [candidate for candidate in near if rows[candidate.picture] != prepared.row]
        values[[candidate.picture for candidate in others]] = view.on_all_cores(score, others)
        values[rows == prepared.row] = 1 + ODDS  # even a blank page is a copy of itself
        return Scores(rows, values, evidence=values - np.float32(ODDS / 2))


COPIES = Copies(
    name="copies",
    summary="This very picture: resized, saved again, cropped a little, turned, marked or in other tones.",
    prepare=_prepare,
    absolute=True,
)
