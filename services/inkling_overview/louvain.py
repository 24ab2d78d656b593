"""The Louvain method (Blondel et al., 2008): communities that raise a graph's modularity."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

Labels = NDArray[np.intp]

TRIES = 4
"""The result depends on the order of the nodes. The best of a few orders varies less."""
LEAST_GAIN = 1e-9
"""Or rounding could move a node back and forth for ever."""


def communities(links: sparse.csr_array, resolution: float) -> Labels:
    """Label the nodes of a symmetric graph, from 0. A higher `resolution` gives smaller communities."""
    random = np.random.default_rng(0)
    tries = (_climb(links, resolution, random) for _ in range(TRIES))
    return max(tries, key=lambda labels: modularity(links, labels, resolution))


def modularity(links: sparse.csr_array, labels: Labels, resolution: float) -> float:
    shares = contracted(links, labels) / links.sum()
    return float(shares.trace() - resolution * np.square(shares.sum(axis=1)).sum())


def contracted(links: sparse.csr_array, labels: Labels) -> sparse.csr_array:
    """The graph with one node for each label."""
    members = sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    return sparse.csr_array(members.T @ (links @ members))


def _climb(links: sparse.csr_array, resolution: float, random: np.random.Generator) -> Labels:
    labels = np.arange(links.shape[0])
    while True:
        order, degrees = random.permutation(links.shape[0]), links.sum(axis=1)
        graph = links.indptr.astype(np.intp), links.indices.astype(np.intp), links.data
        used, moved = np.unique(_moved(*graph, degrees, order, resolution / degrees.sum()), return_inverse=True)
        if len(used) == len(order):
            return labels
        labels, links = moved[labels], contracted(links, moved)


@njit(cache=True, nogil=True)
def _moved(
    starts: Labels,
    neighbours: Labels,
    weights: NDArray[np.float64],
    degrees: NDArray[np.float64],
    order: Labels,
    penalty: float,
) -> Labels:
    """Each node joins the neighbouring community that gains most by it, until none moves."""
    labels, volumes, shared = np.arange(len(order)), degrees.copy(), np.zeros(len(order))
    moving = True
    while moving:
        moving = False
        for node in order:
            for link in range(starts[node], starts[node + 1]):
                if neighbours[link] != node:
                    shared[labels[neighbours[link]]] += weights[link]
            best = own = labels[node]
            volumes[own] -= degrees[node]
            most = shared[own] - penalty * degrees[node] * volumes[own] + LEAST_GAIN
            for link in range(starts[node], starts[node + 1]):
                label = labels[neighbours[link]]
                gain = shared[label] - penalty * degrees[node] * volumes[label]
                if gain > most:
                    best = label
                    most = gain
                shared[label] = 0
            volumes[best] += degrees[node]
            labels[node] = best
            moving |= best != own
    return labels
