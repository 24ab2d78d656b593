"""`tunnel`: a keyword reaches untagged pictures through the tagged ones that they look like (Duffing, 1999).

The thematic hierarchy gives the pictures whose keywords answer the words. Each is a tunnel into the visual hierarchy,
and a picture scores `theme * St + look * Sv`, for its own keywords and for its likeness to the tunnels.

Departures: the thematic hierarchy is WordNet's own, rather than a clustering by it. The visual one is built over the
tunnels of each search rather than over the whole collection, so it is never out of date; its clusters make one
virtual image, and every picture is scored against that, where the paper takes the members of a cluster.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from inkling.errors import Unavailable
from inkling.messages import Model
from inkling.search import Box
from inkling_runtime.modes import Descriptor, Method, Query, Scores, Unusable
from inkling_runtime.modes.encoded import EMBEDDING, SPACE
from inkling_runtime.modes.shard import View
from inkling_text import matching, syntax
from inkling_text.spread import likeness, realisations, states, themes
from inkling_text.spread.states import State
from inkling_text.spread.tagging import Holders
from inkling_vision.virtual import Floats, Space, VirtualImage

WHOLE_MATCH = 20.0
"""For a picture that has both the keyword and its look. A look-alike then gets about what `meaning` gives a match."""
SAME_THING = 0.85
"""Keywords that answer this well name the thing or a kind of it. Parts and wholes lead on only where none does."""
SURE = 4.0
THEMES = 8
"""In one search. Each costs a scan."""
TUNNELS, LOOKS, CLIPS = 400, 48, 8
"""The most pictures that are clustered, the most clusters, and the most clips that go through the encoder."""
FIRMEST = 4.0
"""A look that many pictures have counts for this many, so that it does not drown a rare one."""


class Balance(Model):
    theme: float = Field(default=0.5, ge=0, le=100)
    """The weight of a picture's own keywords."""
    look: float = Field(default=0.5, ge=0, le=100)
    """The weight of its likeness to the pictures that have the keyword."""
    clips: bool = False
    """Go by the keyword's clips alone, and not by whole pictures."""

    @model_validator(mode="after")
    def _one_counts(self) -> Self:
        if not self.theme and not self.look:
            raise ValueError("theme and look cannot both be 0")
        return self


class Asked(NamedTuple):
    parsed: syntax.Parsed
    balance: Balance


class _Clip(NamedTuple):
    row: int
    box: Box
    answers: float
    weight: float


class _Tunnels(NamedTuple):
    """A picture is here once for each of its keywords that answers."""

    rows: NDArray[np.int32]
    weights: Floats
    answers: Floats

    @classmethod
    def through(cls, held: list[tuple[Holders, float]]) -> Self:
        return cls(
            np.concatenate([np.empty(0, np.int32), *(each.rows for each, _ in held)]),
            np.concatenate([np.empty(0, np.float32), *(each.weights for each, _ in held)]),
            np.repeat(np.array([answers for _, answers in held], np.float32), [len(each.rows) for each, _ in held]),
        )

    @classmethod
    def of(cls, clips: list[_Clip]) -> Self:
        weights, answers = np.array([(clip.weight, clip.answers) for clip in clips], np.float32).reshape(-1, 2).T
        return cls(np.array([clip.row for clip in clips], np.int32), weights, answers)


class _Reach(NamedTuple):
    """By row."""

    values: Floats
    evidence: Floats


def prepare(query: Query, balance: Balance) -> Asked:
    parsed = syntax.parse(query.text or "")
    if not parsed.wanted:
        raise Unusable("give a keyword to look for")
    return Asked(parsed, balance)


class _Search:
    def __init__(self, view: View, state: State, balance: Balance) -> None:
        self._view, self._tags, self._balance = view, state.tags, balance
        self._size = int(state.members.max(initial=0)) + 1
        self._reaches: dict[str, _Reach] = {}
        self.clips: dict[int, list[Box]] = {}

    def reading(self, text: str) -> _Reach:
        """A good match has every theme of the text."""
        reaches = [self._reach(theme) for theme in themes.themes(self._tags, text)] or [self._nothing()]
        return _Reach(
            np.mean([each.values for each in reaches], 0), np.minimum.reduce([each.evidence for each in reaches])
        )

    def _nothing(self) -> _Reach:
        return _Reach(np.zeros(self._size, np.float32), np.full(self._size, -SURE, np.float32))

    def _reach(self, theme: str) -> _Reach:
        if theme not in self._reaches and len(self._reaches) < THEMES:
            self._reaches[theme] = self._follow(themes.related(self._tags, theme))
        return self._reaches.get(theme) or self._nothing()

    def _follow(self, keys: dict[str, float]) -> _Reach:
        held = [(self._tags.holders(key), answers) for key, answers in keys.items()]
        rows, weights, answers = tunnels = _Tunnels.through(held)
        clips = [_Clip(row, tag.box, fit, tag.weight) for each, fit in held for row, tag in each.clips if tag.box]
        denied = np.array(sorted({row for each, fit in held if fit == 1 for row in each.denied}), np.int32)
        looks, evidence = self._nothing()
        own = np.zeros(self._size, np.float32)
        np.maximum.at(own, rows, answers * weights)
        denied = denied[own[denied] == 0]
        if self._balance.look:
            self._spread(_Tunnels.of(clips) if self._balance.clips else tunnels, clips, denied, _Reach(looks, evidence))
        evidence[rows[answers >= SAME_THING]] = SURE
        for row, box, fit, _ in sorted(clip for clip in clips if clip.answers >= SAME_THING):
            looks[row] = max(looks[row], fit)  # the clip has the look, even if the whole picture lacks it
            if box not in self.clips.setdefault(row, []):
                self.clips[row].append(box)
        looks[denied], evidence[denied] = 0, -SURE
        theme, look = self._balance.theme, self._balance.look
        return _Reach(np.divide(theme * own + look * looks, theme + look, dtype=np.float32), evidence)

    def _spread(self, tunnels: _Tunnels, clips: list[_Clip], denied: NDArray[np.int32], reach: _Reach) -> None:
        best = float(tunnels.answers.max(initial=0))
        least = np.float32(min(best, SAME_THING))
        whole = np.zeros(self._size, np.float32)
        np.maximum.at(whole, tunnels.rows, tunnels.weights * (tunnels.answers >= least))
        features, weights = self._described(whole, [clip for clip in clips if np.float32(clip.answers) >= least])
        if not len(features) or not (space := likeness.space_of(self._view, SPACE)):
            return
        looks, strengths = clustered(space, features, weights)
        unlike = likeness.embeddings(self._view, denied[-LOOKS:])[1].reshape(-1, looks.shape[1])
        targets = np.repeat(np.array([1, 0], np.float32), [len(looks), len(unlike)])
        strengths = np.append(strengths, np.ones(len(unlike), np.float32))
        image = VirtualImage.of(space, np.concatenate([looks, unlike]), targets, strengths)
        scores = likeness.scanned(self._view, image)
        rows, fits, *_ = scores.only(scores.rows < self._size)
        reach.values[rows] = best * np.minimum(fits, 1)
        if best >= SAME_THING:
            reach.evidence[rows] = image.evidence(fits)

    def _described(self, whole: Floats, clips: list[_Clip]) -> tuple[Floats, Floats]:
        """Embeddings and weights, from pictures' weights by row. One stands in for a clip that there is no time for."""
        described: dict[_Clip, Floats] = {}
        with suppress(Unavailable):  # or no model
            for clip in sorted(clips, key=lambda each: (-each.weight, each.row, each.box))[:CLIPS]:
                described[clip] = realisations.embedding(self._view, clip.row, clip.box)
        whole[slice(None) if self._balance.clips and described else [clip.row for clip in described]] = 0
        rows, embeddings = likeness.embeddings(self._view, likeness.sampled(np.flatnonzero(whole > 0), TUNNELS))
        weights = [*(clip.weight for clip in described), *whole[rows]]
        return np.array([*described.values(), *embeddings], np.float32), np.array(weights, np.float32)


def clustered(space: Space, features: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The visual hierarchy, by Ward's method, cut into at most `LOOKS` clusters: their means and strengths."""
    if len(features) <= LOOKS:
        return features, weights
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform

    placed = space.placed(features)
    products = placed @ placed.T  # SciPy's own distances take ten times as long
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    cosines = squareform(products / lengths / lengths[:, None], checks=False)
    labels = fcluster(ward(np.sqrt(np.maximum(2 - 2 * cosines, 0))), LOOKS, "maxclust")
    members = (labels == np.arange(1, labels.max() + 1)[:, None]) * weights
    sizes = members.sum(axis=1)
    return members @ features / sizes[:, None], np.minimum(sizes, FIRMEST)


def _boxes(rows: NDArray[np.int32], clips: dict[int, list[Box]]) -> Floats | None:
    if not clips:
        return None
    boxes = np.full((len(rows), min(max(map(len, clips.values())), matching.BOXES), 4), np.nan, np.float32)
    for place in np.flatnonzero(np.isin(rows, list(clips))):
        some = clips[rows[place]][: boxes.shape[1]]
        boxes[place, : len(some)] = some
    return boxes


@dataclass(frozen=True, kw_only=True)
class Tunnel(Method[Asked]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (EMBEDDING,)

    def scan_shard(self, prepared: Asked, view: View) -> Scores:
        state = states.current(view)
        search = _Search(view, state, prepared.balance)
        readings = [search.reading(text) for text in prepared.parsed.wanted]
        values, evidence = np.max(readings, axis=0)
        rows = state.members
        boxes = _boxes(rows, search.clips)
        for unwanted in map(search.reading, prepared.parsed.unwanted):
            values -= np.where(unwanted.evidence > 0, unwanted.values, 0)
            evidence = np.minimum(evidence, -unwanted.evidence)
        return matching.of_shard(Scores(rows, WHOLE_MATCH * values[rows], boxes, evidence[rows]), view)


METHOD = Tunnel(
    name="tunnel",
    summary="Pictures with the keyword or a kind of it, then the untagged ones that look like them or like its clips.",
    options=Balance,
    prepare=prepare,
    absolute=True,
)
