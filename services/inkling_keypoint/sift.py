"""SIFT (Lowe, 2004). OpenCV's takes six times as long, mostly for points that would be dropped."""

import numpy as np

from inkling_keypoint import histograms, scale_space
from inkling_keypoint.kind import Kind
from inkling_keypoint.method import Options, method
from inkling_keypoint.points import Pixels, Points, grey, strongest
from inkling_runtime.modes import Query


def detect(pixels: Pixels, count: int) -> Points:
    """Points that have a rival direction come again at the end, turned to that."""
    octaves = scale_space.octaves(grey(pixels))
    found = [scale_space.extrema(levels) for levels in octaves]
    octave = np.repeat(np.arange(len(found)), [len(each) for each in found])
    x, y, layer, contrast = np.concatenate([np.empty((0, 4), np.float32), *found]).T
    sigma, step = scale_space.SIGMA * np.exp2(layer / scale_space.LAYERS), np.exp2(octave, dtype=np.float32)
    places = np.column_stack([x * step + 0.5, y * step + 0.5, 2 * sigma * step]) / scale_space.ENLARGED
    places[:, 2] = np.log(places[:, 2])
    kept = strongest(places, contrast, pixels.shape, count)
    points, places, octave = np.column_stack([x, y, layer, sigma])[kept], places[kept], octave[kept]

    directions = np.empty((len(points), 2), np.float32)
    for n, levels in enumerate(octaves):
        directions[octave == n] = histograms.directions(levels, points[octave == n])
    rival, which = np.nonzero(directions.T >= 0)
    points, octave, turned = points[which], octave[which], directions[which, rival]
    vectors = np.empty((len(which), histograms.LENGTH), np.float32)
    for n, levels in enumerate(octaves):
        vectors[octave == n] = histograms.described(levels, points[octave == n], turned[octave == n])
    return Points(np.column_stack([places[which], turned]), vectors)


KIND = Kind(name="sift", version=2, detect=detect, side=480, kept=600, least=10.5, threshold=5.5)


class SiftOptions(Options):
    every_view: bool = False
    """When the picture that a crop was cut from is found, mark the place in other photos of the scene too."""


def marks_every_view(query: Query, options: SiftOptions) -> bool:
    """Whoever asks with an indexed picture has the source already, and wants the others."""
    return options.every_view or query.whole.indexed


SIFT = method(
    KIND,
    "Finds a crop, a print or a thing at any size and angle, by its SIFT points.",
    options=SiftOptions,
    marks=marks_every_view,  # otherwise the boxes are left to `closer`, which sees all shards' leaders
    on_by_default=True,
)
