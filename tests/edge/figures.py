"""Figures with known outlines, as sketches and as photos."""

import cv2
import numpy as np

from inkling_edge import contours
from inkling_runtime.modes import Query, WorkingCopy
from inkling_runtime.modes.blocks import indexed, stacked

_TURN = np.linspace(0, 2 * np.pi, 60, endpoint=False)
OUTLINES = {
    "disc": np.c_[0.5 + 0.3 * np.cos(_TURN), 0.5 + 0.3 * np.sin(_TURN)],
    "triangle": np.array([(0.5, 0.12), (0.88, 0.85), (0.12, 0.85)]),
    "tower": np.array([(0.15, 0.1), (0.38, 0.1), (0.38, 0.9), (0.15, 0.9)]),
    "bench": np.array([(0.1, 0.62), (0.9, 0.62), (0.9, 0.88), (0.1, 0.88)]),
    "kite": np.array([(0.7, 0.08), (0.93, 0.32), (0.7, 0.56), (0.47, 0.32)]),
}


def points(name, size=(256, 256), shift=0.0):
    return np.rint((OUTLINES[name] + shift) * size[::-1]).astype(np.int32)


def drawn(name, size=(256, 256), pen=2, colour=(0, 0, 0, 255), paper=(255, 255, 255, 255), shift=0.0):
    """RGBA. A negative pen fills the figure."""
    image = np.full((*size, 4), paper, np.uint8)
    cv2.drawContours(image, [points(name, size, shift)], 0, colour, pen, cv2.LINE_AA if pen > 1 else cv2.LINE_8)
    return image


def photo(name, size=(240, 320), seed=0):
    """RGB: an orange figure on a blue ground, both shaded and grainy."""
    pixels = drawn(name, size, -1, (220, 130, 40, 255), (50, 100, 160, 255))[..., :3]
    shading = np.linspace(0.8, 1.1, size[1])[None, :, None]
    return np.clip(pixels * shading + np.random.default_rng(seed).normal(0, 6, pixels.shape), 0, 255).astype(np.uint8)


def opaque(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])


def query(image, base=None):
    return Query(encoder=None, image=image, base=base)


def picture(pixels):
    return WorkingCopy(np.ascontiguousarray(pixels[..., :3]), None)


def agreement(lines, *names, within=0.025):
    """The lesser of: the share of the lines that lie on the outlines, and the share of the outlines that they cover."""
    truth = np.any([drawn(name, lines.shape, 1)[..., 0] == 0 for name in names], axis=0)
    found = lines > 0.5

    def near(mask):
        return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5) <= max(2, within * max(mask.shape))

    return min(near(truth)[found].mean(), near(found)[truth].mean())


def block(method, pictures):
    """What the catalog stores of these pictures for the method."""
    return stacked([method.descriptor.extract(picture(pixels)) for pixels in pictures])


def scores(method, sketch, pictures, *, scanned=False, **options):
    """The method's last word, or else its scan's."""
    prepared = method.prepare(query(sketch), method.options(**options))
    parts = [method.descriptor.extract(picture(pixels)) for pixels in pictures]
    if method.refine and not scanned:
        return method.refine(prepared, stacked(parts)).values
    return method.scan(prepared, indexed(method.descriptor, parts))


def segments(*ends):
    """The contours of straight strokes, each (x0, y0, x1, y1) on the methods' own frame."""
    lines = np.zeros((contours.SIDE, contours.SIDE), np.float32)
    for x0, y0, x1, y1 in ends:
        cv2.line(lines, (x0, y0), (x1, y1), 1)
    return contours.of_lines(lines)
