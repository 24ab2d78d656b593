"""`adcs`: the Adaptive Distribution of Colour Shades (Boujemaa et al., "IKONA", 2001, section 3.1).

A region is its shades and their weights, x. Two regions are compared by the colour quadratic distance,
d² = x·Ax + y·Ay - 2 x·Ay, in which A holds the likeness of every two shades. Here x and y are scaled so that the first
two terms are 1, and the score is the cosine x·Ay = 1 - d²/2.

Departures: shades have a roughness and damped weights, and the query's are not clustered (see `shades`). And the query
is also compared with unions of neighbouring regions, since a dragged box spans several, and the same thing is not
always segmented in the same way.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_region.adjacency import MOST, adjacency
from inkling_region.placement import Place, Placement, fit
from inkling_region.segmentation import extent, segment, small_lab
from inkling_region.selection import selection
from inkling_region.shades import LATTICE, Shades, attraction, every_shade, likeness, pixel_places, shades
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Parts, Query, Refined, WorkingCopy
from inkling_vision.agglomeration import Floats

SHADES = 64
"""The most for a region that fills the frame. A smaller one gets them by the root of its area. On Holidays, 48 lose
about 0.006 of mAP, and 80 gain as much."""
WORTHWHILE = 0.002
"""The least gain for which a neighbour joins the match, and so enlarges its box."""
BYTE = 255
ROUGHNESSES = LATTICE[-1]
LEVELS = 16
"""A shade is stored in three bytes: its colour in two, then its roughness and the root of its weight in half each."""
UNIT = 65_000
"""Attractions are whole numbers up to this, so that their sums are exact, and their table stays in the cache."""
THRESHOLD = 0.79
"""On Holidays, the best of 800 pictures of other scenes passes it for about one dragged box in forty."""
EVIDENCE = Evidence(threshold=THRESHOLD, scale=0.04)

Bytes = NDArray[np.uint8]


class Wanted(NamedTuple):
    attraction: NDArray[np.uint16]
    """Ax, for every shade that there is: a picture's shade then costs one look-up."""
    place: Place


def _extract(picture: WorkingCopy) -> Parts:
    lab = small_lab(picture.pixels)
    labels, pixels = segment(lab), pixel_places(lab)
    areas = np.bincount(labels.ravel()) / labels.size
    masks = [labels == region for region in range(len(areas))]
    found = [shades(pixels[mask], round(SHADES * area**0.5), area) for mask, area in zip(masks, areas, strict=True)]
    places, weights = (np.concatenate(part) for part in zip(*found, strict=True))
    levels = np.maximum(np.rint(LEVELS * np.sqrt(weights / weights.max())), 1)
    counts = [len(each.places) for each in found]
    regions = (np.repeat(np.arange(len(found)), counts) == np.arange(MOST)[:, None]) * levels**2
    products = regions @ likeness(places) @ regions.T
    lengths = np.maximum(np.sqrt(products.diagonal()), 1)
    unused = MOST - len(found)
    return {
        "colours": (places // ROUGHNESSES).astype(np.uint16),
        "codes": (places % ROUGHNESSES * LEVELS + levels - 1).astype(np.uint8),
        "counts": np.array(counts + [0] * unused, np.uint8),
        "lengths": lengths,
        "cosines": np.rint(BYTE * products / np.outer(lengths, lengths)).astype(np.uint8),
        "neighbours": np.pad(adjacency(labels) @ (1 << np.arange(len(found))), (0, unused)).astype(np.uint16),
        "boxes": np.rint(np.multiply([*map(extent, masks)] + [(0, 0, 0, 0)] * unused, BYTE)).astype(np.uint8),
    }


def stored_shades(parts: Parts) -> Shades:
    """Those of a picture or a block, region after region."""
    roughness, levels = np.divmod(parts["codes"], LEVELS)
    return Shades(parts["colours"].astype(np.int32) * ROUGHNESSES + roughness, (levels.astype(np.float32) + 1) ** 2)


def _prepare(query: Query, placement: Placement) -> Wanted:
    picture, mask = query.shared(selection)
    wanted = every_shade(pixel_places(picture.lab)[mask])
    table = attraction(wanted)
    table *= UNIT / np.sqrt(table[wanted.places] @ wanted.weights)  # By Cauchy-Schwarz, none exceeds the length.
    return Wanted(np.rint(table, out=table).astype(np.uint16), Place.of(mask, placement))


def _scan(wanted: Wanted, block: Parts) -> Refined:
    overlaps = _overlaps(wanted.attraction, block["colours"], block["codes"], block["counts"])
    values, boxes = _best_unions(
        overlaps, block["lengths"], block["cosines"], block["neighbours"], block["boxes"], wanted.place
    )
    return Refined(values, boxes)


@njit(cache=True, nogil=True)
def _overlaps(attraction: NDArray[np.uint16], colours: NDArray[np.uint16], codes: Bytes, counts: Bytes) -> Floats:
    """x·Ay for each region of each picture, as differences of a running sum: a loop for each would be mispredicted."""
    overlaps, sums, first = np.empty(counts.shape, np.float32), np.zeros(MOST * BYTE + 1, np.int64), 0
    for row in range(len(counts)):
        count = total = end = 0
        for region in range(MOST):
            count += counts[row, region]
        for i in range(count):
            shade = np.uint64(first + i)
            level, roughness = np.int64(codes[shade]) % LEVELS + 1, np.int64(codes[shade]) // LEVELS
            total += attraction[np.uint64(np.int64(colours[shade]) * ROUGHNESSES + roughness)] * level * level
            sums[i + 1] = total
        first += count
        for region in range(MOST):
            start, end = end, end + counts[row, region]
            overlaps[row, region] = (sums[np.uint64(end)] - sums[np.uint64(start)]) * (1 / UNIT)
    return overlaps


@njit(cache=True, nogil=True, error_model="numpy")
def _best_unions(
    overlaps: Floats, lengths: Floats, cosines: Bytes, neighbours: NDArray[np.uint16], extents: Bytes, place: Place
) -> tuple[Floats, Floats]:
    """Start from a picture's best region, and add the best neighbour for as long as that helps."""
    values, boxes = np.empty(len(overlaps), np.float32), np.full((len(overlaps), 4), np.nan, np.float32)
    # What each region would add to the union's squared length, and the score with it.
    added, scores = np.empty(MOST, np.float32), np.empty(MOST, np.float32)
    placed = place.position or place.size
    for row in range(len(overlaps)):
        taken, candidates = np.int64(0), np.int64(-1)
        value = overlap = energy = np.float32(0)
        for r in range(MOST):
            added[r] = lengths[row, r] * lengths[row, r]
        while True:
            for r in range(MOST):
                scores[r] = (overlap + overlaps[row, r]) / np.sqrt(energy + added[r]) * np.float32(candidates >> r & 1)
            if placed:
                for r in range(MOST):
                    if scores[r] > value:
                        scores[r] *= fit(place, *_around(extents[row], taken | 1 << r))
            best, chosen = scores[0], 0
            for r in range(1, MOST):
                chosen = r if scores[r] > best else chosen
                best = max(best, scores[r])
            if best <= value + np.float32(WORTHWHILE):
                break
            joined = np.uint64(chosen)
            candidates = neighbours[row, joined] | (candidates if taken else 0)
            taken |= 1 << chosen
            candidates &= ~taken
            value, overlap, energy = best, overlap + overlaps[row, joined], energy + added[joined]
            twice = np.float32(2 / BYTE) * lengths[row, joined]
            for r in range(MOST):
                added[r] += twice * lengths[row, r] * np.float32(cosines[row, joined, r])
        values[row] = value
        if value >= THRESHOLD:
            boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3] = _around(extents[row], taken)
    return values, boxes


@njit(cache=True, nogil=True)
def _around(extents: Bytes, regions: int) -> tuple[float, float, float, float]:
    """The box of the regions whose bits are set."""
    x0, y0, x1, y1 = BYTE, BYTE, 0, 0
    for r in range(MOST):
        if regions >> r & 1:
            x0, y0 = min(x0, extents[r, 0]), min(y0, extents[r, 1])
            x1, y1 = max(x1, extents[r, 2]), max(y1, extents[r, 3])
    return x0 / BYTE, y0 / BYTE, x1 / BYTE, y1 / BYTE


REGIONS = Descriptor("regions", 2, _extract, listed=("colours", "codes"))

ADCS = ArrayMethod(
    name="adcs",
    summary="Regions with the same shades of colour.",
    descriptor=REGIONS,
    options=Placement,
    prepare=_prepare,
    scan=_scan,
    evidence=EVIDENCE,
)
