"""The eight EXIF orientations, as transforms of normalized coordinates from the stored frame to the upright frame."""

Point = tuple[float, float]
Rectangle = tuple[float, float, float, float]

# Whether the axes are swapped, and then whether x and y are mirrored.
_TRANSFORMS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
_INVERSES = {6: 8, 8: 6}
_ASYMMETRIC_POINT = (0.125, 0.25)
"""Each orientation maps it to a different point, with no rounding."""


def swaps_axes(orientation: int) -> bool:
    return _TRANSFORMS[orientation][0]


def to_stored_frame(box: Rectangle, orientation: int) -> Rectangle:
    """Map an upright `box` (x0, y0, x1, y1) to the pixels as they are stored."""
    inverse = _INVERSES.get(orientation, orientation)
    (x0, y0), (x1, y1) = _transform_point(box[:2], inverse), _transform_point(box[2:], inverse)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def get_relative_orientation(applied: int, target: int) -> int:
    """Return the orientation that, applied after `applied`, has the same effect as `target` alone."""
    start, end = _transform_point(_ASYMMETRIC_POINT, applied), _transform_point(_ASYMMETRIC_POINT, target)
    return next(orientation for orientation in _TRANSFORMS if _transform_point(start, orientation) == end)


def _transform_point(point: Point, orientation: int) -> Point:
    swap, mirror_x, mirror_y = _TRANSFORMS[orientation]
    x, y = point[::-1] if swap else point
    return 1 - x if mirror_x else x, 1 - y if mirror_y else y
