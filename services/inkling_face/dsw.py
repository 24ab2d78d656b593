"""`dsw`: entropy maps matched by dynamic space warping (Sahbi and Boujemaa 2001, as the IKONA overview has it).

The paper's index holds each face's distance to every other, which grows with the square of the collection. Here the
maps themselves are stored, and the query is warped onto each. No cell can cost more than its suppression, so a
covered part of the face counts the same against everybody.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkling_face import entropy, probe, warping
from inkling_face.faces import CHIPS, Found, best_faces, per_face
from inkling_face.poses import Grey
from inkling_runtime.modes import Descriptor, Fit, Fitted, Index, Method, NoOptions, Parts, Query, Refined, Scores
from inkling_runtime.modes.blocks import STARTS
from inkling_runtime.modes.shard import View

TOP, LEFT, ROWS, COLUMNS = 12, 7, 16, 14
"""The stored cells, which are every second sample of the maps: the face and its outline, with little background."""
REACH = 3
"""In samples: a tenth of the face."""
COSTS = 108, 12, 110
"""Of suppression, dilation and row dilation. Unrelated cells differ by about 127. Halving or doubling either dilation
changes little."""
ROUGH_COSTS = 100, 12, 55
"""The same three for the scan's cells, each the mean of four. With these it ranks most like the full match."""

COHORT_FACES, STRANGERS = 128, 0.4
"""This quantile of a face's likeness to the collection's is taken for a stranger's, though half may be that person."""
SLOPE, OFFSET, THRESHOLDS, SCALE = 1.2, 0.14, (0.28, 0.55), 0.015
"""From that to the likeness which one stranger in 2,000 reaches. It runs from 0.33 in press photos to 0.54 in
portraits from one studio, so no fixed threshold would do."""
ROUGH_ERROR = 0.05
"""A face that is more likely the person than not hardly ever seems this far short of that to the scan."""

Maps = NDArray[np.uint8]
"""Faces x rows x columns x channels."""
Floats = NDArray[np.float32]


def _grids(found: Found) -> Parts:
    grids = [entropy.maps(chip)[TOP : TOP + 2 * ROWS : 2, LEFT : LEFT + 2 * COLUMNS : 2] for chip in found.chips]
    return {"grid": np.array(grids, np.uint8).reshape(-1, ROWS, COLUMNS, entropy.CHANNELS)}


def _mean_of_four(maps: Maps, apart: int) -> Maps:
    """For every second sample: of it and those that lie `apart` to its right and below."""
    rows = maps[:, :-apart:2].astype(np.uint16) + maps[:, apart::2]
    return ((rows[:, :, :-apart:2] + rows[:, :, apart::2] + 2) // 4).astype(np.uint8)


def _rough_grids(block: Parts) -> Parts:
    return {"rough": _mean_of_four(block["grid"], 1), STARTS: block[STARTS]}


GRIDS = per_face("face-entropy", 1, _grids, ("grid",), Index(_rough_grids, listed=("rough",)))
COHORT = Fit(
    "face-cohort", 1, GRIDS, lambda sample: {"grid": np.concatenate([p["grid"] for p in sample])[:COHORT_FACES]}
)


def probes_of(chips: Iterable[Grey]) -> Maps:
    rows, columns = slice(TOP - REACH, TOP + 2 * ROWS - 1 + REACH), slice(LEFT - REACH, LEFT + 2 * COLUMNS - 1 + REACH)
    return np.array([entropy.maps(chip)[rows, columns] for chip in chips])


def likeness(probes: Maps, grids: Maps) -> Floats:
    """Probes x grids: from 0, if every cell is suppressed, to 1."""
    return _likeness(probes, grids, COSTS)


def rough_likeness(probes: Maps, rough: Maps) -> Floats:
    """The same warp at half the resolution, which is a twentieth of the work."""
    return _likeness(_mean_of_four(probes[:, 1:-1, 1:-1], 2), rough, ROUGH_COSTS)


def _likeness(probes: Maps, grids: Maps, costs: tuple[int, int, int]) -> Floats:
    grids = grids.view()
    grids.flags.writeable = False  # as mapped arrays are, so that the kernel is compiled once
    return 1 - warping.distances(probes, grids, *costs) / np.float32(grids.shape[1] * grids.shape[2] * costs[0])


class Judge:
    """Whether faces are of the same person as any of some probes."""

    def __init__(self, probes: Maps, cohort: Fitted | None) -> None:
        self._probes = probes
        self.thresholds = np.full((len(probes), 1), THRESHOLDS[1], np.float32)
        """For each probe, the likeness at which another face is as likely to be this person's as not."""
        self._rough_thresholds = np.zeros_like(self.thresholds)
        if cohort and len(grids := cohort.parts["grid"]):
            both = likeness(probes, grids), rough_likeness(probes, _mean_of_four(grids, 1))
            usual, rough = np.quantile(both, STRANGERS, axis=2, keepdims=True).astype(np.float32)
            self.thresholds = np.clip(SLOPE * usual + OFFSET, *THRESHOLDS)
            self._rough_thresholds = self.thresholds + rough - usual - ROUGH_ERROR

    def __call__(self, stored: Parts) -> Floats:
        """The log odds."""
        return (likeness(self._probes, stored["grid"]) - self.thresholds).max(axis=0) / SCALE

    def promise(self, indexed: Parts) -> Floats:
        """Above 0 for the faces that are worth the full match."""
        return (rough_likeness(self._probes, indexed["rough"]) - self._rough_thresholds).max(axis=0)


def prepare(query: Query, _options: NoOptions) -> Maps:
    """A head that is turned left looks much like its mirror image turned right."""
    chip = probe.chip(query)
    return probes_of([chip, chip[:, ::-1]])


@dataclass(frozen=True, kw_only=True)
class _Dsw(Method[Maps]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return GRIDS, CHIPS

    @property
    def refines(self) -> bool:
        return True

    def scan_shard(self, prepared: Maps, view: View) -> Scores:
        return view.score(GRIDS, lambda block: best_faces(block, rough_likeness(prepared, block["rough"]).max(axis=0)))

    def refine_rows(self, prepared: Maps, view: View, rows: NDArray[np.int32]) -> Scores:
        even = Judge(prepared, view.fit(COHORT)).thresholds.max()

        def refine(block: Parts) -> Refined:
            scores = likeness(prepared, block["grid"]).max(axis=0)
            return best_faces(block, scores, (scores - even) / SCALE)

        return view.score_stored(GRIDS, refine, rows)


METHOD = _Dsw(
    name="dsw",
    summary="Entropy maps, matched by dynamic space warping. It bears covered eyes or a covered mouth.",
    prepare=prepare,
    on_by_default=False,
)
