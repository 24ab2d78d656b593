"""What a thumbnail is matched by: SIFT keypoints, and a signature of the whole frame."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.alignment import Bytes, Floats

CONTRAST_THRESHOLD = 0.02
"""Half of OpenCV's default, so that a dim or soft crop still has keypoints."""
SIGNATURE_SIDE = 12
ORIENTATIONS = [(mirrored, quarter_turns) for mirrored in (False, True) for quarter_turns in range(4)]

# A descriptor is 4 x 4 cells of 8 gradient directions. Mirroring reverses the rows of cells and the directions.
_MIRROR_PERMUTATION = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8) % 8].ravel()


class Keypoints(NamedTuple):
    points: Floats
    """n x 2: x and y in units of the picture's longer side."""
    descriptors: Bytes
    """n x 128."""

    def mirror(self) -> Keypoints:
        """Return the keypoints of the mirror image about the line x = 0."""
        return Keypoints(self.points * np.array([-1, 1], np.float32), self.descriptors[:, _MIRROR_PERMUTATION])


def decode_thumbnail(jpeg: bytes) -> Bytes:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


def resize_gray(rgb: Bytes, width: int, height: int) -> Bytes:
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    interpolation = cv2.INTER_AREA if width < gray.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(gray, (max(width, 1), max(height, 1)), interpolation=interpolation))


def extract_keypoints(rgb: Bytes, max_side: int, max_count: int) -> Keypoints:
    """Return the `max_count` strongest keypoints of `rgb`, detected at a size of at most `max_side` pixels."""
    scale = min(max_side / max(rgb.shape[:2]), 1)
    gray = resize_gray(rgb, round(rgb.shape[1] * scale), round(rgb.shape[0] * scale))
    detector = cv2.SIFT.create(max_count, 3, CONTRAST_THRESHOLD, 10, 1.6, cv2.CV_8U, True)
    keypoints, descriptors = detector.detectAndCompute(gray, None)
    if not keypoints:
        return Keypoints(np.empty((0, 2), np.float32), np.empty((0, 128), np.uint8))
    points = (np.array([keypoint.pt for keypoint in keypoints], np.float32) + 0.5) / max(gray.shape)
    return Keypoints(points, np.asarray(descriptors, np.uint8))


def orient[T: np.generic](pixels: NDArray[T], mirrored: bool, quarter_turns: int) -> NDArray[T]:
    """Mirror `pixels` left to right if `mirrored`, then rotate them counterclockwise."""
    return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if mirrored else pixels, quarter_turns))


def compute_signatures(rgb: Bytes) -> Floats:
    """Return one unit vector for each of `ORIENTATIONS`. The dot product of two is their frames' correlation."""
    small = resize_gray(rgb, SIGNATURE_SIDE, SIGNATURE_SIDE).astype(np.float32)
    small -= cv2.GaussianBlur(small, (0, 0), SIGNATURE_SIDE / 4)  # any two landscapes share the lowest frequencies
    small /= max(float(np.linalg.norm(small)), 1)
    return np.stack([orient(small, *orientation).ravel() for orientation in ORIENTATIONS])


def fit_similarity(source: Floats, target: Floats) -> tuple[NDArray[np.float64], int]:
    """Return the 3 x 3 similarity transform from the points `source` to `target`, and its distinct inlier count."""
    if len(source) >= 3:
        matrix, mask = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=0.012, maxIters=1000)
        if matrix is not None and 1 / 12 <= np.hypot(*matrix[0, :2]) <= 12:
            inliers = mask.ravel() > 0
            inlier_count = min(len(np.unique(points[inliers], axis=0)) for points in (source, target))
            return np.vstack([matrix, [0, 0, 1]]), inlier_count
    return np.eye(3), 0
