"""`haralick`: the 14 features of grey-level co-occurrence, in four directions, by tile (Duffing, 1999).

The features are those of Haralick, Shanmugam and Dinstein (1973), with sum variance taken about the sum average, as is
usual. Each is brought to 0..1 over its possible range, the skewed ones through a root, and kept in a byte.
"""

import numpy as np
from numpy.typing import NDArray

from inkling_example.pixels import Bytes, grey, tiled, to_bytes
from inkling_example.signature import by_codes, signature
from inkling_runtime.modes import Descriptor, Evidence, Parts, WorkingCopy

Doubles = NDArray[np.float64]

LEVELS = 16
"""A tile has about 1,000 pairs, which would leave a larger matrix nearly empty."""
TOP, BITS = LEVELS - 1, np.log2(LEVELS)
RANGES = {
    "angular second moment": (0, 1, 2),
    "contrast": (0, TOP**2, 4),
    "correlation": (-1, 1, 1),
    "variance": (0, TOP**2 / 4, 2),
    "inverse difference moment": (0, 1, 1),
    "sum average": (0, 2 * TOP, 1),
    "sum variance": (0, TOP**2, 2),
    "sum entropy": (0, BITS + 1, 1),
    "entropy": (0, 2 * BITS, 1),
    "difference variance": (0, TOP**2 / 4, 4),
    "difference entropy": (0, BITS, 1),
    "first measure of correlation": (-1, 0, 1),
    "second measure of correlation": (0, 1, 1),
    "maximal correlation": (0, 1, 1),
}
"""The least and the greatest value, and the root that is taken."""


def cooccurrences(square: Bytes) -> Doubles:
    """Tiles x 4 directions x `LEVELS` x `LEVELS`: symmetric, each with a sum of 1."""
    tiles = tiled(square // (256 // LEVELS)).astype(np.intp)
    first = (np.arange(len(tiles))[:, None, None] * LEVELS + tiles) * LEVELS
    pairs = (
        first[:, :, :-1] + tiles[:, :, 1:],
        first[:, :-1, :-1] + tiles[:, 1:, 1:],
        first[:, :-1] + tiles[:, 1:],
        first[:, :-1, 1:] + tiles[:, 1:, :-1],
    )
    counts = [np.bincount(each.ravel(), minlength=len(tiles) * LEVELS**2).reshape(-1, LEVELS, LEVELS) for each in pairs]
    joint = np.stack(counts, axis=1)
    joint = joint + joint.swapaxes(2, 3)
    return joint / joint.sum(axis=(2, 3), keepdims=True)


def features(joint: Doubles) -> Doubles:
    """From symmetric matrices on the last two axes, in the order of `RANGES`. A flat tile has no correlation."""
    i, j = np.indices((LEVELS, LEVELS)).reshape(2, -1)
    cells, margin = joint.reshape(*joint.shape[:-2], -1), joint.sum(axis=-1)
    sums, differences = cells @ np.eye(2 * LEVELS - 1)[i + j], cells @ np.eye(LEVELS)[abs(i - j)]
    (mean, variance), (sum_average, sum_variance) = _moments(margin), _moments(sums)
    entropy, own_entropy = _entropy(cells), _entropy(margin)
    information = np.maximum(2 * own_entropy - entropy, 0)
    # The paper's Q is similar to the square of this symmetric matrix.
    roots = np.sqrt(np.maximum(margin, 1e-12))
    spectrum = np.abs(np.linalg.eigvalsh(joint / roots[..., None] / roots[..., None, :]))
    found = (
        np.square(cells).sum(axis=-1),
        cells @ (i - j) ** 2,
        (cells @ (i * j) - mean**2) / np.maximum(variance, 1e-6),
        variance,
        cells @ (1 / (1 + (i - j) ** 2)),
        sum_average,
        sum_variance,
        _entropy(sums),
        entropy,
        _moments(differences)[1],
        _entropy(differences),
        -information / np.maximum(own_entropy, 1e-6),
        np.sqrt(1 - np.exp(-2 * np.log(2) * information)),
        np.sort(spectrum, axis=-1)[..., -2],
    )
    return np.stack(found, axis=-1)


def _moments(shares: Doubles) -> tuple[Doubles, Doubles]:
    values = np.arange(shares.shape[-1])
    mean = shares @ values
    return mean, shares @ values**2 - mean**2


def _entropy(shares: Doubles) -> Doubles:
    return -(shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=-1)


def _extract(picture: WorkingCopy) -> Parts:
    low, high, root = np.array(list(RANGES.values())).T
    scaled = (features(cooccurrences(picture.shared(grey))) - low) / (high - low)
    return {"codes": to_bytes(scaled.clip(0, 1) ** (1 / root))}


COMPARISON = by_codes(Descriptor("example-haralick", 1, _extract), Evidence(threshold=-49, scale=9))

HARALICK = signature(
    "haralick",
    "The same textures in the same places: 14 co-occurrence features in four directions, by tile.",
    "layout",
    lambda _: COMPARISON,
    on_by_default=False,
)
