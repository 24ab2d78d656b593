"""Estimates the edit that turned one thumbnail into another, and carries boxes through it.

Each hypothesis about the geometry is refined by alignment, and then verified on the pixels.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from inkling.search import Box
from inkling_indexer.likeness import Looks, is_same
from inkling_indexer.succession import features
from inkling_indexer.succession.features import ORIENTATIONS, Keypoints, orient
from inkling_vision import copy_verification as verification
from inkling_vision.alignment import Bytes, Matrix, Overlay, align_pictures, extract_detail
from inkling_vision.shrinking import scale_down

KEYPOINT_SIDE, KEYPOINT_COUNT = 480, 800
RATIO_THRESHOLD = 0.8
MIN_INLIERS = 5
MIN_SIGNATURE_CORRELATION = 0.5
TEMPLATE_SIDE = 128
MIN_TEMPLATE_CORRELATION = 0.85
MIN_CROP_SIDE = 0.15
"""The smallest crop that template matching looks for, as a fraction of the largest that fits."""
MIN_EDIT_CORRELATION = 0.55
"""The median correlation of the tiles' detail that a filtered or retouched picture keeps."""
MAX_CHANGED_GRAPHIC_FRACTION = 0.25
"""Of a screenshot's tiles with detail. If more have changed, it is another screenshot."""
MIN_UNALIGNED_CORRELATION = 0.97
"""Of the signatures of a picture and an edit that has too little of its detail to be aligned."""
MAX_CENTER_SHIFT = 0.003
"""In fractions of the frame: one pixel at the resolution of the alignment."""
MAX_ALIGNED_ANGLE = math.radians(3)
"""The largest rotation that `align_pictures` handles by itself."""
MIN_AREA_FRACTION = 0.4
"""Of a successor at another path, that the old picture fills. It may have a border, but is not a collage."""
COVERAGE_WEIGHT = 0.1
CONCLUSIVE_SIMILARITY = 0.97
"""No further hypothesis is tried after one that fits this well."""
MIN_CONTRAST = 4.0
"""The standard deviation, in gray levels, below which a picture is blank."""
BURST_INTERVAL = timedelta(minutes=15)
"""Capture times that differ by less belong to different shots. A larger difference may be a corrected clock."""
LOSSLESS_FORMATS = frozenset(("PNG", "BMP", "PNM"))
MIN_VISIBLE_FRACTION = 0.5
"""Of a box's area. With less left in the frame, the box counts as cropped out."""


@dataclass(frozen=True)
class Version:
    """One version of a picture, as the catalog has it."""

    looks: Looks
    format: str | None = None
    taken: datetime | None = None

    @cached_property
    def pixels(self) -> Bytes:
        return features.decode_thumbnail(self.looks.thumbnail)

    @cached_property
    def keypoints(self) -> Keypoints:
        return features.extract_keypoints(self.pixels, KEYPOINT_SIDE, KEYPOINT_COUNT)

    @property
    def size(self) -> tuple[int, int]:
        return self.looks.width, self.looks.height


class Edit(NamedTuple):
    transform: Matrix | None
    """3 x 3, from fractions of the old picture to fractions of the new one; None if it is uncertain."""
    similarity: float
    """Up to 1. It ranks several successors of one picture."""


class _Hypothesis(NamedTuple):
    orientation: tuple[bool, int]
    motion: Matrix
    """From fractions of the new picture to fractions of the old one in `orientation`."""


def estimate_edit(old: Version, new: Version, *, in_place: bool) -> Edit | None:
    """Return the edit that turns `old` into `new`, or None if they are different pictures.

    `in_place` tells that `new` has replaced `old` at one path. Retouching and heavy filters are then accepted too.
    """
    if not in_place and min(old.pixels.std(axis=(0, 1)).max(), new.pixels.std(axis=(0, 1)).max()) < MIN_CONTRAST:
        return None
    if old.looks.thumbnail == new.looks.thumbnail:
        return Edit(np.eye(3), 1.0)
    if old.taken and new.taken and timedelta(0) < abs(old.taken - new.taken) < BURST_INTERVAL:
        return None
    correlations = features.compute_signatures(old.pixels) @ features.compute_signatures(new.pixels)[0]
    edits: list[Edit] = []
    is_shifted = False
    for hypothesis in _list_hypotheses(old, new, correlations):
        oriented = orient(old.pixels, *hypothesis.orientation)
        if abs(hypothesis.motion[0, 1] * hypothesis.motion[1, 0]) > math.tan(MAX_ALIGNED_ANGLE) ** 2 * np.prod(
            np.diag(hypothesis.motion)
        ):
            edits += _verify_rotation(oriented, new, hypothesis, in_place=in_place)
            continue
        if not (aligned := align_pictures(oriented, new.pixels, hypothesis.motion)) or not aligned.fixed.size:
            continue
        if _is_camera_shift(old, new, aligned, oriented, hypothesis):
            is_shifted = True
        elif _is_retouched_copy(aligned) if in_place else _is_copy(old, new, aligned, oriented, hypothesis):
            transform = np.linalg.inv(aligned.motion) @ _build_orientation_matrix(*hypothesis.orientation)
            edits.append(_build_edit(transform, aligned))
            if edits[-1].similarity >= CONCLUSIVE_SIMILARITY:
                break
    if not in_place and sorted(old.size) == sorted(new.size):
        # A crop has fewer pixels. Another view at the same size is a second shot, zoomed from the same position.
        edits = [edit for edit in edits if edit.transform is not None and _keeps_center(edit.transform)]
    if edits:
        return max(edits, key=lambda edit: edit.similarity)
    is_photo = not verification.is_graphic(old.pixels)
    if in_place and not is_shifted and is_photo and correlations.max() >= MIN_UNALIGNED_CORRELATION:
        return Edit(None, 0.0)
    return None


def transform_box(box: Box, transform: Matrix | None) -> Box | None:
    """Return `box` in the edited picture, clipped to its frame; None if it is cropped out or `transform` is None."""
    if transform is None:
        return None
    corners = np.reshape(box, (2, 2))
    center = (transform @ [*corners.mean(axis=0), 1])[:2]
    # The bounds of the inscribed ellipse: those of the corners would grow with every slight rotation.
    half_size = np.hypot(*(transform[:2, :2] * (corners[1] - corners[0]) / 2).T)
    clipped = np.clip([center - half_size, center + half_size], 0, 1).round(4)
    visible_area = np.prod(clipped[1] - clipped[0])
    # A crop to within the box shows nothing else, however little of the box it keeps.
    if visible_area <= 0 or visible_area < MIN_VISIBLE_FRACTION * min(np.prod(2 * half_size), 1):
        return None
    x0, y0, x1, y1 = clipped.ravel().tolist()
    return x0, y0, x1, y1


def _list_hypotheses(old: Version, new: Version, correlations: Matrix) -> Iterator[_Hypothesis]:
    """Yield the cheapest first. `correlations` are those of the whole frames, for each of `ORIENTATIONS`."""
    if correlations.max() >= MIN_SIGNATURE_CORRELATION:
        # The tolerance lets a symmetric picture count as unrotated.
        yield _Hypothesis(ORIENTATIONS[int(np.argmax(correlations >= correlations.max() - 1e-3))], np.eye(3))
    if (hypothesis := _match_keypoints(old, new)) or (hypothesis := _match_template(old, new)):
        yield hypothesis


def _match_keypoints(old: Version, new: Version) -> _Hypothesis | None:
    if min(len(old.keypoints.points), len(new.keypoints.points)) < MIN_INLIERS:
        return None
    fits = []
    for mirrored, keypoints in ((False, old.keypoints), (True, old.keypoints.mirror())):
        neighbors = cv2.BFMatcher().knnMatch(
            new.keypoints.descriptors.astype(np.float32), keypoints.descriptors.astype(np.float32), k=2
        )
        matches = [first for first, second in neighbors if first.distance < RATIO_THRESHOLD * second.distance]
        new_points = new.keypoints.points[[match.queryIdx for match in matches]]
        old_points = keypoints.points[[match.trainIdx for match in matches]]
        fits.append((*features.fit_similarity(new_points, old_points), mirrored))
    matrix, inlier_count, mirrored = max(fits, key=lambda fit: fit[1])
    if inlier_count < MIN_INLIERS:
        return None
    quarter_turns = round(math.atan2(matrix[1, 0], matrix[0, 0]) / (math.pi / 2)) % 4
    old_units, new_units = (
        np.diag([*np.divide(v.pixels.shape[1::-1], max(v.pixels.shape[:2])), 1]) for v in (old, new)
    )
    to_old = np.linalg.inv(old_units) @ np.diag([-1 if mirrored else 1, 1, 1]) @ matrix @ new_units
    return _Hypothesis((mirrored, quarter_turns), _build_orientation_matrix(mirrored, quarter_turns) @ to_old)


def _match_template(old: Version, new: Version) -> _Hypothesis | None:
    """Find an unrotated crop that has too few keypoints, by normalized cross-correlation at many scales."""
    old_size = np.rint(np.multiply(old.pixels.shape[1::-1], TEMPLATE_SIDE / max(old.pixels.shape[:2]))).clip(1)
    image = features.resize_gray(old.pixels, *old_size.astype(int).tolist())
    largest_size = np.multiply(new.size, (old_size / new.size).min())
    best_correlation, best = MIN_TEMPLATE_CORRELATION, None
    for scale in np.geomspace(1, MIN_CROP_SIDE, 40):
        if (size := np.rint(largest_size * scale)).min() < 12:
            break
        template = features.resize_gray(new.pixels, *size.astype(int).tolist())
        if template.std() < MIN_CONTRAST:
            break
        _, correlation, _, corner = cv2.minMaxLoc(cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED))
        if correlation > best_correlation:
            (width, height), (left, top) = size / old_size, corner / old_size
            best_correlation, best = correlation, np.array([[width, 0, left], [0, height, top], [0, 0, 1]])
    return None if best is None else _Hypothesis(ORIENTATIONS[0], best)


def _build_orientation_matrix(mirrored: bool, quarter_turns: int) -> Matrix:
    """Return the transform of `orient`, in fractions."""
    mirror = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]]) if mirrored else np.eye(3)
    return np.linalg.matrix_power(np.array([[0.0, 1, 0], [-1, 0, 1], [0, 0, 1]]), quarter_turns) @ mirror


def _keeps_center(transform: Matrix) -> bool:
    return bool(np.abs(transform @ [0.5, 0.5, 1] - [0.5, 0.5, 1]).max() <= MAX_CENTER_SHIFT)


def _build_edit(transform: Matrix, aligned: Overlay) -> Edit:
    """Of two successors that fit equally well, the one that shows more of the old picture ranks higher."""
    if (
        np.abs(transform - transform.round()).max() <= MAX_CENTER_SHIFT / 2
    ):  # the frame is unchanged, so boxes are exact
        transform = transform.round()
    coverage = min(1 / abs(float(np.linalg.det(transform))), 1)
    return Edit(transform, _correlate(aligned) - COVERAGE_WEIGHT * (1 - coverage))


def _verify_rotation(oriented: Bytes, new: Version, hypothesis: _Hypothesis, *, in_place: bool) -> Iterator[Edit]:
    """Yield the edit if `new` is `oriented` at an oblique angle. Only the central part that both show is compared."""
    motion, size = hypothesis.motion, np.array(new.pixels.shape[1::-1])
    center_shift = np.abs(motion @ [0.5, 0.5, 1] - [0.5, 0.5, 1])[:2]
    reach = np.abs(motion[:2, :2]).sum(axis=1) / 2
    if (side := min(((0.5 - center_shift) / reach).min(), 1)) < 1 and center_shift.max() > 4 * MAX_CENTER_SHIFT:
        return  # an editor rotates about the center, or crops the corners off
    left, top = np.ceil((1 - side) / 2 * size).astype(int)
    fixed = new.pixels[top : size[1] - top, left : size[0] - left]
    if min(fixed.shape[:2]) < 2 * verification.TILE:
        return
    from_pixels = np.array(
        [[1 / size[0], 0, (left + 0.5) / size[0]], [0, 1 / size[1], (top + 0.5) / size[1]], [0, 0, 1]]
    )
    to_pixels = np.array([[oriented.shape[1], 0, -0.5], [0, oriented.shape[0], -0.5]])
    mapping = to_pixels @ motion @ from_pixels
    moved = cv2.warpAffine(oriented, mapping, fixed.shape[1::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    scale = 1 / np.hypot(*mapping[0, :2])  # the coarser picture sets the resolution
    moved, fixed = (scale_down(np.asarray(pixels, np.uint8), 1 / scale) for pixels in (moved, fixed))
    if not (aligned := align_pictures(moved, fixed, np.eye(3))):
        return
    unmoved = aligned._replace(motion=np.eye(3))
    if (
        _is_retouched_copy(aligned)
        if in_place
        else verification.verify_copy(unmoved, moved, fixed, reoriented=True, allow_marks=False)
    ):
        yield _build_edit(np.linalg.inv(motion) @ _build_orientation_matrix(*hypothesis.orientation), aligned)


def _is_camera_shift(old: Version, new: Version, aligned: Overlay, oriented: Bytes, hypothesis: _Hypothesis) -> bool:
    """The next frame of a burst has the same size and a moved view. An editor crops, or rotates about the center."""
    if old.size != new.size or hypothesis.orientation != ORIENTATIONS[0]:
        return False
    center_shift = np.abs(aligned.motion @ [0.5, 0.5, 1] - [0.5, 0.5, 1]).max()
    slack = np.full(2, max(MAX_CENTER_SHIFT, verification.SLACK / min(aligned.fixed.shape[:2])))
    return center_shift > slack[0] and not verification.is_crop(aligned.motion, oriented, new.pixels, slack)


def _is_copy(old: Version, new: Version, aligned: Overlay, oriented: Bytes, hypothesis: _Hypothesis) -> bool:
    """Return whether the pictures differ only in geometry, tones and encoding."""
    reoriented = hypothesis.orientation != ORIENTATIONS[0]
    if np.linalg.det(aligned.motion) > 1 / MIN_AREA_FRACTION:
        return False
    is_lossless = {old.format, new.format} <= LOSSLESS_FORMATS
    if is_lossless and old.size == new.size and not reoriented and verification.is_graphic(old.pixels):
        return False  # a copy of this screenshot would have an identical thumbnail
    if not verification.compare_tiles(aligned).busy.any():
        return not reoriented and is_same(old.looks, Looks(*old.size, new.looks.thumbnail))
    match = verification.verify_copy(aligned, oriented, new.pixels, reoriented=reoriented, allow_marks=False)
    return match is not None


def _is_retouched_copy(aligned: Overlay) -> bool:
    tiles = verification.compare_tiles(aligned)
    if not tiles.busy.any():
        return _correlate(aligned) >= MIN_UNALIGNED_CORRELATION
    correlations = tiles.correlation[tiles.busy]
    if verification.is_graphic(aligned.fixed) and verification.is_graphic(aligned.moved):
        return bool(np.mean(correlations < verification.TYPICAL - 0.1) <= MAX_CHANGED_GRAPHIC_FRACTION)
    return bool(np.median(correlations) >= MIN_EDIT_CORRELATION)


def _correlate(aligned: Overlay) -> float:
    """Return the correlation of the aligned pictures' detail, with a tenth of their brightness added."""
    vectors = []
    for rgb in aligned[:2]:
        values = (extract_detail(rgb) + cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) / 10).ravel()
        values -= values.mean()
        vectors.append(values / max(float(np.linalg.norm(values)), 1e-6))
    return float(vectors[0] @ vectors[1])
