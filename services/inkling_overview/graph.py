"""`graph`: communities in the graph of nearest neighbours.

A graph follows a group of any shape, such as the ring that one object makes when it is seen from all sides. The
constants were chosen on COIL-20, Corel-1000 and Sketchy, and on parts of them with few, small and uneven classes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from inkling_overview import louvain
from inkling_overview.neighbours import nearest
from inkling_vision.agglomeration import Floats

NEIGHBOURS, MOST_NEIGHBOURS = 0.8, 30
"""A picture has this many times the root of the number of pictures, up to a limit."""
RANK_OFFSET = 3
"""A link weighs 1 / (this + its rank from 0). Ranks, unlike distances, mean the same in tight and loose groups."""
PLAIN_UP_TO = 1_500
"""Modularity lumps small groups of a large graph together, so beyond this many pictures its resolution rises."""
JOINED = 0.06
"""It also cuts large groups of a small graph. Two that have this share of their links in common are joined again."""


def communities(points: Floats) -> NDArray[np.intp]:
    """Label at least two unit vectors."""
    count = len(points)
    each = min(round(NEIGHBOURS * count**0.5), MOST_NEIGHBOURS)
    weights = np.tile(1 / (RANK_OFFSET + np.arange(each)), count)
    neighbours = nearest(points, None, each).ravel()
    links = sparse.csr_array((weights, neighbours, np.arange(count + 1) * each), shape=(count, count))
    links += links.T
    labels = louvain.communities(links, max(count / PLAIN_UP_TO, 1))
    joined = _joined(links, labels)
    return joined if np.ptp(joined) else labels  # whoever opens a group of one kind wants to see its parts


def _joined(links: sparse.csr_array, labels: NDArray[np.intp]) -> NDArray[np.intp]:
    between, owners = louvain.contracted(links, labels).toarray(), np.arange(labels.max() + 1)
    while True:
        volumes = between.sum(axis=1)
        shares = np.triu(between, 1) / np.maximum(np.sqrt(np.outer(volumes, volumes)), 1e-9)
        if shares.max() < JOINED:
            return owners[labels]
        kept, gone = np.unravel_index(shares.argmax(), shares.shape)
        between[kept] += between[gone]
        between[:, kept] += between[:, gone]
        between[gone] = between[:, gone] = 0
        owners[owners == gone] = kept
