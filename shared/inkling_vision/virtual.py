"""The virtual image of Duffing (1999): one vector that stands for some accepted pictures and against rejected ones.

The paper adds up features and subtracts them. Here the vector comes from Gaussian-process regression with a linear
kernel, so near copies count once, and a rejection takes away only what the accepted pictures do not share with it.
Features are first measured from the collection's mean, and damped along the axes that tell more of pose and light
than of the subject.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from inkling_vision import vectors

Floats = NDArray[np.float32]

# These are from a coarse search on half of Sketchy's classes, Corel-1000, COIL-20 and small subsets of them.
NEIGHBOURS = 3
"""Each picture of the sample is paired with one of this many nearest."""
AXES = 128
BY_NEIGHBOURS, BY_ALL = (2.0, 8.0), (3.0, 5.0)
"""The multiple of the mean variance at which an axis loses half of its own, and the most that it is divided by."""
NOISE = 0.4
"""The variance of a full-strength mark, where a picture's likeness to itself is 1."""

MEAN_PRIOR, AXES_PRIOR = 10, 200
"""The sizes of sample at which the mean, and the axes, are half believed."""

BAR, BAR_BY_MARKS, HIGHEST_BAR, STEEPNESS = 0.47, 0.065, 0.66, 20.0
"""A match has this share of the accepted pictures' own fit: more as there are more of them, since what is peculiar
to each then cancels. Rounded from a logistic fit over libraries of 20 to 3,000 pictures."""
BAR_BY_DOUBT = 0.7
"""Offsets the likeness of unrelated pictures in a library of ten or fewer. At twenty there is hardly any."""
LEAST_REACHED = 0.5
"""Where marks contradict each other, even the accepted pictures hardly fit, and the bar must not sink with them."""


class Space(NamedTuple):
    """What is usual in a collection of unit vectors."""

    mean: Floats
    axes: Floats
    losses: Floats
    """The share of a vector's length along each axis that is taken away."""
    doubt: Floats
    """The share of the mean that is left in, which makes all pictures of a small collection seem a little alike."""

    @classmethod
    def learn(cls, sample: Floats) -> Self:
        """Damp what close neighbours differ in: for finding more of a subject, however common it is."""
        centred, each = sample - sample.mean(axis=0), np.arange(len(sample))
        ranks = min(NEIGHBOURS, len(sample) // 8 + 1)
        distances = -centred @ centred.T
        np.fill_diagonal(distances, np.inf)
        partners = np.argpartition(distances, np.arange(ranks))[each, each % ranks]
        return cls._damping(sample, (sample - sample[partners]) / 2**0.5, *BY_NEIGHBOURS)

    @classmethod
    def whitening(cls, sample: Floats) -> Self:
        """Damp what all pictures vary in: for telling similar subjects apart, given examples of each."""
        return cls._damping(sample, sample - sample.mean(axis=0), *BY_ALL)

    @classmethod
    def _damping(cls, sample: Floats, differences: Floats, ridge: float, most: float) -> Self:
        count, dimensions = sample.shape
        energies, axes = principal_axes(differences)
        variance = energies.sum() / count + 1e-9
        # A pair, which may be met from both ends, lends variance to its own direction. That tells of no other pair.
        excess = np.maximum(energies[:AXES] - 2 * variance, 0) / count
        damping = np.minimum(1 + excess / (ridge * variance / dimensions), most) ** (count / (count + AXES_PRIOR))
        doubt = np.array(MEAN_PRIOR / (count + MEAN_PRIOR), np.float32)
        return cls(sample.mean(axis=0) * (1 - doubt), axes[:AXES], (1 - damping**-0.5).astype(np.float32), doubt)

    @classmethod
    def plain(cls, dimensions: int) -> Self:
        """One that leaves features as they are."""
        return cls(*(np.zeros(shape, np.float32) for shape in (dimensions, (0, dimensions), 0, ())))

    def damped(self, differences: Floats) -> Floats:
        return np.subtract(differences, (differences @ self.axes.T * self.losses) @ self.axes, dtype=np.float32)

    def placed(self, features: Floats) -> Floats:
        """The vectors whose dot products tell how alike pictures are, beyond what is usual."""
        return self.damped(features - self.mean)


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The sum of the rows' squares along each axis, the greatest first, and the axes as rows."""
    if len(rows) < rows.shape[1] // 2:  # the quicker way to the same axes
        _, singular, axes = np.linalg.svd(rows, full_matrices=False)
        return np.square(singular), axes
    energies, axes = np.linalg.eigh(rows.T @ rows)
    return energies[::-1].clip(0), np.ascontiguousarray(axes.T[::-1])


def decoded(parts: Mapping[str, NDArray[Any]]) -> Floats:
    """The unit vector of a picture's `codes`, or those of a block."""
    return vectors.unit(parts["codes"].astype(np.float32))


def learn(sample: Sequence[Mapping[str, NDArray[Any]]], how: Callable[[Floats], Space] = Space.learn) -> dict[str, Any]:
    """The parts of a `Space`, as a fit keeps them."""
    return how(np.stack([decoded(parts) for parts in sample]))._asdict()


class VirtualImage(NamedTuple):
    """A picture's fit is near 1 if it is like the accepted ones, and near 0 if it has nothing to do with any."""

    vector: Floats
    offset: float
    bar: float
    """The fit at which a picture is as likely as not to show what the accepted ones show."""

    @classmethod
    def of(
        cls, space: Space, features: Floats, targets: Floats, strengths: Floats, hunch: Floats | None = None
    ) -> Self:
        """From the fit that each marked picture should have, and how firmly, where 1 is a usual mark.

        `hunch` is the vector that holds before any mark, which the marks then correct.
        """
        vector = np.zeros_like(space.mean) if hunch is None else hunch
        differences = features - space.mean
        placed = space.damped(differences)
        likeness = placed @ placed.T
        noise = np.diag(NOISE * max(likeness.diagonal().mean(), 1e-6) / strengths)
        shares = np.linalg.solve(likeness + noise, targets - differences @ vector)
        vector = vector + space.damped(shares.astype(np.float32) @ placed)
        accepted = targets > 0
        reached = (differences[accepted] @ vector).sum() / targets[accepted].sum() if accepted.any() else 1.0
        bar = min(BAR + BAR_BY_MARKS * np.log(np.maximum(strengths[accepted].sum(), 1)), HIGHEST_BAR)
        bar += BAR_BY_DOUBT * space.doubt**3
        return cls(vector, float(vector @ space.mean), float(bar * max(reached, LEAST_REACHED)))

    def fits(self, codes: NDArray[np.int8], scales: Floats) -> Floats:
        """For a block of quantised unit vectors."""
        return vectors.dot(self.vector, codes, scales) - np.float32(self.offset)

    def evidence(self, fits: Floats) -> Floats:
        """The log odds of a real match, where the features are the encoder's embeddings."""
        return (fits - np.float32(self.bar)) * np.float32(STEEPNESS)
