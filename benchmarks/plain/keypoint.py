"""Every point against every point, Lowe's ratio test, and RANSAC in each picture. The score is its count of inliers.

The points and their vectors are the product's, as far as the catalog keeps them, which spares the baseline OpenCV's
slower SIFT and half of its 128 dimensions. BLAS finds the distances, since it beats OpenCV's brute-force matcher.
"""

import cv2
import numpy as np

from benchmarks.plain import Pictures, Plain
from inkling_keypoint.kind import Kind
from inkling_keypoint.mode import METHODS
from inkling_keypoint.points import Floats, Points, unpacked
from inkling_keypoint.views import pixels_of
from inkling_runtime.modes import Query

RATIO = 0.8


def _inliers(query: Points, picture: Points) -> int:
    if len(picture.places) < 3:
        return 0
    distances = (picture.vectors**2).sum(axis=1) - 2 * query.vectors @ picture.vectors.T
    rows, nearest, own = np.arange(len(distances)), distances.argmin(axis=1), (query.vectors**2).sum(axis=1)
    best, distances[rows, nearest] = distances[rows, nearest] + own, np.inf
    clear = best < RATIO**2 * (distances.min(axis=1) + own)
    if clear.sum() < 3:
        return 0
    return int(np.count_nonzero(cv2.estimateAffine2D(query.places[clear, :2], picture.places[nearest[clear], :2])[1]))


def _plain(kind: Kind) -> Plain:
    def load(pictures: Pictures) -> list[Points]:
        return [
            Points(unpacked(each["places"], each["frame"]), kind.vocabulary.decode(each["words"], each["signatures"]))
            for each in pictures.each(kind.descriptor)
        ]

    def prepare(query: Query) -> Points:
        places, vectors = kind.points(pixels_of(query))[0]
        return Points(places, kind.vocabulary.project(vectors))

    def score(query: Points, library: list[Points]) -> Floats:
        return np.array([_inliers(query, picture) for picture in library], np.float32)

    return Plain(how="all distances by BLAS, then OpenCV's RANSAC", load=load, prepare=prepare, score=score, most=100)


PLAIN = {method.name: _plain(method.kind) for method in METHODS}
