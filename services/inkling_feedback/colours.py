"""`colours`: wanted and unwanted colours, as one signed weight for each of a fixed set (Duffing, 1999).

The paper takes 128 colours from the collection. These are a lattice in CIELAB, so that the descriptor depends on the
picture alone, and a pixel is shared among its neighbours in the lattice. Shares are compared as square roots.
"""

import numpy as np

from inkling_feedback.aspects import AspectMethod, judgement, packed, parts_of
from inkling_feedback.looks import small_lab
from inkling_runtime.modes import Descriptor, Evidence, Fit, Parts, WorkingCopy
from inkling_vision import virtual
from inkling_vision.virtual import Floats

LIGHTNESS = np.array([8, 36, 64, 92], np.float32)
OPPONENT = np.array([-60, -28, -9, 0, 9, 28, 65], np.float32)
"""Closer near grey, where most of a photo's pixels are."""


def _shares(values: Floats, levels: Floats) -> Floats:
    """Levels x values: each is split between the two levels about it."""
    numbers = np.arange(len(levels), dtype=np.float32)
    return np.maximum(1 - np.abs(np.interp(values, levels, numbers).astype(np.float32) - numbers[:, None]), 0)


def extract(picture: WorkingCopy) -> Parts:
    light, a, b = map(
        _shares, picture.shared(small_lab).reshape(-1, 3).T, (LIGHTNESS, OPPONENT, OPPONENT), strict=False
    )
    return packed(np.sqrt((light[:, None] * a) @ b.T))


DESCRIPTOR = Descriptor("feedback-colours", 1, extract)

METHOD = AspectMethod(
    name="colours",
    summary="The colours that the accepted pictures have, and the rejected ones lack.",
    space=Fit("feedback-colours-space", 2, DESCRIPTOR, virtual.learn),
    prepare=lambda query, _: judgement(query, "colour", lambda marked: virtual.decoded(parts_of(marked, DESCRIPTOR))),
    alike=Evidence(threshold=0.83, scale=0.02),  # one pair of photos in about fifty is this close
)
