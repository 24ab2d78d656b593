"""Shortlists the removed pictures that a thumbnail may be an edit of, without comparing it with each of them."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from inkling_indexer.succession import features
from inkling_indexer.succession.edits import MIN_INLIERS
from inkling_indexer.succession.features import Keypoints
from inkling_runtime.packing import pack, unpack
from inkling_vision.alignment import Bytes, Floats

INDEXED_SIDE, INDEXED_COUNT = 480, 500
QUERY_SIDE, QUERY_COUNT = 200, 150
"""A crop shows its part enlarged, so a small copy of it has the keypoints of the original's thumbnail."""
NEIGHBOR_COUNT = 3
MAX_DESCRIPTOR_DISTANCE = 250.0
"""OpenCV scales SIFT descriptors to a length of 512."""
MIN_SIGNATURE_CORRELATION = 0.9
MATCHES_PER_QUERY = 4
_KD_TREE = 1
"""FLANN's number for the algorithm."""


class Match(NamedTuple):
    score: float
    row: int


class Query(NamedTuple):
    keypoints: Keypoints
    signatures: Floats


def build_query(rgb: Bytes) -> Query:
    return Query(features.extract_keypoints(rgb, QUERY_SIDE, QUERY_COUNT), features.compute_signatures(rgb))


def pack_features(rgb: Bytes) -> bytes:
    """Return what `FeatureIndex` needs of one thumbnail, for the catalog to cache."""
    keypoints = features.extract_keypoints(rgb, INDEXED_SIDE, INDEXED_COUNT)
    return pack(keypoints._asdict() | {"signature": features.compute_signatures(rgb)[0]})


class FeatureIndex:
    """A k-d forest over the keypoints of some pictures, and a matrix of their signatures."""

    def __init__(self, packed_by_row: Mapping[int, bytes]) -> None:
        self._rows = list(packed_by_row)
        unpacked = [unpack(packed) for packed in packed_by_row.values()]
        self._signatures = np.stack([arrays["signature"] for arrays in unpacked])
        self._points = np.concatenate([arrays["points"] for arrays in unpacked])
        self._owners = np.repeat(np.arange(len(unpacked)), [len(arrays["points"]) for arrays in unpacked])
        self._descriptors = np.concatenate([arrays["descriptors"] for arrays in unpacked], dtype=np.float32)
        self._forest = None
        if len(self._points) >= MIN_INLIERS:
            cv2.setRNGSeed(0)  # the trees are randomized, and the result of a run must be reproducible
            self._forest = cv2.flann.Index(self._descriptors, {"algorithm": _KD_TREE, "trees": 2})

    def find_matches(self, query: Query) -> list[Match]:
        """Return the indexed pictures that `query` resembles as a whole, or shares consistent keypoints with."""
        correlations = (self._signatures @ query.signatures.T).max(axis=1)
        scores = {
            index: QUERY_COUNT + float(correlations[index])  # above any inlier count
            for index in np.argsort(-correlations)[:MATCHES_PER_QUERY].tolist()
            if correlations[index] >= MIN_SIGNATURE_CORRELATION
        }
        for keypoints in (query.keypoints, query.keypoints.mirror()):
            for index, inlier_count in self._count_inliers(keypoints).items():
                scores[index] = max(scores.get(index, 0), inlier_count)
        return sorted((Match(score, self._rows[index]) for index, score in scores.items()), reverse=True)

    def _count_inliers(self, query: Keypoints) -> dict[int, int]:
        """Return the inlier count by picture index, for the pictures with the most votes."""
        if self._forest is None or len(query.points) < MIN_INLIERS:
            return {}
        neighbors, squared_distances = self._forest.knnSearch(
            query.descriptors.astype(np.float32), NEIGHBOR_COUNT, params={"checks": 32}
        )
        query_indices, ranks = np.nonzero(squared_distances <= MAX_DESCRIPTOR_DISTANCE**2)
        point_indices = neighbors[query_indices, ranks].astype(np.intp)
        owners = self._owners[point_indices]
        voted, votes = np.unique(owners, return_counts=True)
        inlier_counts = {}
        for owner in voted[np.argsort(-votes, kind="stable")[:MATCHES_PER_QUERY]].tolist():
            source, target = query.points[query_indices[owners == owner]], self._points[point_indices[owners == owner]]
            if len(source) >= MIN_INLIERS and (count := features.fit_similarity(source, target)[1]) >= MIN_INLIERS:
                inlier_counts[owner] = count
        return inlier_counts
