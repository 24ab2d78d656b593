"""The part of a picture that is meant: a region that was clicked, a box that was dragged, or all of it."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling.search import Box, Outline
from inkling_region.adjacency import MOST
from inkling_region.segmentation import SIDE, extent, segment, small_lab
from inkling_runtime.modes import Query, Unusable
from inkling_runtime.modes.query import Pixels, cut
from inkling_vision import canvas
from inkling_vision.agglomeration import Floats
from inkling_vision.raster import Mask, within

INSET = 1e-4
"""A click comes back as its outline's box. So the box of region n ends n + 1 times this short of its right side, which
tells it from another region with the same extent, and from a dragged box."""
DECIMALS = 4
SMOOTHING = 0.8
"""How far an outline may stray from its region's pixels, in pixels."""


class Picture(NamedTuple):
    pixels: Pixels
    """RGB, on white."""
    lab: Floats
    visible: Mask
    """At the size of `lab`."""


class Selection(NamedTuple):
    picture: Picture
    mask: Mask
    """At the size of `picture.lab`, and never empty."""


def selection(query: Query) -> Selection:
    """Use as `query.shared(selection)`."""
    picture = query.whole.shared(_picture)
    mask = picture.visible
    if query.box:
        clicked = _clicked(query.whole, query.box)
        mask = mask & (_dragged(query.box, mask.shape) if clicked is None else clicked)
    if not mask.any():
        raise Unusable("the chosen part of the picture is transparent: choose a part that shows something")
    return Selection(picture, mask)


def outlines(query: Query) -> list[Outline]:
    """Drawn in this order, no region hides one that it surrounds."""
    found = []
    for box, mask in query.shared(_regions).items():
        # Contours join pixels' centres, so they are traced at a larger size, where a thin region has an inside.
        large = mask.astype(np.uint8).repeat(4, axis=0).repeat(4, axis=1)
        border = max(cv2.findContours(large, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
        corners = cv2.approxPolyDP(border, 4 * SMOOTHING, closed=True).reshape(-1, 2)
        polygon = (corners / np.subtract(large.shape[::-1], 1)).round(DECIMALS).tolist() if len(corners) > 2 else []
        found.append((-cv2.contourArea(border), Outline(box=box, polygon=polygon)))
    return [outline for _, outline in sorted(found, key=lambda pair: pair[0])]


def _picture(query: Query) -> Picture:
    image = query.image
    assert image is not None
    if canvas.is_opaque(image):
        pixels = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGBA2RGB), np.uint8)
        lab = small_lab(pixels)
        return Picture(pixels, lab, np.ones(lab.shape[:2], bool))
    pixels = canvas.flatten(image, None)
    opacity = within(image[..., 3].astype(np.float32), SIDE)
    return Picture(pixels, small_lab(pixels), opacity > opacity.max() / 2)


def _regions(query: Query) -> dict[Box, Mask]:
    picture = query.shared(_picture)
    labels, regions = segment(picture.lab), {}
    for number in range(labels.max() + 1):
        mask = labels == number
        if picture.visible[mask].mean() > 0.5:
            x0, y0, x1, y1 = np.round(np.subtract(extent(mask), [0, 0, (number + 1) * INSET, 0]), DECIMALS).tolist()
            regions[x0, y0, x1, y1] = mask
    return regions


def _clicked(whole: Query, box: Box) -> Mask | None:
    width = whole.shared(_picture).lab.shape[1]
    if not INSET / 4 < -box[2] % (1 / width) < (MOST + 1) * INSET:  # spares most dragged boxes the segmentation
        return None
    regions = whole.shared(_regions).items()
    return next((mask for outlined, mask in regions if np.allclose(outlined, box, rtol=0, atol=INSET / 4)), None)


def _dragged(box: Box, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    mask = np.zeros(shape, bool)
    places: NDArray[Any] = np.arange(mask.size).reshape(shape)
    mask.flat[cut(places, box)] = True
    return mask
