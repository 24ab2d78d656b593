"""The `shape` mode's baselines. The tests hold the kernels to them."""

from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.plain import Plain
from inkling_runtime.modes import Parts
from inkling_shape import contour, hmm, sectors
from inkling_shape.spot import method as spot
from inkling_shape.spot import places, sheet

if TYPE_CHECKING:
    from hmmlearn.hmm import GaussianHMM

Floats = NDArray[np.float32]


def ring(means: NDArray[np.floating], variances: NDArray[np.floating]) -> GaussianHMM:
    """hmmlearn's form of a model, from states x features."""
    from hmmlearn.hmm import GaussianHMM

    prior = {"covars_prior": hmm.PRIOR * hmm.DEVIATION**2, "covars_weight": hmm.PRIOR + 1}
    model, stay = GaussianHMM(hmm.STATES, n_iter=1, params="mc", init_params="", **prior), np.eye(hmm.STATES)
    model.transmat_ = hmm.SLIDE * (stay + np.roll(stay, 2, axis=1)) + (1 - 2 * hmm.SLIDE) * np.roll(stay, 1, axis=1)
    model.startprob_ = np.full(hmm.STATES, 1 / hmm.STATES)
    model.n_features, model.means_, model.covars_ = means.shape[1], means, variances
    return model


def gaussians(stored: Parts) -> tuple[Floats, Floats]:
    """Means and variances, ... x states x features."""
    variances = (1 / stored["precisions"]).swapaxes(-1, -2) @ sectors.STREAMS
    return (stored["means"].swapaxes(-1, -2) / hmm.LEVELS).astype(np.float32, "C"), variances.astype(np.float32)


def cheapest_round_a_ring(costs: NDArray[np.floating], slide: float) -> NDArray[np.floating]:
    """From steps x ... x states."""
    paths = costs[0]
    for step in costs[1:]:
        paths = step + np.minimum(np.roll(paths, 1, -1), np.minimum(paths, np.roll(paths, 2, -1)) + slide)
    return paths.min(axis=-1)


def _expanded(block: Parts) -> Floats:
    """What a feature, its square and 1 are multiplied by in each state's negative log density."""
    means, variances = gaussians(block)
    return np.stack(
        [-means / variances, 0.5 / variances, (means**2 / variances + np.log(2 * np.pi * variances)) / 2], 2
    )


def _viterbi(wanted: hmm.Wanted, models: Floats) -> Floats:
    weights = np.float32([1, wanted.colour] @ sectors.STREAMS)
    poses = np.stack([wanted.sequence, sectors.mirrored(wanted.sequence)][: 1 + wanted.mirrored], axis=1)
    terms = (np.stack([poses, poses**2, np.ones_like(poses)], axis=2) * weights).reshape(-1, 3 * sectors.FEATURES)
    costs = (terms @ models.reshape(-1, terms.shape[1]).T).reshape(*poses.shape[:2], len(models), hmm.STATES)
    return -cheapest_round_a_ring(costs, -float(np.log(hmm.SLIDE))).min(axis=0)


def alignment(poses: contour.Views, others: contour.Views) -> NDArray[np.floating]:
    """Others x views."""
    from scipy.spatial.distance import cdist

    def one(pose: contour.Views, view: int) -> NDArray[np.floating]:
        costs = cdist(pose[view].T, others[:, view].swapaxes(1, 2).reshape(-1, contour.FEATURES), "cityblock")
        costs = np.minimum(costs, contour.DEAREST).reshape(contour.POINTS, len(others), contour.POINTS)
        return cheapest_round_a_ring(costs, contour.SLIDE) / contour.POINTS

    return np.min([[one(pose, view) for view in range(contour.VIEWS)] for pose in poses[0]], axis=0).T


def every_pose(drawing: sheet.Sheet, poses: places.Poses, finest: float, most: int, _slack: int = 0) -> places.Places:
    """`spot`'s first pass, with every probe of every pose in every place."""
    found = [np.empty((0, 6))]
    for cell in places.cells(drawing, poses, finest):
        fits, stride, count = places.fits_of(drawing, cell, poses.reach)
        shifted = np.lib.stride_tricks.sliding_window_view(fits.reshape(places.DIRECTIONS, -1), count, axis=1)
        for shifts, settings in zip(poses.shifts, poses.settings, strict=True):
            x, y, pair = np.moveaxis(shifts, 2, 0)
            starts = (y + poses.reach) * stride + x + poses.reach
            sums = np.array([shifted[each].sum(axis=0, dtype=np.uint8) for each in zip(pair, starts, strict=True)])
            best = sums.max(axis=0).reshape(-1, stride)
            y, x = np.nonzero((best >= places.LEAST) & (best == cv2.dilate(best, np.ones((3, 3), np.uint8))))
            pose = settings[sums[:, y * stride + x].argmax(axis=0)] * [cell, 1, 1]
            found.append(np.column_stack([(x + 0.5) * cell, (y + 0.5) * cell, pose, best[y, x]]))
    every = np.vstack(found).astype(np.float32)
    return every[np.argsort(-every[:, 5], kind="stable")[:most]]


PLAIN = {
    "hmm": Plain(
        how="one float32 product, and Viterbi in NumPy",
        load=lambda pictures: _expanded(pictures.block(hmm.MODELS)),
        score=_viterbi,
        most=5_000,
    ),
    "contour": Plain(
        how="SciPy's cdist, and dynamic programming in NumPy",
        load=lambda pictures: pictures.block(contour.CONTOURS)["views"],
        score=lambda poses, views: -alignment(poses, views).sum(axis=1),
        most=1_000,
    ),
    "spot": Plain(
        how="sums of shifted maps in NumPy, then the same settling and elastic match",
        load=lambda pictures: pictures.each(sheet.LINES),
        score=lambda prepared, each: np.concatenate([spot.score(prepared, one, every_pose).values for one in each]),
        most=2_000,
    ),
}
