"""Faint, grainy, hatched drawings, each made from its number, with the places of the marks in them."""

import cv2
import numpy as np

HEIGHT, WIDTH = 480, 640


def arc(x, y, radius, start=0, end=360):
    angles = np.radians(np.linspace(start, end, 33))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)]).tolist()


def star(points, inner):
    corners = np.arange(2 * points + 1)
    tips = np.where(corners % 2, inner, 0.5) * np.exp(1j * np.pi * corners / points)
    return np.column_stack([tips.real, tips.imag]).tolist()


def strokes(text):
    """From "x,y x,y; x,y x,y", in tenths."""
    return [[[float(n) / 10 for n in point.split(",")] for point in line.split()] for line in text.split(";")]


MARKS = {
    "anchor": [
        arc(0, -0.41, 0.09),
        arc(0, 0.1, 0.4, 10, 170),
        *strokes("0,-3.2 0,5; -2.2,-2 2.2,-2; -4.8,2.8 -3.9,1.6 -2.6,2.4; 4.8,2.8 3.9,1.6 2.6,2.4"),
    ],
    "crown": strokes("-4,3.5 -5,-2.5 -2,0 0,-3.5 2,0 5,-2.5 4,3.5 -4,3.5; -4.2,2 4.2,2"),
    "key": [arc(-0.3, 0, 0.2), *strokes("-1,0 5,0; 4.5,0 4.5,2.5 3.5,2.5 3.5,1.3 2.5,1.3 2.5,2.5 1.5,2.5 1.5,0")],
    "orb": [arc(0, 0.2, 0.3), *strokes("0,2 0,-5; -1.7,-3.3 1.7,-3.3; -3,2 3,2")],
    "star": [star(6, 0.24), arc(0, 0, 0.1)],
    "valve": strokes("-5,0 -5,4 5,0 5,4 -5,0; 0,2 0,-3; -2,-3 2,-3"),
    "bell": [
        arc(0, -0.15, 0.25, 180, 360),
        arc(0, 0.35, 0.1, 0, 180),
        *strokes("-2.5,-1.5 -2.8,2 -4.5,3.5 4.5,3.5 2.8,2 2.5,-1.5"),
    ],
    "fish": [
        arc(-0.1, 0.3, 0.5, 217, 345),
        arc(-0.1, -0.3, 0.5, 15, 143),
        *strokes("3.83,-1.7 3.83,1.7; -2.8,-1.6 -2.8,1.6"),
    ],
    "jug": [
        arc(0.22, 0, 0.25, -80, 80),
        *strokes("-3.5,-4.5 2,-4.5 1.5,-2.6 2.8,1 2,4.5 -2,4.5 -2.8,1 -1.5,-2.6 -3.5,-4.5"),
    ],
    "tower": strokes("-3,5 -3,-5 -1,-5 -1,-3.3 1,-3.3 1,-5 3,-5 3,5 -3,5; -1.2,5 -1.2,1.5 0,0.3 1.2,1.5 1.2,5"),
    "arrow": strokes("-5,-1.8 -3.5,0 -5,1.8; -3.5,0 2,0; 2,-2.2 5,0 2,2.2 2,-2.2; -3.5,-1.8 -2,0 -3.5,1.8"),
    "moon": [arc(0, 0, 0.5, 50, 310), arc(0.25, 0, 0.39, 80, 280), arc(0.25, 0, 0.12)],
}


def stroke(ink, points, pen=2):
    cv2.polylines(ink, [np.round(np.asarray(points) * 16).astype(np.int32)], False, 255, pen, cv2.LINE_AA, 4)


def put(ink, name, x, y, size, degrees=0, *, mirrored=False, wobble=0.0, rng=None, pen=2):
    """Draws a mark, and gives its box in fractions. `wobble` bends it by about that share of its size."""
    waves = (rng or np.random.default_rng(0)).normal(size=(3, 4))
    drawn = []
    for line in MARKS[name]:
        z = np.array(line) @ [-1 if mirrored else 1, 1j]
        z = np.interp(np.arange(0, len(z) - 0.99, 0.125), np.arange(len(z)), z)
        bends = [np.sin(3 * (a * z.real + b * z.imag) + 3 * c) * np.exp(3j * d) for a, b, c, d in waves]
        z = (z + wobble * sum(bends) / 1.2) * size * np.exp(1j * np.radians(degrees)) + complex(x, y)
        drawn.append(np.column_stack([z.real, z.imag]))
        stroke(ink, drawn[-1], pen)
    points = np.vstack(drawn) / ink.shape[::-1]
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]


def query(name, side=240, pen=3, **how):
    """A mark alone, in black on white."""
    ink = np.zeros((side, side), np.uint8)
    put(ink, name, side / 2, side / 2, 0.75 * side, pen=pen, **how)
    return np.dstack([255 - ink] * 3)


def hatch(ink, left, top, right, bottom, degrees=45, gap=9):
    y, x = np.mgrid[top:bottom, left:right].astype(np.float32)
    across = x * np.float32(np.sin(np.radians(degrees))) - y * np.float32(np.cos(np.radians(degrees)))
    lines = np.clip(1.3 - np.abs(across % gap - gap / 2), 0, 1) * 255
    ink[top:bottom, left:right] = np.maximum(ink[top:bottom, left:right], lines)


def printed(ink, rng, contrast=40, grain=6):
    """On unevenly lit paper. A negative contrast gives light lines on a dark ground, as a watermark has."""
    light = cv2.resize(rng.uniform(-15, 15, (3, 3)).astype(np.float32), ink.shape[::-1], interpolation=cv2.INTER_CUBIC)
    grey = light + (205 if contrast > 0 else 70) - cv2.GaussianBlur(ink, (0, 0), 0.6) * np.float32(contrast / 255)
    grey += grain * rng.standard_normal(ink.shape, np.float32)
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)


def drawing(number):
    """The pixels, and each mark's boxes. Lines cross the marks, and about half of them lie in hatching."""
    rng = np.random.default_rng(number)
    ink = np.zeros((HEIGHT, WIDTH), np.uint8)
    boxes = {}
    for quarter in rng.permutation(4)[: rng.integers(1, 4)]:
        name, size = rng.choice(list(MARKS)), rng.uniform(70, 190)
        x, y = (np.array([quarter % 2, quarter // 2]) + 0.5) * (WIDTH / 2, HEIGHT / 2) + rng.uniform(-15, 15, 2)
        how = {"mirrored": rng.random() < 0.25, "wobble": rng.uniform(0, 0.02), "rng": rng}
        boxes.setdefault(str(name), []).append(put(ink, name, x, y, size, rng.uniform(0, 360), **how))
    for _ in range(rng.integers(1, 3)):
        left, top = rng.integers(0, WIDTH - 340), rng.integers(0, HEIGHT - 260)
        hatch(ink, left, top, left + 340, top + 260, rng.uniform(0, 180), rng.uniform(7, 13))
    for _ in range(rng.integers(3, 8)):
        stroke(ink, rng.uniform(0, 1, (2, 2)) * (WIDTH, HEIGHT))
    for _ in range(rng.integers(1, 4)):
        stroke(ink, arc(*rng.uniform(0, 1, 2) * (WIDTH, HEIGHT), rng.uniform(20, 150), 0, rng.uniform(120, 360)))
    contrast = rng.uniform(25, 70) * rng.choice([1, 1, -1])
    return printed(ink, rng, contrast, rng.uniform(3, 9)), boxes
