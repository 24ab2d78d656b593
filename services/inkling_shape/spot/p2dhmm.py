"""The elastic match: a pseudo-2D hidden Markov model (Kuo and Agazzi, 1994) amid filler states.

The detail is a row of superstates, each a column of states that expect a line in some direction, or paper. Viterbi's
algorithm aligns each superstate with each nearby column of the drawing, and then the superstates with the columns.
Filler states take what lies around the detail, and the hatching within it, at no cost.

Müller and Rigoll run the model over the whole drawing, at one size and angle. Here it runs in a window that the first
pass has placed, scaled and turned. The costs, which stand for negative log probabilities, are fixed, since one example
is too few to learn them from; and the path steps once for each state, so that it cannot skip a line that is missing.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_shape.spot.detail import Detail, Points
from inkling_shape.spot.places import Bytes, Places
from inkling_shape.spot.ridges import DIRECTIONS
from inkling_shape.spot.settle import Pyramid, level_for, nearest_bits

STATES = 44
"""Across a square detail. A slender one has about as many in all, up to LONGEST along it."""
LONGEST = 88
BAND = 3
"""How many cells a state may stray from its place."""
SHIFTS = 2 * BAND + 1
MISSING, NEAR = 16, 3
"""What a line's state pays for finding none, and for one that is a cell or a direction off."""
STRAY = 2
"""What a state pays for a line that the detail does not have."""
SLIDE, SLIDE_COLUMN = 3, 8
"""For a step out of line within a superstate, and between two."""
TALLY = 13
"""A path's cost carries, in this many low bits, how many stray lines it met."""
NEVER = 1 << 30
ONE = 1 << 16


class Model(NamedTuple):
    lines: Points
    """The states that expect a line: column, row and direction."""
    rows: int
    columns: int
    across: float
    """States along the detail's longer side."""
    hidden: NDArray[np.float32]


def model_of(detail: Detail) -> Model:
    across = min(STATES / np.sqrt(max(detail.width * detail.height, 1e-3)), LONGEST)
    columns, rows = (2 * int(side * across / 2 + 0.5) + 3 for side in (detail.width, detail.height))
    x, y = ((detail.points[:, axis] * across + side / 2).astype(np.intp) for axis, side in enumerate((columns, rows)))
    turns = np.zeros((rows, columns), complex)
    np.add.at(turns, (y, x), np.exp(2j * np.pi * detail.points[:, 2] / DIRECTIONS))
    y, x = np.nonzero(turns)
    lines = np.column_stack([x, y, np.angle(turns[y, x]) * DIRECTIONS / (2 * np.pi)]).astype(np.float32)
    return Model(lines, rows, columns, float(across), detail.hidden)


class Fit(NamedTuple):
    """As shares of the detail's lines."""

    missing: float
    """Or bent."""
    strays: float
    hatched: float
    """What only hatching supplies."""


def match(pyramid: Pyramid, model: Model, place: Places) -> Fit:
    seen = _window(pyramid, model, place)
    expected, hatched = _expected(model, place, seen)
    cost, strays = divmod(best_path(expected, seen), 1 << TALLY)
    count = len(model.lines)
    return Fit((cost - STRAY * strays) / (MISSING * count), strays / count, hatched / count)


@njit(cache=True, nogil=True, fastmath=True)
def _window(pyramid: Pyramid, model: Model, place: Places) -> Bytes:
    """The drawing under the states, and BAND cells around them.

    Its planes are the lines, those in or beside each cell, and the same two of the plain lines.
    """
    level = level_for(place[2] / model.across)
    grid = pyramid.cells[pyramid.grids[level, 0] :]
    height, width = np.uint32(pyramid.grids[level, 1]), np.uint32(pyramid.grids[level, 2])
    x, y, step = place[0] / (1 << level), place[1] / (1 << level), place[2] / model.across / (1 << level)
    cos, sin, flip = step * np.cos(place[3]), step * np.sin(place[3]), place[4]
    rows, columns = model.rows + 2 * BAND, model.columns + 2 * BAND
    seen = np.zeros((4, rows, columns), np.uint8)
    # In fixed point, two samples to a state each way.
    right_x, right_y = int(flip * cos * ONE / 2), int(flip * sin * ONE / 2)
    for half in range(2 * rows):
        u, v = flip * (0.25 - columns / 2), 0.25 + (half - rows) / 2
        at_x, at_y = int((x + cos * u - sin * v) * ONE), int((y + sin * u + cos * v) * ONE)
        for column in range(columns):
            bits = 0
            for _ in range(2):
                cell_x, cell_y = np.uint32(at_x // ONE), np.uint32(at_y // ONE)
                if cell_x < width and cell_y < height:
                    bits |= grid[cell_y * width + cell_x]
                at_x, at_y = at_x + right_x, at_y + right_y
            seen[0, half >> 1, column] |= bits & 255
            seen[2, half >> 1, column] |= bits >> 8
    for plane in (0, 2):
        _spread(seen[plane], seen[plane + 1])
    return seen


@njit(cache=True, nogil=True)
def _expected(model: Model, place: Places, seen: Bytes) -> tuple[Bytes, int]:
    """The model's planes for `best_path` in this pose, and how many of its lines only hatching supplies."""
    lines, flip, turn = model.lines, place[4], place[3] * DIRECTIONS / np.pi
    expected = np.zeros((3, model.rows, model.columns), np.uint8)
    hatched = hidden = 0
    for i in range(len(lines)):
        row, column, turned = int(lines[i, 1]), int(lines[i, 0]), flip * lines[i, 2] + turn
        expected[0, row, column] = nearest_bits(turned, 2)
        expected[1, row, column] = loosely = nearest_bits(turned, 3)
        if seen[1, row + BAND, column + BAND] & loosely and not seen[3, row + BAND, column + BAND] & loosely:
            hatched += 1
    _spread(expected[1], expected[2])  # Where lines meet they seem to run in other directions too.
    for i in range(len(model.hidden)):
        hidden |= nearest_bits(flip * model.hidden[i] + turn, 3)
    for row in range(model.rows):
        for column in range(model.columns):
            expected[2, row, column] |= 255 if expected[0, row, column] else hidden
    return expected, hatched


@njit
def _spread(cells: Bytes, found: Bytes) -> None:
    """Fills in what lies in each cell or beside it."""
    rows, columns = cells.shape
    tall = np.zeros(columns + 2, np.uint8)
    for row in range(rows):
        above, below = max(row - 1, 0), min(row + 1, rows - 1)
        for column in range(columns):
            tall[column + 1] = cells[above, column] | cells[row, column] | cells[below, column]
        for column in range(columns):
            found[row, column] = tall[column] | tall[column + 1] | tall[column + 2]


@njit(cache=True, nogil=True)
def best_path(expected: Bytes, window: Bytes) -> int:
    """`expected` has three planes: the directions that a state expects, those it settles for, and those it excuses."""
    _, rows, columns = expected.shape
    # Every superstate meets every column within reach in a lane of its own, and the lanes advance together.
    lanes = (SHIFTS * columns + 31) // 32 * 32
    states, seen = np.zeros((rows, 3, lanes), np.uint8), np.zeros((rows + 2 * BAND, 3, lanes), np.uint8)
    for row in range(rows + 2 * BAND):
        for plane in range(3):
            for shift in range(SHIFTS):
                # Unsigned, or every index would be checked for counting from the end.
                to, at = np.uint64(shift * columns), np.uint64(shift)
                for column in range(np.uint64(columns)):
                    seen[row, plane, to + column] = window[plane, row, at + column]
                for column in range(np.uint64(columns if row < rows else 0)):
                    states[row, plane, to + column] = expected[plane, row, column]
    costs = np.empty((2, SHIFTS + 2, lanes), np.int32)
    for shift in range(SHIFTS + 2):
        start = abs(shift - 1 - BAND) * SLIDE << TALLY if 0 < shift <= SHIFTS else NEVER
        for lane in range(lanes):
            costs[0, shift, lane] = costs[1, shift, lane] = start
    for row in range(rows):
        before, after, state = costs[row & 1], costs[1 - (row & 1)], states[row]
        for shift in range(SHIFTS):
            cell = seen[row + shift]
            for lane in range(lanes):
                missing = np.int32(NEAR << TALLY if state[1, lane] & cell[1, lane] else MISSING << TALLY)
                cost = missing if state[0, lane] != 0 and state[0, lane] & cell[0, lane] == 0 else np.int32(0)
                stray = np.int32((STRAY << TALLY) + 1 if cell[2, lane] & ~state[2, lane] else 0)
                slid = np.int32(min(before[shift, lane], before[shift + 2, lane]) + (SLIDE << TALLY))
                after[shift + 1, lane] = min(before[shift + 1, lane], slid) + cost + stray
    ends = costs[rows & 1]
    across = np.empty((2, SHIFTS + 2), np.int64)
    for shift in range(SHIFTS + 2):
        across[0, shift] = across[1, shift] = 0 if 0 < shift <= SHIFTS else NEVER
    for column in range(columns):
        so_far, then = across[column & 1], across[1 - (column & 1)]
        for shift in range(SHIFTS):
            least = ends[1, shift * columns + column]
            for end in range(2, SHIFTS + 1):
                least = min(least, ends[end, shift * columns + column])
            then[shift + 1] = least + min(
                so_far[shift + 1], min(so_far[shift], so_far[shift + 2]) + (SLIDE_COLUMN << TALLY)
            )
    best = NEVER
    for shift in range(SHIFTS):
        best = min(best, across[columns & 1, shift + 1])
    return best
