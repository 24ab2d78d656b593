"""The main colours among many."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_color.pixels import Floats

Labels = NDArray[np.intp]
Doubles = NDArray[np.float64]

SAME_COLOR = 4.0
"""Colours this close in CIELAB are one paint: about twice what can be told apart side by side."""
LLOYD_ROUNDS = 8


def label_means(labels: Labels, values: Floats, weights: Floats, count: int) -> tuple[Floats, Floats]:
    """Each label's weighted mean of `values` (n x d), which is 0 if it has none, and its share of the weight."""
    sums, totals = _label_sums(labels, np.ascontiguousarray(values), weights, count)
    return (sums / np.maximum(totals, 1e-12)[:, None]).astype(np.float32), (totals / totals.sum()).astype(np.float32)


@njit(cache=True, nogil=True)
def _label_sums(labels: Labels, values: Floats, weights: Floats, count: int) -> tuple[Doubles, Doubles]:
    sums, totals = np.zeros((count, values.shape[1])), np.zeros(count)
    for i in range(len(labels)):
        label = np.uint64(labels[i])
        totals[label] += weights[i]
        for axis in range(values.shape[1]):
            sums[label, axis] += weights[i] * values[i, axis]
    return sums, totals


@njit(cache=True, nogil=True)
def cluster(lab: Floats, weights: Floats, most: int) -> Labels:
    """Label n colours by weighted k-means, with no randomness. A painting in a few flat colours gives just those."""
    channels, centres = lab.T.copy(), np.zeros((most, 3))
    labels, errors = np.zeros(len(lab), np.intp), np.full(len(lab), np.inf)
    count, seed = np.intp(0), _heaviest(np.ones(len(lab)), weights)
    while count < most and errors[seed] > SAME_COLOR**2:
        for channel in range(3):
            centres[count, channel] = lab[seed, channel]
        _claim(channels, centres, count, labels, errors)
        count += 1
        seed = _heaviest(errors, weights)
    for _ in range(LLOYD_ROUNDS):
        sums, totals = _label_sums(labels, lab, weights, count)
        moved = False
        for label in range(count):
            for channel in range(3 if totals[label] > 0 else 0):
                mean = sums[label, channel] / totals[label]
                moved |= mean != centres[label, channel]
                centres[label, channel] = mean
        if not moved:
            break
        errors.fill(np.inf)
        for label in range(count):
            _claim(channels, centres, label, labels, errors)
    return labels


@njit(cache=True, nogil=True)
def _heaviest(errors: Doubles, weights: Floats) -> int:
    most, found = 0.0, 0
    for i in range(len(errors)):
        if errors[i] * weights[i] > most:
            most, found = errors[i] * weights[i], i
    return found


@njit(cache=True, nogil=True)
def _claim(channels: Floats, centres: Doubles, label: int, labels: Labels, errors: Doubles) -> None:
    light, a, b = centres[label, 0], centres[label, 1], centres[label, 2]
    for i in range(len(labels)):
        error = (channels[0, i] - light) ** 2 + (channels[1, i] - a) ** 2 + (channels[2, i] - b) ** 2
        labels[i] += (label - labels[i]) * (error < errors[i])
        errors[i] = min(error, errors[i])
