"""From pictures' vectors to groups. A sample is clustered, and each other picture joins its nearest in the sample."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling.overview import Grouping
from inkling_overview import ca, graph
from inkling_overview.neighbours import nearest
from inkling_vision import vectors
from inkling_vision.agglomeration import NOISE, Floats
from inkling_vision.virtual import principal_axes

METHODS: dict[Grouping, Callable[[Floats], NDArray[np.intp]]] = {"graph": graph.communities, "ca": ca.clusters}
SAMPLE = 4_000
"""A group with a hundredth of the pictures has 40 of these. Smaller ones appear as one goes deeper."""
DIMENSIONS = 128
FEWEST = 4
"""Fewer pictures than this are one group."""


class Cluster(NamedTuple):
    members: NDArray[np.intp]
    """The most typical first."""
    noise: bool


def group(codes: NDArray[Any], method: Grouping) -> list[Cluster]:
    """Group n x d vectors, of which only the direction counts. The largest group is first, and the noise last."""
    if len(codes) < FEWEST:
        return [Cluster(np.arange(len(codes)), noise=False)] if len(codes) else []
    sample = spread(len(codes), SAMPLE)
    points = _reduced(codes, sample)
    labels, others = np.empty(len(codes), np.intp), np.setdiff1d(np.arange(len(codes)), sample)
    labels[sample] = METHODS[method](points[sample])
    labels[others] = labels[sample][nearest(points[others], points[sample], 1)[:, 0]]
    clusters = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        typicality = points[members] @ points[members].mean(axis=0)
        clusters.append(Cluster(members[np.argsort(-typicality, kind="stable")], bool(label == NOISE)))
    return sorted(clusters, key=lambda each: (each.noise, -len(each.members), each.members[0]))


def spread(count: int, most: int) -> NDArray[np.intp]:
    """Evenly spaced indexes, from the first."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def _reduced(codes: NDArray[Any], sample: NDArray[np.intp]) -> Floats:
    """Unit vectors on the sample's principal axes. Without their mean, what all the pictures share does not count."""
    known = vectors.unit(codes[sample].astype(np.float32))
    mean = known.mean(axis=0)
    axes = principal_axes(known - mean)[1][:DIMENSIONS].T
    strips = (vectors.unit(codes[start : start + SAMPLE].astype(np.float32)) for start in range(0, len(codes), SAMPLE))
    return np.concatenate([vectors.unit((strip - mean) @ axes) for strip in strips])
