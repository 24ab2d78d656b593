"""Colours in place, as people remember them.

The painting is split into regions of one colour, and laid on each picture in many poses. A pose is judged by

- likeness: how close the picture's mean colour under each region is to the paint, allowing for the ways in which
  colours are misremembered; and
- structure: how much of the picture's variation the regions explain (the correlation ratio). This does not use the
  paint's colours at all, so it holds when they are wrong.

A picture gets the score of its best pose. The scan tries a few poses on a coarse grid, and the refinement many on a
finer one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from inkling_color.clue import painting_of
from inkling_color.pixels import SIDE, Floats, squash, thumbnail, to_bytes
from inkling_color.poses import Poses, plain_poses, pose_factor, poses
from inkling_color.probe import GROUP, Probe, best_poses
from inkling_color.regions import Region, regions
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Parts, Query, Refined, WorkingCopy
from inkling_runtime.modes.freedom import Freedom

GRIDS = {"coarse": 8, "fine": 20}
SOFTENING = 0.5
"""The finer grid's blur, in cells, which bridges the gaps between poses."""


class Effort(NamedTuple):
    points: int
    poses: int
    most_free_poses: int


SCAN, REFINE = Effort(48, 20, 768), Effort(112, 320, 6144)
"""As much as about 4 core-ms buys: for 25,000 pictures, and for the leaders."""

# Set near fits that maximise the likelihood of the wanted picture, over synthetic paintings of three styles.
LIGHTNESS_ERROR, COLOR_ERROR = 42.0, 32.0
"""The errors in CIELAB at which a region's likeness falls to a half."""
CHROMA_ERROR, HUE_ERROR = 0.15, 0.36
"""What each unit of the paint's chroma adds to the error allowed along it, and across it."""
CONTRAST, MIDDLE = 0.86, 52.0
"""Pictures keep this much of the paint's distance from a middling lightness."""
VIVIDNESS = 0.011
"""The share by which paint may overstate chroma, for each unit of its own."""
STRUCTURE, STRUCTURE_BY_COVER, STRUCTURE_BY_COLORS = 0.27, 0.6, 1.15
"""The weight of structure beside likeness, and the powers by which it grows with the painting."""
SLIP_COST = 0.0035
SAY_BY_AREA = 0.15
"""A region's say grows as this power of its area: a small red door is as memorable as a large sky."""
TRUST_BY_COVER, TRUST_BY_COLORS = 0.06, 1.0
USUAL_COLORS = 4

# These are judgements.
SWATCH = 110.0
"""Paint this vivid is from the rim of the gamut, where hue dictates lightness, so its lightness says half as much."""
TRUST_IN_PHOTOS = 0.5
"""An example only resembles the wanted picture, whereas a painting depicts it."""

BAR, BAR_FOR_ONE_COLOR = 0.83, 0.92
"""What a real match has, where a perfect one has 1. Scores are given less the bar."""
LOWER_BY_CHROMA, LOWER_FOR_PHOTOS = 0.0006, 0.1
"""The bar drops for each unit of the paint's chroma, since few photos are vivid, and for a photo's finer detail."""
EVIDENCE = Evidence(threshold=0, scale=0.025)


@dataclass(frozen=True)
class Layout:
    scan_grid: str
    scan: Probe
    refine: Probe
    boxes: Floats | None
    """Where the paint lies in each pose of `refine`, if the user asked to look elsewhere."""
    trust: float


def _extract(picture: WorkingCopy) -> Parts:
    lab = picture.shared(thumbnail).lab
    fine = np.asarray(cv2.GaussianBlur(squash(lab, GRIDS["fine"]), (0, 0), SOFTENING), np.float32)
    return {"coarse": to_bytes(squash(lab, GRIDS["coarse"])).reshape(-1, 3), "fine": to_bytes(fine).reshape(-1, 3)}


def _prepare(query: Query, freedom: Freedom) -> Layout:
    parts, aspect = query.shared(regions), painting_of(query).aspect
    areas = np.array([part.area for part in parts])
    weights = np.array([part.weights.sum() for part in parts])
    shares = (weights / weights.sum()).astype(np.float32)
    # The number of colours, discounted if they are uneven, beside that of a usual painting.
    colors = float(np.sqrt(shares).sum() ** 2 / USUAL_COLORS)
    structure = STRUCTURE * areas.sum() ** STRUCTURE_BY_COVER * colors**STRUCTURE_BY_COLORS * (len(parts) > 1)
    targets, metrics = map(np.array, zip(*map(_expectation, parts), strict=True))
    says, corners = _says(parts, shares), _corners(parts) if freedom.given else None
    lower = [LOWER_BY_CHROMA * np.hypot(*part.lab[1:]) if part.painted else LOWER_FOR_PHOTOS for part in parts]
    bar = np.float32(BAR - np.dot(says, lower) if len(parts) > 1 else BAR_FOR_ONE_COLOR)

    def probe(effort: Effort, grid: str) -> tuple[Probe, Poses]:
        free = min(effort.poses * pose_factor(freedom), effort.most_free_poses)
        tried = plain_poses(effort.poses) if corners is None else poses(corners, aspect, freedom, effort.poses, free)
        groups = np.sqrt(shares) / np.sqrt(shares).sum() * effort.points / GROUP
        counts = GROUP * np.maximum(np.rint(groups), 1).astype(int)
        points = np.vstack([part.points(count) for part, count in zip(parts, counts, strict=True)])
        x, y = (tried.place(points) * GRIDS[grid]).clip(0, GRIDS[grid] - 1).astype(np.uint16).swapaxes(0, 1)
        # Scaled so that a perfect match has 1, whatever the painting.
        scale = np.float32(1 / (1 + structure))
        cells, starts = y * np.uint16(GRIDS[grid]) + x, np.cumsum([0, *counts])
        costs = bar + SLIP_COST * scale * tried.slips
        return Probe(cells, starts, targets, metrics, shares, says * scale, float(structure * scale), costs), tried

    scan_grid = "fine" if freedom.anywhere or freedom.any_size else "coarse"
    refine, tried = probe(REFINE, "fine")
    boxes = None
    if corners is not None:
        placed = tried.place(corners).clip(0, 1)
        boxes = np.hstack([placed.min(axis=2), placed.max(axis=2)])
    trust = areas.sum() ** TRUST_BY_COVER * min(colors, 1.25) ** TRUST_BY_COLORS
    trust *= np.dot(shares, [1 if part.painted else TRUST_IN_PHOTOS for part in parts])
    return Layout(scan_grid, probe(SCAN, scan_grid)[0], refine, boxes, float(trust))


def _expectation(region: Region) -> tuple[Floats, Floats]:
    """A row of `Probe.targets` and one of `Probe.metrics`.

    Anything from the paint itself to the tamer colour that it may stand for is a full match.
    """
    lightness, a, b = region.lab
    chroma, hue = np.hypot(a, b), np.arctan2(b, a)
    paint = tame = np.array([lightness, chroma])
    if region.painted:
        contrast = CONTRAST / (1 + (chroma / SWATCH) ** 2)
        tame = np.array([MIDDLE + contrast * (lightness - MIDDLE), chroma / (1 + VIVIDNESS * chroma)])
    along, across = np.hypot(COLOR_ERROR, CHROMA_ERROR * chroma), np.hypot(COLOR_ERROR, HUE_ERROR * chroma)
    cos, sin = np.cos(hue), np.sin(hue)
    middle, slack = (paint + tame) / 2, np.abs(paint - tame) / 2 / [LIGHTNESS_ERROR, along]
    metric = [1 / LIGHTNESS_ERROR, cos / along, sin / along, -sin / across, cos / across]
    return np.array([middle[0], middle[1] * cos, middle[1] * sin, *slack], np.float32), np.array(metric, np.float32)


def _says(parts: list[Region], shares: Floats) -> Floats:
    """Paint and the base under it each keep their share, however many colours they have."""
    says = shares**SAY_BY_AREA
    painted = np.array([part.painted for part in parts])
    for layer in (painted, ~painted):
        if layer.any():
            says[layer] *= shares[layer].sum() / says[layer].sum()
    return says


def _corners(parts: list[Region]) -> Floats:
    """Points that span the paint: the corners of its convex hull."""
    y, x = np.divmod(np.concatenate([part.cells for part in parts]), SIDE)
    hull = cv2.convexHull(np.column_stack([x, y]).astype(np.int32)).reshape(-1, 1, 2)
    return ((hull + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])) / SIDE).reshape(-1, 2).astype(np.float32)


def _scan(layout: Layout, block: Parts) -> Floats:
    return best_poses(block[layout.scan_grid], layout.scan)[0]


def _refine(layout: Layout, block: Parts) -> Refined:
    scores, chosen = best_poses(block["fine"], layout.refine)
    if layout.boxes is None:
        return Refined(scores)
    return Refined(scores, np.where(scores[:, None] >= EVIDENCE.threshold, layout.boxes[chosen], np.float32(np.nan)))


GRID = Descriptor("color-layout", 1, _extract)

LAYOUT = ArrayMethod(
    name="layout",
    summary="Colours in place, allowing for how place, size and shade are misremembered.",
    descriptor=GRID,
    options=Freedom,
    prepare=_prepare,
    scan=_scan,
    refine=_refine,
    evidence=EVIDENCE,
    trust=lambda layout: layout.trust,
)
