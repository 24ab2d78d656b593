"""Lifts the leaders of another mode's stage that show the same scene or thing as its example."""

import numpy as np

from inkling_keypoint import finding, views
from inkling_keypoint.sift import KIND
from inkling_runtime.modes import Leaders, Query, Refined, Reranker, Unusable

DEPTH = 50
CHANCE = 2.5
"""The score that the best of so few unrelated pictures reaches."""
GAIN = 3.0
"""Log odds for each time that the score grows by a factor of e."""
MOST = 6.0
"""A match can be no more than certain, and among certain ones the stage's own order should stand."""


def _prepare(query: Query, options: object) -> list[views.View]:
    if query.base is not None:
        raise Unusable("a drawing over a picture cannot be verified by its keypoints")
    return views.plain(KIND, query, views.BRIEF)


def _rerank(seen: list[views.View], leaders: Leaders) -> Refined:
    scores = np.zeros(len(leaders.rows), np.float32)
    held, block = finding.read(KIND, leaders.view, leaders.rows)
    if block:
        scores[held] = finding.Findings(KIND, seen, block).scores
    bonus = np.minimum(GAIN * np.log(np.maximum(scores / CHANCE, 1)), MOST)
    return Refined(bonus, evidence=finding.evidence(KIND, scores))


VERIFY = Reranker(
    name="verify",
    summary="Lifts the leaders in which the example's SIFT points are found again, in the same arrangement.",
    reads=(KIND.descriptor,),
    prepare=_prepare,
    rerank=_rerank,
    depth=DEPTH,
)
