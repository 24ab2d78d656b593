"""Competitive Agglomeration: fuzzy clustering that finds how many clusters there are.

It minimises J = sum(u² d²) - alpha * sum(N²), over the memberships u, where N is a cluster's population (equation 3 of
Boujemaa et al., "IKONA: interactive specific and generic image retrieval", 2001). The first term is fuzzy c-means. The
second lets large clusters take members from their small neighbours, which are dropped once they starve. It starts from
too many clusters, and alpha decays, so that the first term has the last word.

Departures: points have weights; the seeds are chosen without randomness; memberships, which the update can push outside
0..1, are clipped and scaled to sum to 1 again; and covariances are shrunk towards a sphere, so that a cluster with
fewer points than dimensions has one.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]

NOISE = -1
TINY = 1e-9
DECAY = 10
"""In this many rounds the competition weakens by a factor of e."""
SHRINKAGE = 0.5
"""The sphere's part in a covariance."""


@dataclass(frozen=True, kw_only=True)
class Competition:
    most: int
    """How many clusters it starts from."""
    least_share: float
    """A cluster with less of the weight is dropped."""
    resolution: float = 0.0
    """No two seeds are closer than this."""
    strength: float = 5.0
    """The ratio of J's second term to its first, at the start. 5 suits distinct clouds in the plane; where there are no
    gaps between clusters, that much leaves only one."""
    rounds: int = 20
    adaptive: bool = False
    """Scale each cluster's alpha by its density, so that a loose one survives beside tight ones."""
    mahalanobis: bool = False
    """Clusters are ellipsoids, all of one volume."""
    crisp: bool = False
    """Square d² again. With many dimensions and many true clusters, a point is otherwise about equally far from all
    centres, which then drift together."""
    noise: float | None = None
    """Add a cluster that is equally far from all points: this many times their mean d² from their own."""


class Clusters(NamedTuple):
    centres: Floats
    labels: NDArray[np.intp]
    """Each point's cluster, or `NOISE`. Every cluster has a point."""


def agglomerate(points: Floats, competition: Competition, weights: Floats | None = None) -> Clusters:
    """Cluster n x d points, n at least 1. Time and memory grow as n x `most`."""
    axes = np.array(points.T, np.float32, order="C")
    weights = np.ones(len(points), np.float32) if weights is None else weights
    weights = (weights / weights.sum()).astype(np.float32)
    # Clusters x points. Hard at first, so that the competition starts from real populations.
    shares = _seeded(axes, weights, competition.most, float(competition.resolution**2))
    populations, noise = shares @ weights, np.inf
    for number in range(competition.rounds):
        pulls, masses, centres = _centres(axes, shares, weights)
        distances = (
            _mahalanobis(axes.T, centres, pulls) if competition.mahalanobis else squared_distances(axes, centres)
        )
        if competition.crisp:
            distances *= distances
        error = float(np.vdot(pulls, distances)) + TINY
        ratio = competition.strength * math.exp(-number / DECAY)
        alphas = np.full(len(centres), ratio * error / (populations @ populations), np.float32)
        if competition.adaptive:
            alphas *= error / masses.sum() / ((np.einsum("cn,cn->c", pulls, distances) + TINY) / masses)
        if competition.noise:
            # Capped, or the outliers themselves would push the noise cluster out of their reach.
            noise = competition.noise * float(np.minimum(distances.min(axis=0), noise) @ weights) + 2 * TINY
        shares = memberships(distances, populations, alphas, noise)
        populations = shares @ weights
        if populations.min() < competition.least_share:
            alive = populations >= min(competition.least_share, populations.max())
            centres, distances, populations = centres[alive], distances[alive], populations[alive]
            shares = memberships(distances, populations, alphas[alive], noise)
    labels = nearest(distances)
    if competition.noise:
        starved = np.bincount(labels, weights)[labels] < competition.least_share
        labels[starved | (distances.min(axis=0) > noise)] = NOISE
    used = np.bincount(labels - NOISE, minlength=len(centres) + 1)[1:] > 0
    return Clusters(centres[used], np.append(np.cumsum(used) - 1, NOISE)[labels])


def _mahalanobis(points: Floats, centres: Floats, pulls: Floats) -> Floats:
    distances = np.empty((len(centres), len(points)), np.float32)
    for cluster, (centre, pull) in enumerate(zip(centres, pulls, strict=True)):
        offsets = points - centre
        variances, axes = np.linalg.eigh(offsets.T * (pull / (pull.sum() + TINY)) @ offsets)
        variances = (1 - SHRINKAGE) * variances + SHRINKAGE * variances.mean() + TINY
        offsets = offsets @ (axes * np.sqrt(np.exp(np.log(variances).mean()) / variances))
        distances[cluster] = np.einsum("nd,nd->n", offsets, offsets)
    return distances


@njit(cache=True, nogil=True, fastmath={"contract"})
def squared_distances(axes: Floats, centres: Floats) -> Floats:
    """Centres x points. Points are given as d x n, here and below, so that loops over them are vectorised."""
    distances = np.zeros((len(centres), axes.shape[1]), np.float32)
    for c in range(len(centres)):
        for d in range(len(axes)):
            centre = centres[c, d]
            for i in range(axes.shape[1]):
                distances[c, i] += (axes[d, i] - centre) * (axes[d, i] - centre)
    return distances


@njit(cache=True, nogil=True)
def nearest(distances: Floats) -> NDArray[np.intp]:
    """As `distances.argmin(axis=0)`, which is slow along that axis."""
    labels, least = np.zeros(distances.shape[1], np.intp), distances[0].copy()
    for c in range(1, len(distances)):
        for i in range(len(labels)):
            labels[i] += (c - labels[i]) * (distances[c, i] < least[i])
            least[i] = min(least[i], distances[c, i])
    return labels


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _centres(axes: Floats, shares: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """How hard each point pulls at each cluster, their sum for each cluster, and where they pull it to."""
    pulls, masses = np.empty(shares.shape, np.float32), np.empty(len(shares), np.float32)
    centres = np.empty((len(shares), len(axes)), np.float32)
    for c in range(len(shares)):
        mass = np.float32(TINY)
        for i in range(len(weights)):
            pulls[c, i] = shares[c, i] * shares[c, i] * weights[i]
            mass += pulls[c, i]
        masses[c] = mass
        for d in range(len(axes)):
            total = np.float32(0)
            for i in range(len(weights)):
                total += pulls[c, i] * axes[d, i]
            centres[c, d] = total / mass
    return pulls, masses, centres


@njit(cache=True, nogil=True, fastmath={"reassoc", "arcp"}, error_model="numpy")
def memberships(distances: Floats, populations: Floats, alphas: Floats, noise: float) -> Floats:
    """Clusters x points: those of fuzzy c-means, and a bias towards clusters larger than the point's others."""
    clusters, count = distances.shape
    shares = np.empty((clusters, count), np.float32)
    nearness, usual = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for c in range(clusters):
        for i in range(count):
            shares[c, i] = np.float32(1) / (distances[c, i] + np.float32(TINY))
            nearness[i] += shares[c, i]
            usual[i] += shares[c, i] * populations[c]
    totals, far = np.empty(count, np.float32), np.float32(1 / noise)
    for i in range(count):
        usual[i] /= nearness[i]
        nearness[i] = np.float32(1) / (nearness[i] + far)
        totals[i] = far * nearness[i] + np.float32(TINY)
    for c in range(clusters):
        for i in range(count):
            shares[c, i] *= max(nearness[i] + alphas[c] * (populations[c] - usual[i]), np.float32(0))
            totals[i] += shares[c, i]
    for c in range(clusters):
        for i in range(count):
            shares[c, i] /= totals[i]
    return shares


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _seeded(axes: Floats, weights: Floats, most: int, least_gap: float) -> Floats:
    """Seeds x points: 1 for a point's nearest. By k-means++, with the golden ratio's multiples for random numbers."""
    distances, gaps = np.empty((most, len(weights)), np.float32), np.full(len(weights), np.inf, np.float32)
    odds, seed, count = weights.astype(np.float64), np.empty((1, len(axes)), np.float32), 0
    while count < most:
        total = 0.0
        for i in range(len(odds)):
            total += odds[i]
        if total == 0:
            break
        left, chosen = total * ((count + 1) * 0.6180339887 % 1), 0
        for i in range(len(odds)):
            chosen = i if odds[i] > 0 else chosen
            left -= odds[i]
            if left < 0:
                break
        for d in range(len(axes)):
            seed[0, d] = axes[d, chosen]
        found = squared_distances(axes, seed)[0]
        for i in range(len(odds)):
            distances[count, i], gaps[i] = found[i], min(gaps[i], found[i])
            odds[i] = weights[i] * gaps[i] * (gaps[i] > least_gap)
        count += 1
    shares = np.zeros((count, len(weights)), np.float32)
    for i, label in enumerate(nearest(distances[:count])):
        shares[label, i] = 1
    return shares
