"""The arithmetic of making a matrix product 8-bit without losing its result."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkling_vision.encoder.checkpoint import Affine, Floats

# How much of the channels' spread moves from the inputs to the weights. From 0.5 to 0.75 measured alike.
SMOOTHING = 0.6
# A channel that slept through calibration may wake on another picture, so none counts as quieter than this
# fraction of the median.
_QUIETEST = 0.25
_TINY = 1e-12


@dataclass(frozen=True)
class Channels:
    """Each input channel's extremes and mean at one matrix product, over the calibration samples."""

    low: Floats
    high: Floats
    mean: Floats

    @classmethod
    def of(cls, values: Floats) -> Channels:
        rows = values.reshape(-1, values.shape[-1])
        return cls(rows.min(0), rows.max(0), rows.mean(0))

    @classmethod
    def merged(cls, parts: list[Channels]) -> Channels:
        return cls(
            np.minimum.reduce([part.low for part in parts]),
            np.maximum.reduce([part.high for part in parts]),
            np.mean([part.mean for part in parts], 0),
        )


@dataclass(frozen=True)
class Smoothing:
    """A change of variable, `(x - shift) / scale`, that evens out a product's input channels.

    The runtime quantises an input with one step for all its channels, and in this model a few are a thousand times
    larger than the rest. As in SmoothQuant (Xiao et al., 2023), they are scaled down and their weights up.
    """

    shift: Floats
    scale: Floats
    mean: Floats
    """The mean of the smoothed input."""

    @classmethod
    def fit(cls, channels: Channels, *, centre: bool) -> Smoothing:
        shift = channels.mean if centre else np.zeros_like(channels.mean)
        peak = np.maximum(channels.high - shift, shift - channels.low)
        scale = np.maximum(peak / (np.median(peak) + _TINY), _QUIETEST) ** SMOOTHING
        return cls(shift, scale, (channels.mean - shift) / scale)

    def after(self, producer: Affine) -> Affine:
        """The layer norm or product that gives the smoothed values directly."""
        return Affine(producer.weight / self.scale, (producer.bias - self.shift) / self.scale)

    def before(self, consumer: Affine) -> Affine:
        """The product that takes the smoothed values and gives the original result."""
        return Affine(consumer.weight * self.scale[:, None], consumer.bias + self.shift @ consumer.weight)


def quantize(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Weights as int8 with one step for each output column, such that no CPU overflows on them.

    Without VNNI, x86 multiplies by `vpmaddubsw`, which adds the products of rows 2i and 2i+1 in 16 bits and
    saturates. Inputs reach 255, so each such pair of weights may sum to 128 at most. Choosing the step for that
    costs a fraction of a bit, where the usual remedy, 7-bit weights, costs a whole one.
    """
    peak = np.maximum(np.abs(weight).max(0), np.abs(weight[:-1:2] + weight[1::2]).max(0, initial=0))
    # Rounding adds at most 1 to a pair's sum of 127.
    step = np.maximum(peak, _TINY) / np.float32(127)
    return np.rint(weight / step).astype(np.int8), step
