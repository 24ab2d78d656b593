"""From a likeness of shape to a match: where the object is, and how far its border can be believed."""

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Parts, Refined
from inkling_shape.figure import Figure

BLANK, SALIENT, ISOLATED = range(3)
HANDICAPS = np.array([np.inf, 1.5, 0], np.float32)
"""In log odds. What stands out of an ordinary photo is often a blob that fits by chance."""


def facts(found: Figure | None) -> Parts:
    standing = BLANK if found is None else ISOLATED if found.isolated else SALIENT
    return {"standing": np.array(standing, np.uint8), "box": np.array(found.box if found else (0, 0, 1, 1), np.float32)}


def judged(raw: NDArray[np.floating], block: Parts, *, match: float, doubt: float, worst: float) -> Refined:
    """A blank picture gets `worst`, and no other gets less."""
    values = np.where(block["standing"] == BLANK, worst, np.maximum(raw, worst)).astype(np.float32)
    evidence = ((values - match) / doubt - HANDICAPS[block["standing"]]).astype(np.float32)
    return Refined(values, np.where(evidence[:, None] > 0, block["box"], np.float32(np.nan)), evidence)
