"""What the methods for theme, colour and layout share: a virtual image is made from the marks, and scanned for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling.errors import Unavailable
from inkling.search import Aspect
from inkling_feedback.marks import marks
from inkling_runtime.modes import (
    Descriptor,
    Evidence,
    Fit,
    Method,
    Parts,
    Query,
    Refined,
    Scores,
    Unusable,
    WorkingCopy,
)
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.modes.shard import View
from inkling_vision import canvas, vectors
from inkling_vision.virtual import Floats, Space, VirtualImage

PLAIN = 0.05
"""What a plain thumb counts for in colour and layout. Mostly it is the theme that is meant."""
AVERSION = 0.05
"""The fit of a rejected picture is below 0 by only this much, since near misses share so much with what is wanted."""
SURE = 4.0
"""The log odds that a picture is what the user has marked it as."""
SECOND_THOUGHTS = 2.0
"""The most, in log odds, that rejections say against another picture. A sure match of an earlier clue stays good."""


class Curve(NamedTuple):
    """From a fit to a score."""

    gain: float = 1.0
    knee: float = math.inf
    """In bars. Pictures beyond it all fit, so their differences should not drown another clue's."""
    beyond: float = 0.25
    """What a difference counts for there."""
    rejected: float = -1.0

    def scores(self, fits: Floats, bar: float) -> Floats:
        return self.gain * (fits - (1 - self.beyond) * np.maximum(fits - self.knee * bar, 0))


class Judgement(NamedTuple):
    """The marks for one aspect."""

    rows: NDArray[np.int32]
    """0 for an upload or a part of a picture."""
    features: Floats
    weights: Floats
    """The heaviest is 1 or -1."""
    say: float
    """How much this aspect counts beside the others."""
    accepts: bool
    """Whether this stage has accepted anything; else it only takes away."""
    decides: bool = True
    """Whether it is for this aspect to say which pictures are good."""
    hunch: Floats | None = None
    curve: Curve = Curve()

    @property
    def wants(self) -> bool:
        return self.hunch is not None or bool((self.weights > 0).any())

    def image(self, space: Space) -> VirtualImage:
        sizes = np.sqrt(np.abs(self.weights))
        keenest = 1.0 if self.hunch is not None else sizes[self.weights > 0].max(initial=0)
        # A rejection that is firmer than any acceptance makes an unwanted image of its own.
        unwanted = np.maximum(sizes - keenest, AVERSION * sizes)
        targets = np.where(self.weights > 0, sizes, -unwanted)
        return VirtualImage.of(space, self.features, targets, sizes, self.hunch)

    def scores(self, image: VirtualImage, fits: Floats) -> Floats:
        # The opposite of a rejected picture is no better than any other, and only its close likes should sink far.
        return self.curve.scores(fits if self.wants else -np.square(np.minimum(fits, 0)), image.bar)


def judgement(query: Query, aspect: Aspect, describe: Callable[[Query], Floats]) -> Judgement:
    marked = query.shared(marks)[aspect]
    if not any(mark.fresh for mark in marked):
        raise Unusable(f"no picture is accepted or rejected for its {aspect}")
    themes = [mark for mark in query.shared(marks)["theme"] if mark.fresh]
    minor = aspect != "theme" and bool(themes) and _has_embedding(themes[0].query)
    weights = np.array([mark.weight * (PLAIN**2 if minor and mark.plain else 1) for mark in marked], np.float32)
    fresh = weights[[mark.fresh for mark in marked]]
    accepts = bool((fresh > 0).any())
    return Judgement(
        rows=np.array([mark.query.picture or 0 for mark in marked], np.int32),
        features=np.stack([describe(mark.query) for mark in marked]),
        weights=weights / np.abs(weights).max(),
        say=float(np.sqrt(np.abs(fresh).max())),
        accepts=accepts,
        decides=not minor or (accepts and all(mark.weight < 0 for mark in themes)),
    )


def parts_of(query: Query, descriptor: Descriptor) -> Parts:
    return query.stored(descriptor) or query.shared(_picture).shared(descriptor.extract)


def _picture(query: Query) -> WorkingCopy:
    assert query.image is not None
    return query.working_copy(canvas.flatten(query.image, query.base))


def packed(features: Floats) -> Parts:
    """A descriptor that `AspectMethod` can scan."""
    codes, scale = vectors.quantise(vectors.unit(features.ravel()))
    return {"codes": codes, "scale": scale}


_SAY = attrgetter("say")


def sketches(query: Query) -> list[Query]:
    return [each.query for each in query.earlier if each.mode == "edge" and each.wanted]


def _has_embedding(marked: Query) -> bool:
    """Without the encoder, colour and layout are all that a thumb can go by."""
    try:
        return bool(marked.stored(EMBEDDING) or marked.encoder())
    except Unavailable:
        return False


@dataclass(frozen=True, kw_only=True)
class AspectMethod(Method[Judgement]):
    space: Fit
    alike: Evidence | None = None
    """For features that unrelated pictures often share: the cosine to an accepted picture that a match needs too."""
    absolute: bool = True
    several: bool = True
    trust: Callable[[Judgement], float] | None = _SAY

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (self.space.descriptor,)

    def scan_shard(self, prepared: Judgement, view: View) -> Scores:
        if not (fitted := view.fit(self.space)):
            return Scores.joining([])
        image = prepared.image(Space(**fitted.parts))
        rows, values, _, evidence = view.score(self.space.descriptor, lambda block: self._scan(prepared, image, block))
        marked = np.flatnonzero(np.isin(rows, prepared.rows))
        for_it = np.isin(rows[marked], prepared.rows[prepared.weights > 0])
        accepted, rejected = marked[for_it], marked[~for_it]
        values[rejected] = np.minimum(values[rejected], prepared.curve.rejected)
        if evidence is not None:
            evidence[rejected], evidence[accepted] = -SURE, SURE if prepared.accepts else 0
        return Scores(rows, values, None, evidence)

    def _scan(self, judged: Judgement, image: VirtualImage, block: Parts) -> Refined:
        fits = image.fits(block["codes"], block["scale"])
        values = judged.scores(image, fits)
        if not judged.decides:
            return Refined(values)
        evidence = image.evidence(fits) if judged.wants else -image.evidence(-fits)
        if not judged.accepts:  # the clues before this one still say what is good
            return Refined(values, None, evidence.clip(-SECOND_THOUGHTS, 0))
        evidence *= max(judged.curve.gain, 1)
        if self.alike:
            possible = np.flatnonzero(evidence > -SURE)  # the others are as good as ruled out already
            codes, scales = block["codes"][possible], block["scale"][possible]
            nearest = np.max([vectors.dot(each, codes, scales) for each in judged.features[judged.weights > 0]], axis=0)
            evidence[possible] = np.minimum(evidence[possible], (nearest - self.alike.threshold) / self.alike.scale)
        return Refined(values, None, evidence)
