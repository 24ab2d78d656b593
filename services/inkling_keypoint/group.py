"""Groups a sketch search's leaders by their SIFT points, as Khan and Loganathan's survey describes.

A sketch has no texture, so it cannot tell that two photos show one thing, but the photos can. The first few leaders
serve as queries. One that others bear out is more likely right, and rises; those that show the same as a leader move
up behind it, however their own outlines lie.

Departure: the survey's round of relevance feedback is left to the user, as a further stage.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from inkling.messages import Model
from inkling_keypoint import finding, inverted, shortlist, views
from inkling_keypoint.sift import KIND
from inkling_runtime.modes import Leaders, Parts, Query, Refined, Reranker, Unusable
from inkling_runtime.modes.blocks import taken

DEPTH = 300
ANCHORS = 8
"""How many of the first leaders serve as queries."""
HOPEFUL = 0.7
"""The score in a scan from which a leader is verified against an anchor. One unrelated picture in 100 has it."""
PULL = 0.9
"""The share of its distance from an anchor that a picture of the same thing makes up."""
SUPPORT = 0.1
"""What an anchor gains for each factor of e in the size of its group: little, since a wrong one has friends too."""


class Options(Model):
    grouped: bool = False
    """Move photos that show the same scene or thing as the first hits up beside them."""


def _prepare(query: Query, options: Options) -> Options:
    if not options.grouped:
        raise Unusable("grouping was not asked for")
    return options


def _rerank(options: Options, leaders: Leaders) -> Refined:
    bonus = np.zeros(len(leaders.rows), np.float32)
    held, block = finding.read(KIND, leaders.view, leaders.rows)
    if block:
        scores, index = leaders.scores[held], inverted.of(block)
        lifted = scores.copy()
        groups = leaders.view.on_all_cores(partial(_same, block, index), range(min(ANCHORS, len(scores))))
        for anchor, same in enumerate(groups):
            top = scores[anchor] + SUPPORT * np.log(same.sum())
            lifted[same] = np.maximum(lifted[same], top - (1 - PULL) * (scores[anchor] - scores[same]))
        bonus[held] = lifted - scores
    return Refined(bonus)


def _same(block: Parts, index: Parts, anchor: int) -> NDArray[np.bool_]:
    """The pictures that show what the anchor does, and itself."""
    one = taken(block, slice(anchor, anchor + 1), KIND.descriptor.listed)
    view = views.stored(KIND, {**one, "frame": one["frame"][0]}, views.BRIEF)
    same = shortlist.scores([shortlist.asking(KIND, view)], index) > HOPEFUL
    same[anchor] = False
    if len(hopeful := np.flatnonzero(same)):
        same[hopeful] = finding.Findings(KIND, [view], taken(block, hopeful, KIND.descriptor.listed)).confident
    same[anchor] = True
    return same


GROUP = Reranker(
    name="group",
    summary="Moves photos of the same scene or thing as the first hits up beside them.",
    reads=(KIND.descriptor,),
    options=Options,
    prepare=_prepare,
    rerank=_rerank,
    depth=DEPTH,
)
