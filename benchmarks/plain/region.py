"""The region mode's methods in NumPy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.plain import Plain
from inkling_region import adcs
from inkling_region import object as objects
from inkling_region.adjacency import MOST
from inkling_runtime.modes import Parts
from inkling_runtime.modes.encoded import PATCHES
from inkling_vision import cells
from inkling_vision.agglomeration import Floats


class Regions(NamedTuple):
    places: NDArray[np.intp]
    weights: Floats
    owners: NDArray[np.intp]
    """The region of each shade, counted through all pictures."""
    products: Floats
    neighbours: NDArray[np.bool_]
    """Both are pictures x regions x regions."""


def regions(block: Parts) -> Regions:
    places, weights = adcs.stored_shades(block)
    owners, lengths = np.repeat(np.arange(block["counts"].size), block["counts"].ravel()), block["lengths"]
    products = block["cosines"] / np.float32(adcs.BYTE) * lengths[:, :, None] * lengths[:, None]
    products[:, range(MOST), range(MOST)] = lengths**2
    neighbours = block["neighbours"][..., None] >> np.arange(MOST) & 1 > 0
    return Regions(places.astype(np.intp), weights, owners, products, neighbours)


def adcs_scores(wanted: adcs.Wanted, loaded: Regions) -> Floats:
    """Unions grow a region at a time, in all pictures at once."""
    count = len(loaded.products)
    overlaps = np.bincount(loaded.owners, wanted.attraction[loaded.places] * loaded.weights, count * MOST)
    overlaps = (overlaps / adcs.UNIT).astype(np.float32).reshape(count, MOST)
    values, overlap, energy = np.zeros((3, count), np.float32)
    added = loaded.products.diagonal(axis1=1, axis2=2).copy()
    rows, (taken, reached) = np.arange(count), np.zeros((2, count, MOST), bool)
    for step in range(MOST):
        scores = (overlap[rows, None] + overlaps[rows]) / np.sqrt(energy[rows, None] + added[rows])
        if step:
            scores *= reached[rows] & ~taken[rows]
        best = scores.max(axis=1)
        better = best > values[rows] + adcs.WORTHWHILE
        rows, chosen = rows[better], scores.argmax(axis=1)[better]
        values[rows] = best[better]
        overlap[rows] += overlaps[rows, chosen]
        energy[rows] += added[rows, chosen]
        added[rows] += 2 * loaded.products[rows, chosen]
        taken[rows, chosen] = True
        reached[rows] |= loaded.neighbours[rows, chosen]
    return values


def object_scores(wanted: objects.Wanted, patches: Floats) -> Floats:
    products = (patches.reshape(-1, patches.shape[2]) @ wanted.probes).reshape(len(patches), -1, len(wanted.shares))
    likeness = np.maximum(products.max(axis=1), 0) * wanted.gains[0] / cells.UNIT
    return likeness @ wanted.shares - objects.CHANCE / np.sqrt(len(wanted.shares))


PLAIN = {
    "object": Plain(
        how="float32 product, every patch",
        load=lambda pictures: cells.unpack(pictures.block(PATCHES)).astype(np.float32),
        score=object_scores,
        most=4_000,
    ),
    "adcs": Plain(how="NumPy", load=lambda pictures: regions(pictures.block(adcs.REGIONS)), score=adcs_scores),
}
