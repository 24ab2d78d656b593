"""Which colours a picture has, and how much of each, wherever they are."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inkling_color import histogram
from inkling_color.clue import clue
from inkling_color.histogram import HISTOGRAM, bins
from inkling_color.phrases import Wish
from inkling_color.pixels import Floats
from inkling_color.regions import regions
from inkling_color.shades import Shade
from inkling_runtime.modes import ArrayMethod, Evidence, NoOptions, Parts, Query, Unusable

TRACE = 0.01
"""Less of a colour than this is about as good as none."""
LEAST_SAY = 0.1
"""Even a colour that should be absent counts like one that covers this much."""
PERFECT = 8.0
"""The score for a perfect fit, as log odds: one picture in some thousands. A judgement, not a measurement."""


class Palette(NamedTuple):
    members: Floats
    """Colours x bins: how much of each bin counts as each colour."""
    least: Floats
    most: Floats
    """The range of shares that fits fully."""
    says: Floats


def _of_names(query: Query, options: NoOptions) -> Palette:
    wishes = query.shared(clue).wishes
    if not wishes:
        raise Unusable("this method needs colour names; for a picture's colours, use 'palette'")
    return _palette(wishes, unknown=0)


def _of_anything(query: Query, options: NoOptions) -> Palette:
    if query.shared(clue).wishes:
        return _of_names(query, options)
    parts = query.shared(regions)
    known = sum(part.area for part in parts)
    palette = _palette([Wish(Shade.around(part.rgb), part.area) for part in parts], unknown=1 - known)
    says = np.sqrt([part.weights.sum() for part in parts], dtype=np.float32)
    return palette._replace(says=says / says.sum())


def _palette(wishes: list[Wish], unknown: float) -> Palette:
    """`unknown` is the unpainted share of the frame, which may hold more of any colour."""
    members = np.array([wish.shade.membership(bins().colors) for wish in wishes])
    shares = np.array([wish.share for wish in wishes], np.float32)
    # A pixel counts once. Where shades overlap, one that is not wanted takes it, and the others divide it.
    members[shares > 0] *= 1 - members[shares == 0].max(axis=0, initial=0)
    members /= np.maximum(members.sum(axis=0), 1)
    says = np.sqrt(np.maximum(shares, LEAST_SAY))
    return Palette(members, shares, shares + np.float32(unknown), says / says.sum())


def _scan(palette: Palette, block: Parts) -> Floats:
    """The weighted geometric mean of each colour's fit: a missing colour cannot be made up for by another."""
    total = np.zeros(block["pictures"].item(), np.float32)
    found = histogram.shares(palette.members, block) + TRACE
    for share, least, most, say in zip(found, palette.least + TRACE, palette.most + TRACE, palette.says, strict=True):
        total += say * np.log(np.minimum(np.minimum(share / least, most / share), 1))
    return np.multiply(PERFECT, np.exp(total / 2), dtype=np.float32)


PALETTE = ArrayMethod(
    name="palette",
    summary="Colours and their shares, anywhere in the frame: from names, hex values or a picture.",
    descriptor=HISTOGRAM,
    prepare=_of_anything,
    scan=_scan,
    evidence=Evidence(threshold=0.57 * PERFECT, scale=0.05 * PERFECT),  # a third of what was asked for
    absolute=True,  # A rare colour's standard score can pass 20, which would drown every other clue.
)
NAMED = replace(PALETTE, name="names", summary="As palette, for names and hex values only.", prepare=_of_names)
"""For the default blend, in which a picture's palette would cost time and add nothing to its layout."""
