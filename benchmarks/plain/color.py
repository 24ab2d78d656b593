"""The colour mode's methods in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from benchmarks.plain import Pictures, Plain
from inkling_color import cld, dcd, histogram, layout, moments, palette, probe
from inkling_color.pixels import Floats


def with_squares(grids: NDArray[np.int8]) -> Floats:
    """From pictures x cells x 3 to 4 x pictures x cells: L, a, b, and the squared length of those."""
    light, a, b = np.moveaxis(grids, 2, 0).astype(np.float32)
    return np.stack([light, a, b, probe.LIGHTNESS_WEIGHT * light**2 + a**2 + b**2])


def pose_scores(laid: probe.Probe, planes: Floats) -> Floats:
    """Pictures x poses. One matrix product gives the means of every region in every pose."""
    counts, poses = np.diff(laid.starts), len(laid.cells)
    regions = np.repeat(np.arange(len(counts)), counts)
    pools = np.zeros((planes.shape[2], poses, len(counts)), np.float32)
    np.add.at(pools, (laid.cells, np.arange(poses)[:, None], regions), 1 / counts[regions])
    light, a, b, squares = means = np.tensordot(planes, pools, 1)
    lengths = probe.LIGHTNESS_WEIGHT * light**2 + a**2 + b**2

    targets, metrics = laid.targets.T, laid.metrics.T
    light, a, b = light - targets[0], a - targets[1], b - targets[2]
    errors = (
        np.maximum(np.abs(light * metrics[0]) - targets[3], 0) ** 2
        + np.maximum(np.abs(a * metrics[1] + b * metrics[2]) - targets[4], 0) ** 2
        + (a * metrics[3] + b * metrics[4]) ** 2
        + probe.MOTTLING * (squares - lengths)
    )
    light, a, b, squares = means @ laid.shares
    length = probe.LIGHTNESS_WEIGHT * light**2 + a**2 + b**2
    explained = (lengths @ laid.shares - length) / (squares - length + probe.GRAIN)
    return 1 / (1 + errors) @ laid.says + laid.structure * explained - laid.costs


def histograms(roots: NDArray[np.uint8]) -> Floats:
    return (roots / np.float32(histogram.PEAK)) ** 2


def palette_scores(wanted: palette.Palette, shares: Floats) -> Floats:
    found = shares @ wanted.members.T + palette.TRACE
    fits = np.minimum(found / (wanted.least + palette.TRACE), (wanted.most + palette.TRACE) / found)
    return palette.PERFECT * np.exp(np.log(np.minimum(fits, 1)) @ wanted.says / 2)


def moments_scores(wanted: moments.Moments, values: Floats) -> Floats:
    return -(np.maximum(np.abs(values - wanted.values) - moments.EPSILON, 0) @ wanted.weights)


def cld_scores(wanted: cld.Filters, cells: Floats) -> Floats:
    """From 3 x pictures x 64."""
    total = np.zeros(cells.shape[1], np.float32)
    for channel, levels in enumerate(cells):
        own = np.equal(cld.CHANNELS, channel)
        coefficients = levels @ wanted.bases[own].T.astype(np.float32)
        total += np.linalg.norm(coefficients - wanted.coefficients[own].astype(np.float32), axis=1)
    return -wanted.unit * total


def dcd_scores(wanted: dcd.Dominant, loaded: tuple[Floats, Floats, Floats]) -> Floats:
    colors, shares, energies = loaded
    distances = cdist(colors.reshape(-1, 3), wanted.colors)
    similar = (np.maximum(1 - distances / dcd.REACH, 0) @ (wanted.shares / dcd.WHOLE)).reshape(shares.shape)
    return -np.sqrt(np.maximum(energies + wanted.energy - 2 * np.einsum("nc,nc->n", similar, shares), 0))


def _dominant(pictures: Pictures) -> Any:
    block = pictures.block(dcd.DCD.descriptor)
    return block["colors"].astype(float), block["shares"] / dcd.WHOLE, block["energy"]


_PALETTE = Plain(
    how="float32 product",
    load=lambda pictures: histograms(pictures.block(histogram.HISTOGRAM)["roots"]),
    score=palette_scores,
)

PLAIN = {
    "layout": Plain(
        how="float32 product, every pose",
        load=lambda pictures: with_squares(pictures.block(layout.GRID)["fine"]),
        score=lambda wanted, planes: pose_scores(wanted.refine, planes).max(axis=1),
        most=2_000,
    ),
    "palette": _PALETTE,
    "names": _PALETTE,
    "moments": Plain(
        how="NumPy",
        load=lambda pictures: pictures.block(moments.MOMENTS.descriptor)["moments"].astype(np.float32),
        score=moments_scores,
    ),
    "cld": Plain(
        how="float32 product",
        load=lambda pictures: pictures.block(cld.CLD.descriptor)["cells"].swapaxes(0, 1).astype(np.float32, order="C"),
        score=cld_scores,
    ),
    "dcd": Plain(how="SciPy's cdist", load=_dominant, score=dcd_scores),
}
