"""A closer look at the leaders of `sift`, for what points alone cannot settle.

Counting points does not tell the picture that a crop was cut from from the next shot of the same scene, nor three
right matches from three wrong ones. Comparing pixels does both. If no leader is confident, the query may have been
taken from the side, or the thing may be small in it, so it is first looked at again.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from inkling_keypoint import finding, inverted, shortlist, views
from inkling_keypoint.alignment import likeness
from inkling_keypoint.method import views_of
from inkling_keypoint.points import Floats, grey
from inkling_keypoint.sift import KIND, SiftOptions, marks_every_view
from inkling_runtime.catalog.schema import thumbnails
from inkling_runtime.modes import Leaders, Query, Refined, Reranker
from inkling_runtime.modes.blocks import taken
from inkling_runtime.modes.shard import View as Library

LEADERS, DEPTH = 300, 1_000
"""How many of the scan's best are verified, and among how many a second look is taken."""
FEWEST, MOST = 5, 12
"""How many leaders have their pixels compared: the confident ones, up to the second number, or else the first."""
SHORTLISTED = 20
"""How many leaders a second look verifies, besides the first few."""
ALIKE = 0.75
"""The likeness that makes a match by itself. Unrelated leaders stay below 0.5."""
CERTAINTY = 20.0
"""Log odds of a match for each unit of likeness beyond that."""
SOURCE = 0.9
"""The likeness from which a picture is taken for the one that the query was cut from. Half of those pass 0.97."""
COPY = 0.03
"""How far below the source's likeness a copy's may be."""
GAIN = 4.0
"""Log odds for each time that what the likeness leaves unexplained, from a half down, shrinks by a factor of e."""
BEST = 0.995
"""A thumbnail's own compression hides differences beyond this likeness."""


class _Asked(NamedTuple):
    query: Query
    options: SiftOptions


def _rerank(asked: _Asked, leaders: Leaders) -> Refined:
    query, options = asked
    count, seen = len(leaders.rows), views_of(KIND, query, options)
    confident = leaders.scores[:LEADERS] > finding.log_odds(KIND, np.array([KIND.threshold], np.float32))
    again = not confident.any() and not options.thorough
    places = np.flatnonzero(confident) if confident.any() else np.arange(count)[: None if again else FEWEST]
    # The pool looks at the query while this thread reads the leaders.
    coming = views.further(KIND, query, leaders.view.shard.resources.compute.map) if again else ()
    held, block = finding.read(KIND, leaders.view, leaders.rows[places])
    places, bonus = places[held], np.zeros(count, np.float32)
    if not block:
        return Refined(bonus)
    if further := list(coming):
        rough = shortlist.scores([shortlist.asking(KIND, view) for view in further], inverted.of(block))
        chosen = np.union1d(np.argsort(-rough, kind="stable")[:SHORTLISTED], np.arange(len(places))[:FEWEST])
        seen, places, block = [*seen, *further], places[chosen], taken(block, chosen, KIND.descriptor.listed)
    scores, found, weighed = _judged(asked, finding.Findings(KIND, seen, block), leaders.view, leaders.rows[places])
    assert found is not None
    boxes, evidence = np.full((count, *found.shape[1:]), np.nan, np.float32), np.full(count, np.nan, np.float32)
    bonus[places], boxes[places], evidence[places] = np.maximum(scores - leaders.scores[places], 0), found, weighed
    return Refined(bonus, boxes, evidence)


def _judged(asked: _Asked, findings: finding.Findings, library: Library, rows: NDArray[np.int32]) -> Refined:
    order = np.argsort(-findings.scores, kind="stable")
    compared = order[: min(findings.confident.sum() or FEWEST, MOST, np.count_nonzero(findings.scores))]
    alike = np.full(len(order), np.nan, np.float32)
    alike[compared] = _likenesses(asked.query, findings, compared, library, rows)
    known = np.nan_to_num(alike)

    marked = findings.confident | (known > ALIKE)
    if known.max() > SOURCE and not marks_every_view(*asked):
        copies = known > known.max() - COPY
        copies[order[len(compared) :]] = copies[compared[-1]]  # there may be more copies than were compared
        copies[compared] |= np.isnan(alike[compared])
        marked &= copies
    scores, boxes, evidence = findings.refined(marked, np.flatnonzero(known > SOURCE).tolist())
    assert evidence is not None
    bonus = GAIN * np.log(0.5 / (1 - known.clip(0.5, BEST)))
    return Refined(scores + bonus, boxes, np.maximum(evidence, CERTAINTY * (known - ALIKE)))


def _likenesses(
    query: Query, findings: finding.Findings, pictures: NDArray[np.intp], library: Library, rows: NDArray[np.int32]
) -> Floats:
    wanted = rows[pictures].tolist()
    with library.catalog.read() as db:
        found = db.execute(select(thumbnails.c.picture, thumbnails.c.jpeg).where(thumbnails.c.picture.in_(wanted)))
        jpegs = {row.picture: np.frombuffer(row.jpeg, np.uint8) for row in found}
    mine = grey(query.shared(views.pixels_of))

    def compare(n: int) -> float:
        thumbnail = cv2.imdecode(jpegs[wanted[n]], cv2.IMREAD_GRAYSCALE) if wanted[n] in jpegs else None
        if thumbnail is None:
            return np.nan
        return likeness(mine, thumbnail, next(findings.sightings(pictures[n])).homography)

    return np.array(library.on_all_cores(compare, range(len(wanted))), np.float32)


CLOSER = Reranker(
    name="closer",
    summary="Compares the leaders' pixels with the query's, and tries other viewpoints if nothing has matched.",
    reads=(KIND.descriptor,),
    options=SiftOptions,
    prepare=_Asked,
    rerank=_rerank,
    depth=DEPTH,
)
