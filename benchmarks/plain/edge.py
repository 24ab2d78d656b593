"""The edge mode's methods in NumPy."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.plain import Pictures, Plain
from inkling_edge import arop, arp, edgel, ehd, field, hlr, idm, tokens
from inkling_edge.elastic import WHOLE, Floats, Matcher
from inkling_runtime.modes import Descriptor, Parts
from inkling_runtime.modes.encoded import PATCHES, SUBJECT
from inkling_vision import bits, cells
from inkling_vision.cells import GRID, UNIT

IDM_BLOCK = 128
"""Pictures that fit the cache."""


def _vectors(descriptor: Descriptor, pictures: Pictures) -> Floats:
    block = pictures.block(descriptor)
    return block["codes"] * block["scale"][:, None]


def _cells(descriptor: Descriptor, pictures: Pictures) -> Floats:
    return cells.unpack(pictures.block(descriptor)).astype(np.float32)


def elastic_scores(match: Matcher, pictures: Floats) -> Floats:
    """Pictures are n x cells x dimensions. Moves are found by a distance transform, in all pictures at once."""
    (probe,), step = match.probes, np.float32(match.tuning.step * UNIT**2)
    codes, weights = probe.codes[:, : len(probe.shares)].astype(np.float32), probe.shares / (WHOLE * UNIT**2)
    products = (pictures.reshape(-1, pictures.shape[2]) @ codes).reshape(len(pictures), GRID, GRID, -1)
    for lines in (np.moveaxis(products, axis, 0)[::way] for axis in (1, 2) for way in (1, -1)):
        for at in range(1, GRID):
            np.maximum(lines[at], lines[at - 1] - step, out=lines[at])
    placed = products.reshape(len(pictures), GRID * GRID, -1)[:, probe.places, np.arange(len(weights))]
    return match.less_chance((placed @ weights.astype(np.float32) - probe.costs).max(axis=1))


def segments(block: Parts) -> tuple[NDArray[np.intp], Floats]:
    codes = bits.unpack(block, hlr.SEGMENTS)
    return block["poses"].astype(np.intp).ravel(), codes.reshape(-1, 2, hlr.HALF).astype(np.float32)


def hlr_scores(query: hlr.Template, loaded: tuple[NDArray[np.intp], Floats]) -> Floats:
    """Only the pairs of segments whose poses agree are compared."""
    poses, codes = loaded
    counts = np.diff(query.starts)[poses]
    theirs = np.repeat(np.arange(len(poses)), counts)
    pairs = np.arange(len(theirs)) + (query.starts[poses] - np.cumsum(counts) + counts)[theirs]
    ours = query.candidates[pairs]
    left, right = np.einsum("psk,psk->sp", query.codes.astype(np.float32)[ours], codes[theirs])
    likeness = np.maximum((left + right) / 2, hlr.ONE_SIDED * np.maximum(left, right))
    best = np.zeros((len(poses) // hlr.SEGMENTS, len(query.codes) // 2, len(hlr.SHIFTS)), np.float32)
    np.maximum.at(best, (theirs // hlr.SEGMENTS, ours // 2), likeness[:, None] * query.fits[pairs])
    return best.sum(axis=1).max(axis=1)


def planes(block: Parts) -> NDArray[np.int16]:
    both = np.stack(np.divmod(block["channels"].astype(np.int16), 16), axis=1) - idm.PEAK
    return np.pad(both, ((0, 0), (0, 0), (idm.MARGIN,) * 2, (idm.MARGIN,) * 2))


def idm_scores(query: idm.Template, pictures: NDArray[np.int16]) -> Floats:
    blank = _idm_distances(query, np.zeros_like(pictures[:1]))
    found = [_idm_distances(query, pictures[at : at + IDM_BLOCK]) for at in range(0, len(pictures), IDM_BLOCK)]
    return 1 - np.concatenate(found) / np.maximum(blank, 1)


def _idm_distances(query: idm.Template, pictures: NDArray[np.int16]) -> NDArray[np.int32]:
    """In 16 bits, within the rectangle round the strokes, and with contexts summed by rows and then columns."""
    x, y, across, down = cv2.boundingRect(query.drawn.view(np.uint8))
    sketch = np.pad(query.channels, ((0, 0), (1, 1), (1, 1)))[:, y : y + down + 2, x : x + across + 2]
    best = np.full((len(pictures), down, across), np.iinfo(np.int16).max, np.int16)
    for dy, dx in np.ndindex(idm.MOVES, idm.MOVES):
        squares = pictures[..., y + dy : y + dy + down + 2, x + dx : x + dx + across + 2] - sketch
        squares *= squares
        both = squares[:, 0] + squares[:, 1]
        rows = both[:, :-2] + both[:, 1:-1] + both[:, 2:]
        cost = rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
        cost += idm.MOVE_COST * ((dy - idm.WARP) ** 2 + (dx - idm.WARP) ** 2)
        np.minimum(best, cost, out=best)
    return best[:, query.drawn[y : y + down, x : x + across]].sum(axis=1, dtype=np.int32)


def edgels(block: Parts) -> tuple[NDArray[np.uint16], Floats]:
    """An empty place gets a word beyond the last."""
    weights = block["weights"].astype(np.float32)
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return np.where(weights > 0, block["words"], edgel.WORDS), shares


def edgel_scores(hits: edgel.HitMap, loaded: tuple[NDArray[np.uint16], Floats]) -> Floats:
    words, shares = loaded
    hit = np.einsum("ij,ij->i", np.pad(hits.closeness, (0, 1))[words], shares)
    met = [np.bitwise_or.reduce(np.pad(level, (0, 1))[words], axis=1) for level in hits.pieces.T]
    return np.sqrt(hit * np.bitwise_count(met).mean(axis=0) / edgel.PIECES)


def bags(block: Parts) -> tuple[NDArray[np.uint8], Floats]:
    return block["words"], block["weights"] * block["scale"][:, None]


def token_scores(worth: Floats, loaded: tuple[NDArray[np.uint8], Floats]) -> Floats:
    words, weights = loaded
    return np.einsum("ij,ij->i", worth[np.arange(len(worth)), words], weights)


def _product(descriptor: Descriptor) -> Plain:
    return Plain(how="float32 product", load=partial(_vectors, descriptor), score=lambda query, rows: rows @ query)


def _elastic(descriptor: Descriptor) -> Plain:
    how = "float32 product and distance transform"
    return Plain(how=how, load=partial(_cells, descriptor), score=elastic_scores, most=500)


PLAIN = {
    "patches": _elastic(PATCHES),
    "field": _elastic(field.DESCRIPTOR),
    "subject": replace(_product(SUBJECT), score=lambda query, rows: rows @ query.vector),
    "ehd": _product(ehd.EHD.descriptor),
    "arp": replace(_product(arp.ARP.descriptor), score=lambda turns, rows: rows @ turns[0]),
    "arop": _product(arop.AROP.descriptor),
    "hlr": Plain(
        how="NumPy, the pairs whose poses agree",
        load=lambda pictures: segments(pictures.block(hlr.DESCRIPTOR)),
        score=hlr_scores,
        most=2000,
    ),
    "idm": Plain(
        how="NumPy, 25 shifts",
        load=lambda pictures: planes(pictures.block(idm.IDM.descriptor)),
        score=idm_scores,
        most=2048,
    ),
    "edgel": Plain(
        how="NumPy look-ups",
        load=lambda pictures: edgels(pictures.block(edgel.DESCRIPTOR)),
        score=edgel_scores,
        most=25_000,
    ),
    "tokens": Plain(
        how="NumPy look-ups",
        load=lambda pictures: bags(pictures.block(tokens.TOKENS.descriptor)),
        score=token_scores,
        most=25_000,
    ),
}
