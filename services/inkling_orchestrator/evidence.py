"""What a method's reply says of real matches: their log odds, and their boxes."""

import numpy as np
from numpy.typing import NDArray

from inkling.search import Box
from inkling_orchestrator.chain import CERTAIN, Vector
from inkling_orchestrator.gathering import Gathered
from inkling_orchestrator.plans import Term

USUAL_SHARE, SHARE_WEIGHT, CLEAR = 0.01, 0.5, 2.0
"""Pooled evidence is given as if one picture in a hundred matched. The share that does seem to match corrects that at
half weight, since look-alikes inflate it, and the best must reach these log odds. Chosen on Sketchy's class names."""
LEAST_SHARE = 1e-4
"""Or a few dozen matches among a million would all be doubted."""


def evidence_of(term: Term, gathered: Gathered) -> Vector | None:
    """None from a method that has no opinion, and NaN where it has none of one picture."""
    if term.advises:
        return None
    if gathered.evidence is not None:
        return _pooled(gathered.evidence) if term.method.pooled else gathered.evidence
    if not (gauge := term.method.evidence):
        return None
    evidence = gathered.values - np.float32(gauge.threshold)
    evidence /= np.float32(gauge.scale)
    return evidence


def weigh(evidence: Vector, places: NDArray[np.integer] | slice, more: Vector) -> None:
    """One method's word is enough for a match. This overwrites `more`."""
    np.minimum(more, CERTAIN, out=more)
    if isinstance(places, slice):
        np.fmax(evidence, more, out=evidence)
    else:
        evidence[places] = np.fmax(evidence[places], more)


def boxes_of(gathered: Gathered) -> dict[int, list[Box]]:
    found: dict[int, list[Box]] = {}
    if gathered.boxes is not None:
        given = ~np.isnan(gathered.boxes).any(axis=2)
        places = gathered.places[np.nonzero(given)[0]].tolist()
        for place, box in zip(places, gathered.boxes[given].astype(float).clip(0, 1).round(4).tolist(), strict=True):
            found.setdefault(place, []).append(tuple(box))
    return found


def _pooled(evidence: Vector) -> Vector:
    """Things come in numbers or not at all, so a lone doubtful match is usually a look-alike."""
    if not len(evidence):
        return evidence
    likely = evidence[evidence > -2 * CERTAIN].astype(np.float64)
    share = (np.sum(1 / (1 + np.exp(-likely))) + 0.5) / len(evidence)
    shifted = evidence + np.float32(SHARE_WEIGHT * np.log(max(share, LEAST_SHARE) / USUAL_SHARE))
    clear = min(CLEAR, np.log(len(evidence)) / 4)  # few pictures have few look-alikes
    return np.minimum(shifted, shifted.max() - np.float32(clear))
