"""`ca`: Adaptive Competitive Agglomeration, with a noise cluster and Mahalanobis distance.

This is section 4 of Boujemaa et al., "IKONA" (2001), on the encoder's embeddings in place of colour, texture and shape.
"""

import numpy as np
from numpy.typing import NDArray

from inkling_vision import vectors
from inkling_vision.agglomeration import Competition, Floats, agglomerate

DIMENSIONS = 32
MOST = 48
STRENGTH = 1.0
"""Cautious: it leaves more groups than COIL-20 and Corel-1000 have classes, but more lumps varied pictures together."""
NOISE_DISTANCE = 9.0
"""In fourth powers: a picture is noise at 1.7 times the usual distance from a centre."""


def clusters(points: Floats) -> NDArray[np.intp]:
    """Label points whose axes are in order of variance. Outliers get `NOISE`."""
    most = min(round(1.5 * len(points) ** 0.5), MOST, max(len(points) // 2, 1))
    competition = Competition(
        most=most,
        least_share=0.25 / most,
        strength=STRENGTH,
        rounds=30,
        adaptive=True,
        mahalanobis=True,
        crisp=True,
        noise=NOISE_DISTANCE,
    )
    return agglomerate(vectors.unit(points[:, : min(DIMENSIONS, most)]), competition).labels
