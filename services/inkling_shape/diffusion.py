"""Likeness spread over the leaders' neighbours (after Yang, Köknar-Tezel and Latecki, 2009).

A rearing horse is far from a standing one, but a chain of horses joins them. Each leader starts a short random walk
over its nearest neighbours, as the query does, and gains by how far the two walks end in the same places. The paper
diffuses over the whole collection; the leaders alone keep the cost the same in a library of any size.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Leaders, Refined, Reranker
from inkling_shape import contour
from inkling_shape.options import Mirroring

if TYPE_CHECKING:
    from inkling_runtime.modes.shard import View

DEPTH = 200
COMPARED = 30
"""Each leader is aligned with only this many others, which a cheap signature picks."""
BATCH = 512
"""Pairs that one core aligns at a time."""
HARMONICS = 13
LOCAL = 10
"""Distances are in units of that to this many nearest neighbours, since intricate shapes are far from everything."""
REACH = 3
"""A link's strength falls by a factor of e over this many ranks."""
STEPS = 4
UNKNOWN = 1e4
"""The distance between leaders that were not aligned: beyond any other."""

_WAVES = np.fft.rfft(np.eye(contour.POINTS))[:, :HARMONICS].astype(np.complex64, order="C").view(np.float32)


def _rerank(poses: contour.Views, leaders: Leaders) -> Refined:
    stored = leaders.view.stored(contour.CONTOURS, leaders.rows)
    known = np.isin(leaders.rows, list(stored))
    gains = np.zeros(len(known), np.float32)
    if known.any():
        views = np.stack([stored[row]["views"] for row in leaders.rows[known]])
        gains[known] = kinship(_distances(poses, views, leaders.view))
        gains[0] = gains.max()  # Neighbours tell the kind, but the closest match is still the likeliest to be meant.
    return Refined(gains)


def _distances(poses: contour.Views, views: contour.Views, view: View) -> NDArray[np.float32]:
    """Between the query, which comes first, and the leaders, in each view."""
    one, other = pairs = np.argwhere(np.triu(_worth_aligning(views), 1)).T
    found = np.full((len(views) + 1, len(views) + 1, contour.VIEWS), UNKNOWN, np.float32)
    found[0, 1:] = found[1:, 0] = contour.distances(poses, views)
    align = partial(contour.distances, contour.posed(views, mirror=poses.shape[1] > 1), views)
    apart = np.concatenate(view.on_all_cores(align, np.array_split(pairs, len(one) // BATCH + 1, axis=1)))
    found[one + 1, other + 1] = found[other + 1, one + 1] = apart
    found[np.diag_indices(len(found))] = 0
    return found


def _worth_aligning(views: contour.Views) -> NDArray[np.bool_]:
    """By the features' spectra along the border, which do not depend on where it starts."""
    waves = ((views - np.float32(contour.ZERO)).reshape(-1, contour.POINTS) @ _WAVES).view(np.complex64)
    spectra = np.sqrt(np.abs(waves)).reshape(*views.shape[:-1], HARMONICS)
    spectra += np.take_along_axis(spectra, contour.MIRRORED_FEATURES[None, ..., None], axis=2)
    apart = np.zeros((len(views), len(views)))
    for view in range(contour.VIEWS):
        flat = spectra[:, view].reshape(len(views), -1).astype(np.float64)
        squares = (flat**2).sum(axis=1)
        apart += np.sqrt(np.maximum(squares[:, None] + squares - 2 * flat @ flat.T, 0))
    near = _ranks(apart) <= COMPARED
    return near | near.T


def kinship(distances: NDArray[np.float32]) -> NDArray[np.float64]:
    """From 0 to 1 for each node but the first, with the first. `distances` is nodes x nodes x views."""
    views = np.ascontiguousarray(np.moveaxis(distances, 2, 0))
    scales = np.sort(views)[..., 1 : LOCAL + 1].mean(axis=2) + 1
    local = views / np.sqrt(scales[:, None] * scales[..., None])
    # Each view links what the other misses, and together they are surer than either.
    links = sum(map(_links, local)) + len(local) * _links(local.sum(axis=0))
    walks = np.sqrt(np.linalg.matrix_power(links / links.sum(axis=1, keepdims=True), STEPS))
    return walks[1:] @ walks[0]


def _links(distances: NDArray[np.floating]) -> NDArray[np.float64]:
    halves = np.exp(np.arange(len(distances)) / (-2 * REACH))[_ranks(distances)]
    return halves * halves.T


def _ranks(distances: NDArray[np.floating]) -> NDArray[np.intp]:
    """In each row; equals keep their order. Floats of one sign sort as their bits do, and `sort` beats `argsort`."""
    keys = distances.astype(np.float32).view(np.int32).astype(np.int64) << 32 | np.arange(len(distances))
    ranks = np.empty(distances.shape, np.intp)
    np.put_along_axis(ranks, np.sort(keys) & 0xFFFFFFFF, np.arange(len(distances)), axis=1)
    return ranks


DIFFUSION = Reranker(
    name="diffusion",
    summary="Lifts the objects that a chain of like shapes joins to the query.",
    reads=(contour.CONTOURS,),
    options=Mirroring,
    prepare=contour.prepare,
    rerank=_rerank,
    depth=DEPTH,
)
