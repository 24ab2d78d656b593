"""Keywords suggested for a picture by the pictures that look like it.

A keyword is represented by its few pictures that are nearest to this one, so it may have many looks. Untagged
pictures that clearly side with it then join them, in one step of self-training, which evens out what is peculiar to
a few examples. The picture must be like that group, and more so than like any group that lacks the keyword.
Nothing is trained beforehand, so a new keyword spreads at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from inkling_runtime.modes.shard import View
from inkling_text.spread import likeness
from inkling_text.spread.states import State
from inkling_text.spread.tagging import Tags
from inkling_vision import vectors
from inkling_vision.virtual import Floats, Space, VirtualImage

TAGGED, UNTAGGED = 64, 192
"""The neighbours that are looked at. More measured no better."""
KEYWORDS = 32
"""How many are weighed for one picture: those of its nearest tagged neighbours."""
EXAMPLES = 8
"""The pictures that represent a keyword."""
SIDING, SHARPNESS, UNTAGGED_SAY = 0.36, 30.0, 0.5
"""An untagged picture joins the group that it is most like, if their cosine is about this much, at half the weight."""

# These are rounded from a maximum-likelihood fit over parts of Sketchy and Corel-1000, with few to many keywords.
ALIKE, ALIKE_BY_DOUBT = 0.22, 0.4
"""The least cosine to a keyword's group."""
KIN, KIN_SHARE = 6, 0.45
"""It must also be this share of the cosine to the nearest few untagged pictures, or they are a subject of their own."""
ALIKE_SLOPE, ALIKE_AT_THE_BAR, RIVAL_SLOPE = 23.0, -1.0, 20.0

# These are judgements.
TWINS = 0.8
"""Embeddings this close are alike even where all pictures are, as in a collection of one subject."""
LACKING = 0.3
"""A group is a keyword's rival if pictures without the keyword give this share of its likeness."""
LIKELY = 0.15
"""Any suggestion but the first needs this chance."""
CLIP_SAY = 0.5
"""A keyword that is only on a clip says less of what the whole picture looks like."""
CANDIDATES, RIVALS = 1_000, 2_000
"""The most pictures that are weighed for one keyword, and the most tagged ones that they are compared with."""
SHOWN = 3


class Key(NamedTuple):
    keyword: str
    holds: bool
    """False for its dismissals, which make a group like any other, and so a rival."""


class Hunch(NamedTuple):
    key: str
    chance: float
    like: list[int]
    """The rows of the nearest pictures that have the keyword."""


def suggested(view: View, state: State, row: int) -> list[Hunch]:
    """The likeliest first."""
    found, embedding = likeness.embeddings(view, [row])
    if not len(state.tags.judged) or not len(found) or not (space := likeness.space_of(view, likeness.WHITENING)):
        return []
    scores = likeness.scanned(view, _image(space, embedding))
    scores = scores.only(np.isin(scores.rows, state.members) & (scores.rows != row))
    judged = np.isin(scores.rows, state.tags.judged)
    ranked = likeness.nearest(scores, judged, RIVALS).tolist()
    # A keyword's examples need not be among the very nearest: to leave out its further ones would flatter it.
    room = dict.fromkeys(_first_keys(_says(state.tags, other) for other in ranked[:TAGGED]), EXAMPLES)
    tagged = ranked[:TAGGED]
    for place, other in enumerate(ranked):
        if not any(room.values()):
            break
        if wanted := [key for key in _says(state.tags, other) if room.get(key)]:
            room |= {key: room[key] - 1 for key in wanted}
            tagged += [other] * (place >= TAGGED)
    untagged = likeness.nearest(scores, ~judged, UNTAGGED).tolist()
    return _Pool(view, space, state.tags, [row, *tagged, *untagged]).hunches(0)


def candidates(view: View, state: State, key: str) -> dict[int, Hunch]:
    """By row, the pictures for which a keyword is suggested."""
    holders = state.tags.holders(key).rows
    shown, examples = likeness.embeddings(view, likeness.sampled(holders, TAGGED))
    if not len(shown) or not (space := likeness.space_of(view, likeness.WHITENING)):
        return {}
    image = _image(space, examples)
    scores = likeness.scanned(view, image)
    members = np.isin(scores.rows, state.members)
    lacking = members & ~np.isin(scores.rows, holders)
    wanted = likeness.nearest(scores, lacking & (scores.values > image.bar / 3), CANDIDATES)
    judged = likeness.nearest(scores, members & np.isin(scores.rows, state.tags.judged), RIVALS)
    around = likeness.nearest(scores, lacking, len(wanted) + UNTAGGED)
    pool = _Pool(view, space, state.tags, list(dict.fromkeys(np.concatenate([wanted, around, shown, judged]).tolist())))
    hunches = ((int(row), pool.hunches(place)) for place, row in enumerate(wanted))
    return {row: hunch for row, some in hunches for hunch in some if hunch.key == key}


def _image(space: Space, embeddings: Floats) -> VirtualImage:
    ones = np.ones(len(embeddings), np.float32)
    return VirtualImage.of(space, embeddings, ones, ones)


class _Pool:
    """Some pictures, and how alike each pair of them is."""

    def __init__(self, view: View, space: Space, tags: Tags, rows: Sequence[int]) -> None:
        self._rows, self._embeddings = likeness.embeddings(view, rows)
        self._placed = vectors.unit(space.placed(self._embeddings))
        self._cosines = self._placed @ self._placed.T
        self._floor = ALIKE + ALIKE_BY_DOUBT * float(space.doubt)
        self._judged = np.isin(self._rows, tags.judged)
        self._says: dict[Key, Floats] = defaultdict(lambda: np.zeros(len(self._rows), np.float32))
        self._own = [_says(tags, row) for row in self._rows.tolist()]
        for place, own in enumerate(self._own):
            for key, say in own.items():
                self._says[key][place] = say

    def hunches(self, place: int) -> list[Hunch]:
        order = np.argsort(-self._cosines[place], kind="stable")
        order = order[order != place]
        tagged, untagged = order[self._judged[order]], order[~self._judged[order]][:UNTAGGED]
        if not (keys := _first_keys(self._own[other] for other in tagged[:TAGGED])):
            return []
        says = np.stack([self._says[key] for key in keys])[:, tagged]
        groups = says * (np.cumsum(says > 0, axis=1) <= EXAMPLES)
        used = groups.any(axis=0)
        tagged, says, groups = tagged[used], says[:, used], groups[:, used]
        near = np.concatenate([tagged, untagged])
        alike = self_trained(self._cosines[place, near], self._cosines[near][:, near], groups)

        twins = (groups > 0) @ (self._embeddings[tagged] @ self._embeddings[place] >= TWINS)
        kin = vectors.unit(self._placed[untagged[:KIN]].sum(axis=0)) @ self._placed[place]
        margins = alike - np.maximum(np.where(twins, 0, self._floor), KIN_SHARE * kin)
        pulls = groups * np.maximum(self._cosines[place, tagged], 0.01)
        lacking = (says == 0) @ pulls.T / pulls.sum(axis=1)
        rivals = np.where(lacking >= LACKING, alike, -1).max(axis=1)
        chances = expit(ALIKE_SLOPE * margins + ALIKE_AT_THE_BAR) * expit(RIVAL_SLOPE * (alike - rivals))
        known = {key.keyword for key in self._own[place]}
        return [
            Hunch(keys[best].keyword, float(chances[best]), self._rows[tagged[groups[best] > 0][:SHOWN]].tolist())
            for rank, best in enumerate(np.argsort(-chances, kind="stable"))
            if keys[best].holds and keys[best].keyword not in known
            if margins[best] > 0 and (not rank or chances[best] >= LIKELY)
        ]


def _says(tags: Tags, row: int) -> dict[Key, float]:
    says: dict[Key, float] = {}
    for tag in tags.of(row):
        if tag.confirmed:
            key = Key(tag.key, tag.weight > 0)
            says[key] = max(says.get(key, 0), abs(tag.weight) * (CLIP_SAY if tag.box else 1))
    return says


def _first_keys(nearest: Iterable[dict[Key, float]]) -> list[Key]:
    keys: dict[Key, float] = {}
    for says in nearest:
        keys |= says
        if len(keys) >= KEYWORDS:
            break
    return list(keys)[: 2 * KEYWORDS]


def self_trained(to_picture: Floats, among: Floats, groups: Floats) -> Floats:
    """The picture's cosine to each group's mean, once untagged pictures have joined.

    The cosines given are of the picture to its neighbours, and among those. The tagged ones come first, and `groups`
    is their weight in each group.
    """
    tagged = groups.shape[1]
    groups = np.pad(groups, ((0, 0), (0, len(to_picture) - tagged)))

    def cosines(to: Floats) -> Floats:
        return groups @ to / np.sqrt(np.maximum(np.sum(groups @ among * groups, axis=1, keepdims=True), 1e-9))

    fits = cosines(among[:, tagged:])
    groups[:, tagged:] = UNTAGGED_SAY * np.exp(SHARPNESS * (fits - np.maximum(fits.max(axis=0), SIDING)))
    return cosines(to_picture[:, None])[:, 0]
