"""`luv`: histograms over 128 colours of CIELUV that are learnt from the collection, whole or by tile (Duffing, 1999).

A descriptor cannot depend on the collection, so each picture keeps a grid of its pixels, which are sorted into the
learnt colours by the first search. The paper names neither its quantiser nor its distance: these are k-means, and the
city-block distance between square roots of the shares.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling.messages import Model
from inkling_example.clue import Examples, examples_of
from inkling_example.deflated import deflating, inflated
from inkling_example.pixels import TILES, Bytes, small, squashed, tiled, to_bytes
from inkling_example.signature import Floats, closeness, combined, emphasised
from inkling_runtime.modes import Descriptor, Evidence, Fit, Method, Parts, Query, Refined, Scores, WorkingCopy
from inkling_runtime.modes.fits import Fitted
from inkling_runtime.modes.shard import View

Samples = NDArray[np.uint16]

COLOURS = 128
SIDE = 24
"""Samples a side. With 20, Corel-1000 loses more than a point of precision."""
LOWEST = np.array([0, -84, -135], np.float32)
STEP = np.array([3.15, 4.1, 7.7], np.float32)
SHAPE = (32, 64, 32)
"""sRGB's part of CIELUV, in cells that are numbered in 16 bits."""
WHOLE, BY_TILE = Evidence(threshold=-3, scale=0.6), Evidence(threshold=-1.8, scale=0.6)

_ROOTS = to_bytes(np.sqrt(np.linspace(0, 1, SIDE**2 + 1)))
_TILE_ROOTS = np.sqrt(np.linspace(0, 1, (SIDE // TILES) ** 2 + 1, dtype=np.float32))
"""The square root of the share that each count stands for."""


class Options(Model):
    tiles: bool = False
    """Compare each of 4 x 4 tiles with the one in the same place, instead of the whole pictures."""


def sampled(picture: WorkingCopy) -> Samples:
    """Tile by tile, and sorted within each, since that compresses better."""
    # Samples of a finer picture, since the mean of a whole cell would be a colour that is not there.
    rgb = squashed(picture.shared(small), 3 * SIDE)[1::3, 1::3] / np.float32(255)
    cells = ((cv2.cvtColor(rgb, cv2.COLOR_RGB2Luv) - LOWEST) / STEP).astype(np.intp)
    numbers = np.ravel_multi_index(tuple(np.moveaxis(cells, 2, 0)), SHAPE, mode="clip")
    return np.sort(tiled(numbers).reshape(TILES**2, -1)).ravel().astype(np.uint16)


def learn(sample: Sequence[Parts]) -> Parts:
    """The learnt colour of every cell."""
    from sklearn.cluster import KMeans

    centres = (np.indices(SHAPE).reshape(3, -1).T + 0.5) * STEP + LOWEST
    used, counts = np.unique([inflated(parts, np.uint16) for parts in sample], return_counts=True)
    means = KMeans(min(COLOURS, len(used)), n_init=1, random_state=0).fit(centres[used], sample_weight=counts)
    return {"colours": means.predict(centres).astype(np.uint8)}


SAMPLES = deflating("example-luv", 2, sampled, lambda rows: {"samples": rows.view(np.uint16)})
PALETTE = Fit("example-luv", 2, SAMPLES, learn)


def histograms(colours: Bytes, block: Parts) -> Bytes:
    """Pictures x `COLOURS`: the roots of their shares."""
    found = _histograms(block["samples"], colours)
    found.flags.writeable = False  # as the blocks that `closeness` is compiled for
    return found


@njit(cache=True, nogil=True)
def _histograms(samples: Samples, colours: Bytes) -> Bytes:
    found = np.empty((len(samples), COLOURS), np.uint8)
    counts = np.empty(COLOURS, np.uint16)
    for row in range(len(samples)):
        counts[:] = 0
        for sample in samples[row]:
            counts[colours[sample]] += 1
        for colour in range(COLOURS):
            found[row, colour] = _ROOTS[counts[colour]]
    return found


def tile_likeness(colours: Bytes, example: Samples, block: Parts) -> Floats:
    wanted = np.stack([np.bincount(tile, minlength=COLOURS) for tile in colours[example].reshape(TILES**2, -1)])
    return _tile_distances(_TILE_ROOTS[wanted], block["samples"], colours) / np.float32(-(TILES**2))


@njit(cache=True, nogil=True)
def _tile_distances(wanted: Floats, samples: Samples, colours: Bytes) -> Floats:
    found = np.empty(len(samples), np.float32)
    counts = np.zeros(COLOURS, np.uint16)
    each, apart = samples.shape[1] // len(wanted), wanted.sum()
    for row in range(len(samples)):
        total = apart  # the distance from an empty histogram, corrected for each colour that is there
        for tile in range(len(wanted)):
            its = samples[row, tile * each : (tile + 1) * each]
            for sample in its:
                counts[colours[sample]] += 1
            for sample in its:
                colour = colours[sample]
                total += abs(wanted[tile, colour] - _TILE_ROOTS[counts[colour]]) - wanted[tile, colour]
                counts[colour] = 0
        found[row] = total
    return found


class Wanted(NamedTuple):
    examples: Examples
    tiles: bool


def _counting(palette: Fitted) -> Callable[[Parts], Bytes]:
    """One object for each palette, by which a segment knows the histograms that it has kept."""
    return partial(histograms, palette.parts["colours"])


@dataclass(frozen=True, kw_only=True)
class Luv(Method[Wanted]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (SAMPLES,)

    def scan_shard(self, prepared: Wanted, view: View) -> Scores:
        if not (palette := view.fit(PALETTE)):
            return Scores.joining([])
        colours, shares = palette.parts["colours"], prepared.examples.shares
        examples = [inflated(parts, np.uint16) for parts in prepared.examples.parts]

        def by_tile(block: Parts) -> Refined:
            return combined((tile_likeness(colours, each, block) for each in examples), shares, BY_TILE)

        if prepared.tiles:
            return view.score(SAMPLES, by_tile)
        count = palette.shared(_counting)
        wanted = (count({"samples": each[None]})[0] for each in examples)
        scans = [view.score_derived(SAMPLES, count, partial(closeness, each)) for each in wanted]
        if len(scans) > 1:  # segments that were merged between two scans give their rows in another order
            scans = [each.only(np.argsort(each.rows)) for each in scans]
        return Scores(scans[0].rows, *combined((each.values for each in scans), shares, WHOLE))


def _prepare(query: Query, options: Options) -> Wanted:
    return Wanted(examples_of(query, SAMPLES, "colour"), options.tiles)


LUV = Luv(
    name="luv",
    summary="The shares of 128 colours that are learnt from the collection, in the whole picture or by tile.",
    options=Options,
    prepare=_prepare,
    trust=lambda wanted: emphasised(wanted.examples),
    several=True,
)
