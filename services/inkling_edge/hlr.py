"""The histogram of line relationship, with object boundary selection (Wang and others, 2015).

Contours are cut into straight segments. Each is described by the directions, relative to its own, of the lines in
blocks on either side of it. An object's boundary has the background on one side, so a match is tried under three
hypotheses: that the left side is the object's, the right side, or both. Each segment of the sketch then selects the
picture's segment and hypothesis that suit it best, and the contours that none selects are ignored as noise.

This follows the account in Khan and Loganathan's survey; the blocks and the hypotheses are ours. Histograms are
compared directly, without a vocabulary, and the selection is kept coherent by one shift for the whole sketch.
A scan looks only at the segments' places and directions, and the histograms are compared for its leaders.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_edge import histogram
from inkling_edge.contours import SIDE, Contours, contours
from inkling_edge.ink import sketch
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Index, Parts, Refined, Unusable
from inkling_vision import bits, vectors
from inkling_vision.instructions import ones
from inkling_vision.raster import blurred

SEGMENTS = 90
"""Kept for each picture. With 80, a tenth fewer sketches find their photo first."""
BITS = 3
"""For each number of a histogram. Eight find no more."""
SKETCH_SEGMENTS = 96
SHORTEST, LONGEST = 3, 10
"""In pixels of the contour map, as are all lengths here."""
WEAKEST = 0.1
STRAIGHT = 0.5
"""The sine of the angle by which a segment's pixels may differ in direction."""

RELATIONS = 4
"""Parallel, slanting one way, square, and slanting the other."""
BLOCKS = np.array([complex(along, across) for across in (3, 10) for along in (-9, -3, 3, 9)])
"""The middles of the blocks on one side of a segment that lies along the real axis."""
HALF = RELATIONS * len(BLOCKS)
PEAK = 127
ONE_SIDED = 0.8
"""What a match on one side is worth, against one on both."""

PLACES, DIRECTIONS = 32, 12
POSES = (PLACES, PLACES, DIRECTIONS)
NOWHERE = PLACES * PLACES * DIRECTIONS
"""The pose of a place that no segment fills."""
SHIFTS = np.array([(x, y) for x in (-6, 0, 6) for y in (-6, 0, 6)])
SHIFT_COST = 0.05
SLACK, TURN = 8.0, 0.4
"""The deviations of a segment from its place and its direction. These and the blocks were chosen by measurement."""
LEAST_FIT = 0.5
"""Pairs whose poses agree less than this are not compared."""
MARKS = 256
"""The bits in which a scan tallies how much of the sketch is met."""
BARS = 0.4 + 0.6 * (np.arange(MARKS) * (5**0.5 - 1) / 2 % 1)
"""How well its segment must be met for each mark to be set. The golden ratio spreads any few neighbours evenly."""


class Template(NamedTuple):
    """For each pose that a picture's segment may have, the segments of the sketch that it could stand for."""

    starts: NDArray[np.intp]
    candidates: NDArray[np.uint8]
    """Rows of `codes`."""
    fits: NDArray[np.float32]
    """Candidates x shifts: what a perfect likeness in that pose would add to the score."""
    codes: NDArray[np.int16]
    """Each segment's histograms as it is and, in the next row, after a half turn."""
    marks: NDArray[np.uint64]
    """Poses x words of bits: the marks that a segment in that pose sets."""


class Segments(NamedTuple):
    middles: NDArray[np.float32]
    """n x (x, y)."""
    angles: NDArray[np.float32]
    lengths: NDArray[np.float32]


def segments(lines: Contours, most: int) -> Segments:
    """Straight pieces of the contours, the strongest first."""
    found = _trace(lines.strength, lines.angle, np.argsort(-lines.strength, axis=None, kind="stable"))
    found = found[np.argsort(-found[:, 3] * found[:, 4], kind="stable")[:most]]
    return Segments(found[:, :2], found[:, 2], found[:, 3])


def relationships(lines: Contours, pieces: Segments) -> NDArray[np.float32]:
    """Segments x two sides x HALF, each side a unit vector. A half turn swaps the sides and changes nothing else."""
    field = np.pad(blurred(histogram.field(lines, PLACES, DIRECTIONS), 0.9), ((1, 1), (1, 1), (0, 0)))
    blocks = (pieces.middles @ [1, 1j])[:, None] + np.exp(1j * pieces.angles)[:, None] * np.r_[BLOCKS, -BLOCKS]
    y, x = (np.clip(part * PLACES // SIDE + 1, 0, PLACES + 1).astype(np.intp) for part in (blocks.imag, blocks.real))
    relative = np.arange(DIRECTIONS) / DIRECTIONS - pieces.angles[:, None] / np.pi
    apart = np.abs((relative[..., None] - np.arange(RELATIONS) / RELATIONS + 0.5) % 1 - 0.5)
    counts = field[y, x] @ np.maximum(1 - apart * RELATIONS, 0)
    return vectors.unit(histogram.distinct(counts).reshape(-1, 2, HALF))


def describe(lines: Contours) -> Parts:
    pieces = segments(lines, SEGMENTS)
    poses, codes = np.full(SEGMENTS, NOWHERE, np.uint16), np.zeros((SEGMENTS, 2 * HALF), np.int8)
    x, y = (pieces.middles * PLACES / SIDE).astype(np.intp).T
    direction = np.minimum(pieces.angles * DIRECTIONS / np.pi, DIRECTIONS - 1).astype(np.intp)
    poses[: len(x)] = np.ravel_multi_index((x, y, direction), POSES)
    codes[: len(x)] = np.rint(relationships(lines, pieces) * PEAK).reshape(-1, 2 * HALF)
    return {"poses": poses, **bits.pack(codes, BITS)}


def template(lines: Contours) -> Template:
    pieces = segments(lines, SKETCH_SEGMENTS)
    if not len(pieces.angles):
        raise Unusable("the strokes are too short to have a direction: draw the outlines larger")
    centres = (np.arange(PLACES) + 0.5) * SIDE / PLACES
    offsets = centres[:, None, None, None] - pieces.middles[..., None] - SHIFTS.T
    pull = np.exp(-(offsets**2) / (2 * SLACK**2) - SHIFT_COST * (SHIFTS.T != 0))  # Place, segment, axis, shift.
    turn = (np.arange(DIRECTIONS)[:, None] + 0.5) * np.pi / DIRECTIONS - pieces.angles
    parallel = np.exp(-(np.sin(turn) ** 2) / (2 * TURN**2))
    best = pull.max(axis=3)
    near = best[:, None, :, 0] * best[:, :, 1]
    x, y, segment = np.nonzero(near > LEAST_FIT)
    agreement = near[x, y, segment, None] * parallel.T[segment]
    pairs, direction = np.nonzero(agreement > LEAST_FIT)
    pose = np.ravel_multi_index((x[pairs], y[pairs], direction), POSES)
    order = np.argsort(pose.astype(np.uint16), kind="stable")
    pose, pairs, direction = pose[order], pairs[order], direction[order]
    x, y, segment = x[pairs], y[pairs], segment[pairs]
    fit = pull[x, segment, 0] * pull[y, segment, 1] * (parallel * pieces.lengths)[direction, segment, None]
    codes = np.rint(relationships(lines, pieces) * PEAK).astype(np.int16)
    return Template(
        starts=np.searchsorted(pose, np.arange(NOWHERE + 2)),
        candidates=(2 * segment + (np.cos(turn) < 0)[direction, segment]).astype(np.uint8),
        fits=(fit / (pieces.lengths.sum() * PEAK**2)).astype(np.float32),
        codes=np.stack([codes, codes[:, ::-1]], axis=1).reshape(-1, 2, HALF),
        marks=_marks(pieces.lengths, pose, segment, agreement[pairs, direction]),
    )


def _marks(
    lengths: NDArray[np.float32], poses: NDArray[np.intp], segment: NDArray[np.intp], agreement: NDArray[np.float64]
) -> NDArray[np.uint64]:
    """Segments share the marks by length, so the count of those that a picture sets sums each one's best agreement."""
    owners = np.searchsorted(np.cumsum(lengths), (np.arange(MARKS) + 0.5) / MARKS * lengths.sum())
    owned = np.packbits(owners == np.arange(len(lengths))[:, None], axis=1).view(np.uint64)
    bars = np.sort(BARS)
    passed = np.packbits(np.append(bars, 1)[:, None] > BARS, axis=1).view(np.uint64)
    marks = np.zeros((NOWHERE + 1, MARKS // 64), np.uint64)
    np.bitwise_or.at(marks, poses, owned[segment] & passed[np.searchsorted(bars, agreement)])
    return marks


def scan(query: Template, block: Parts) -> NDArray[np.float32]:
    return _tally(query.marks, block["poses"])


def refine(query: Template, block: Parts) -> Refined:
    codes = bits.unpack(block, SEGMENTS)
    return Refined(_select(query.starts, query.candidates, query.fits, query.codes, block["poses"], codes))


@njit(cache=True, nogil=True)
def _tally(marks: NDArray[np.uint64], poses: NDArray[np.uint16]) -> NDArray[np.float32]:
    shares = np.empty(len(poses), np.float32)
    for row in range(len(poses)):
        a = b = c = d = np.uint64(0)  # Written out, so that they stay in registers.
        for j in range(poses.shape[1]):
            pose = poses[row, j]
            a, b, c, d = a | marks[pose, 0], b | marks[pose, 1], c | marks[pose, 2], d | marks[pose, 3]
        shares[row] = (ones(a) + ones(b) + ones(c) + ones(d)) / MARKS
    return shares


@njit(cache=True, nogil=True)
def _select(
    starts: NDArray[np.intp],
    candidates: NDArray[np.uint8],
    fits: NDArray[np.float32],
    wanted: NDArray[np.int16],
    poses: NDArray[np.uint16],
    codes: NDArray[np.int8],
) -> NDArray[np.float32]:
    scores = np.zeros(len(poses), np.float32)
    half = wanted.shape[2]
    for row in range(len(poses)):
        best = np.zeros((len(wanted) // 2, len(SHIFTS)), np.float32)
        for j in range(SEGMENTS):
            for pair in range(starts[poses[row, j]], starts[poses[row, j] + 1]):
                i = candidates[pair]
                left = right = np.int32(0)
                for k in range(half):
                    # The casts stop Numba widening to 64 bits, which would lose the multiply-add instruction.
                    left = np.int32(left + np.int32(wanted[i, 0, k]) * np.int32(codes[row, j, k]))
                    right = np.int32(right + np.int32(wanted[i, 1, k]) * np.int32(codes[row, j, HALF + k]))
                likeness = np.float32(max((left + right) / 2, ONE_SIDED * max(left, right)))
                for shift in range(len(SHIFTS)):
                    best[i // 2, shift] = max(best[i // 2, shift], likeness * fits[pair, shift])
        for shift in range(len(SHIFTS)):
            total = np.float32(0)
            for segment in range(len(best)):
                total += best[segment, shift]
            scores[row] = max(scores[row], total)
    return scores


@njit(cache=True, nogil=True)
def _trace(strength: NDArray[np.float32], angle: NDArray[np.float32], order: NDArray[np.intp]) -> NDArray[np.float32]:
    """Rows of (x, y, angle, length, strength). From each free pixel, take the neighbours that run the same way."""
    free = strength >= WEAKEST
    found, count = np.empty((free.sum(), 5), np.float32), 0
    for seed in order:
        y0, x0 = divmod(seed, SIDE)
        if not free[y0, x0]:
            continue
        free[y0, x0] = False
        piece = [(y0, x0)]
        taken, sum_x, sum_y, cos, sin, total = 0, 0.0, 0.0, 0.0, 0.0, 0.0
        while taken < len(piece):
            y, x = piece[taken]
            taken += 1
            sum_x, sum_y, total = sum_x + x, sum_y + y, total + strength[y, x]
            cos, sin = cos + np.cos(2 * angle[y, x]), sin + np.sin(2 * angle[y, x])
            for v in range(max(y - 1, 0), min(y + 2, SIDE)):
                for u in range(max(x - 1, 0), min(x + 2, SIDE)):
                    if free[v, u] and len(piece) < LONGEST and abs(np.sin(angle[v, u] - angle[y0, x0])) < STRAIGHT:
                        free[v, u] = False
                        piece.append((v, u))
        if taken >= SHORTEST:
            found[count] = sum_x / taken, sum_y / taken, np.arctan2(sin, cos) / 2 % np.pi, float(taken), total / taken
            count += 1
    return found[:count]


DESCRIPTOR = Descriptor(
    "hlr", 2, lambda picture: describe(picture.shared(contours)), index=Index(lambda block: {"poses": block["poses"]})
)

HLR = ArrayMethod(
    name="hlr",
    summary="Matches short straight pieces of the strokes by the lines around them, and ignores the background.",
    descriptor=DESCRIPTOR,
    prepare=lambda query, _: template(query.shared(sketch)),
    scan=scan,
    refine=refine,
    evidence=Evidence(threshold=0.68, scale=0.06),
)
