"""A figure's border, freed of its place and size."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_shape.figure import border_of
from inkling_vision.raster import Mask

Curve = NDArray[np.complex128]
"""Points of a closed curve, evenly spaced along it."""

SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
"""Or stairs of pixels would make slanted sides longer than upright ones."""


def traced(mask: Mask, count: int, *, evening: float = 0.0) -> Curve:
    """About the figure's centre, and scaled so that its area lies at a root mean square distance of 1.

    `evening` stretches the figure across its length: not at all at 0, and until it is as wide as it is long at 1.
    """
    moments = cv2.moments(mask.view(np.uint8))
    area = moments["m00"]
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / area
    variances, axes = np.linalg.eigh(spread + np.eye(2) / 12)  # a pixel has a width of its own
    stretch = variances ** (-evening / 2)
    stretch /= np.sqrt(np.sum(variances * stretch**2))
    points = (border_of(mask) - [moments["m10"] / area, moments["m01"] / area]) @ (axes * stretch @ axes.T) @ [1, 1j]
    points = np.convolve(points.take(np.arange(-2, len(points) + 3), mode="wrap"), SMOOTHING, "valid")
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
    return np.interp(np.arange(count) * along[-1] / count, along, points)
