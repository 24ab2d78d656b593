"""Colour words, as the ranges of colour that people mean by them.

"Green" is not #00ff00: it is everything from grass to pine. A shade is a range of hue (HSV, in which blue stays blue
as it pales), of lightness and of chroma (CIELAB), with soft ends.
"""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from PIL import ImageColor

from inkling_color.pixels import Floats, to_lab

Range = tuple[float, float]

ANY_HUE = (0, 360)
FULLEST = 140
"""No sRGB colour has more chroma."""
GREY = 6
"""Below this chroma a colour has no hue to speak of."""
HUE_EDGE, LIGHTNESS_EDGE, CHROMA_EDGE = 7.0, 7.0, 0.22
"""How far outside a range membership falls to 1/e. Chroma's is a ratio, since it matters most near grey."""


def coordinates(rgb: Floats) -> Floats:
    """Hue, lightness and chroma (3 x n) of n colours in 0..1."""
    lab = to_lab(rgb)
    return np.stack([cv2.cvtColor(rgb[None], cv2.COLOR_RGB2HSV)[0, :, 0], lab[:, 0], np.hypot(lab[:, 1], lab[:, 2])])


@dataclass(frozen=True)
class Shade:
    hue: Range
    """In degrees; it may start below 0."""
    lightness: Range
    chroma: Range

    @classmethod
    def around(cls, rgb: tuple[float, ...] | Floats) -> Self:
        """One colour in 0..1, give or take light and shadow. Photos are duller than the colours that people pick."""
        hue, lightness, chroma = coordinates(np.array([rgb], np.float32))[:, 0].tolist()
        lightnesses = (lightness - 8, lightness + 6)
        if chroma < 1.5 * GREY:
            return cls(ANY_HUE, lightnesses, (0, GREY + chroma / 2))
        reach = 5 + 80 / chroma
        return cls((hue - reach, hue + reach), lightnesses, (0.7 * chroma, 1.2 * chroma))

    def membership(self, colors: Floats) -> Floats:
        """From 0 to 1, for colours given by their `coordinates`."""
        hue, lightness, chroma = colors
        least, most = np.log(np.add(self.chroma, GREY))
        turn = _turn(_middle(self.hue), hue)
        error = (
            (_outside(_middle(self.hue) + turn, self.hue) / HUE_EDGE) ** 2
            + (_outside(lightness, self.lightness) / LIGHTNESS_EDGE) ** 2
            + (_outside(np.log(chroma + GREY), (least, most)) / CHROMA_EDGE) ** 2
        )
        return np.exp(-error).astype(np.float32)

    @property
    def neutral(self) -> bool:
        return self.hue == ANY_HUE

    def kind_of(self, other: Shade) -> bool:
        """Whether the hues are so close that the two names together mean one colour, as in "navy blue"."""
        if self.neutral or other.neutral:
            return other.neutral and self.chroma[0] < 2 * GREY
        reaches = (self.hue[1] - self.hue[0] + other.hue[1] - other.hue[0]) / 2
        return abs(_turn(_middle(self.hue), _middle(other.hue))) <= reaches + HUE_EDGE

    def lighter(self) -> Self:
        low, high = self.lightness
        return self._toned((low + 0.6 * (high - low), min(high + 12, 100)))

    def darker(self) -> Self:
        low, high = self.lightness
        return self._toned((max(low - 14, 0), low + 0.25 * (high - low)))

    def brighter(self) -> Self:
        if self.neutral:
            return self.lighter()
        lightness = (_middle(self.lightness) - 10, self.lightness[1] + 5)
        return replace(self, lightness=lightness, chroma=(self.chroma[0] + 22, FULLEST))

    def duller(self) -> Self:
        return self if self.neutral else replace(self, chroma=(0.6 * self.chroma[0], self.chroma[0] + 10))

    def paler(self) -> Self:
        return self.duller().lighter()

    def tinged(self, tinge: Shade) -> Shade:
        """As in "reddish brown" or "blue-grey"."""
        if tinge.neutral:
            return replace(self.duller(), lightness=_between(self.lightness, tinge.lightness))
        if self.neutral:
            return replace(self, hue=tinge.hue, chroma=(GREY, 3 * GREY))
        # The side of this hue that faces the other.
        towards = _turn(_middle(self.hue), _middle(tinge.hue))
        reach = (self.hue[1] - self.hue[0]) / 2
        middle = _middle(self.hue) + float(np.clip(towards / 2, -reach - 10, reach + 10))
        return replace(self, hue=(middle - 12, middle + 12), lightness=_between(self.lightness, tinge.lightness))

    def _toned(self, lightness: Range) -> Self:
        """Pale and dark colours cannot hold as much chroma."""
        return replace(self, lightness=lightness, chroma=(0.8 * self.chroma[0], self.chroma[1]))


def _turn[Hue: (float, Floats)](start: float, end: Hue) -> Hue:
    """The shorter way round from one hue to another, in degrees."""
    return (end - start + 180) % 360 - 180


def _middle(span: Range) -> float:
    return (span[0] + span[1]) / 2


def _between(main: Range, other: Range) -> Range:
    return 0.7 * main[0] + 0.3 * other[0], 0.7 * main[1] + 0.3 * other[1]


def _outside(values: Floats, span: Range) -> Floats:
    return np.abs(values - np.clip(values, *span))


def by_word[T](meanings: dict[str, T]) -> dict[str, T]:
    """Give each of a key's synonyms an entry of its own."""
    return {word: meaning for synonyms, meaning in meanings.items() for word in synonyms.split()}


BASIC = {
    "black": Shade(ANY_HUE, (0, 13), (0, 9)),
    "grey": Shade(ANY_HUE, (30, 76), (0, 6)),
    "white": Shade(ANY_HUE, (90, 100), (0, 7)),
    "red": Shade((-12, 8), (30, 56), (48, FULLEST)),
    "orange": Shade((19, 38), (54, 78), (52, FULLEST)),
    "yellow": Shade((46, 61), (72, 100), (46, FULLEST)),
    "green": Shade((74, 158), (26, 86), (21, FULLEST)),
    "blue": Shade((196, 240), (24, 80), (21, FULLEST)),
    "purple": Shade((264, 302), (20, 64), (27, FULLEST)),
    "pink": Shade((-46, -8), (58, 86), (23, 72)),
    "brown": Shade((16, 38), (20, 50), (18, 46)),
}
"""The eleven basic colour terms of English. The ranges are model-labelled."""

_FINER = {
    "teal": Shade((170, 190), (34, 64), (19, FULLEST)),
    "turquoise aqua cyan": Shade((168, 190), (62, 92), (26, FULLEST)),
    "sky skyblue azure": Shade((196, 216), (60, 86), (19, 50)),
    "navy": Shade((212, 244), (8, 24), (18, 52)),
    "cobalt ultramarine royal": Shade((214, 242), (26, 48), (50, FULLEST)),
    "indigo": Shade((244, 274), (14, 38), (38, FULLEST)),
    "violet": Shade((260, 288), (30, 66), (38, FULLEST)),
    "lavender lilac": Shade((254, 290), (62, 84), (18, 50)),
    "mauve": Shade((290, 335), (46, 68), (16, 36)),
    "plum aubergine": Shade((290, 328), (16, 38), (22, 52)),
    "magenta fuchsia": Shade((298, 328), (40, 64), (58, FULLEST)),
    "rose": Shade((-26, -6), (50, 76), (28, 60)),
    "maroon burgundy wine": Shade((-26, 2), (14, 32), (26, 60)),
    "crimson scarlet ruby cherry": Shade((-16, 4), (32, 52), (60, FULLEST)),
    "rust brick terracotta copper": Shade((8, 24), (34, 56), (38, 70)),
    "peach apricot": Shade((18, 32), (72, 88), (24, 48)),
    "gold golden amber": Shade((39, 50), (62, 86), (50, FULLEST)),
    "mustard ochre": Shade((40, 54), (56, 74), (46, 76)),
    "lemon": Shade((54, 64), (86, 100), (56, FULLEST)),
    "cream ivory": Shade((38, 60), (88, 100), (9, 26)),
    "beige": Shade((28, 50), (72, 90), (12, 26)),
    "tan sand sandy": Shade((28, 44), (60, 82), (19, 40)),
    "khaki": Shade((42, 60), (56, 78), (20, 42)),
    "taupe": Shade((20, 42), (42, 64), (8, 17)),
    "sepia bronze": Shade((26, 40), (32, 60), (18, 44)),
    "chocolate coffee": Shade((14, 30), (14, 34), (15, 38)),
    "olive moss": Shade((56, 84), (34, 58), (24, 58)),
    "lime": Shade((76, 110), (72, 94), (60, FULLEST)),
    "grass leaf": Shade((74, 116), (40, 70), (34, FULLEST)),
    "forest pine": Shade((96, 156), (18, 40), (20, FULLEST)),
    "emerald jade": Shade((140, 162), (46, 72), (40, FULLEST)),
    "sage": Shade((80, 130), (56, 76), (13, 30)),
    "mint": Shade((130, 162), (80, 96), (20, 52)),
    "charcoal": Shade(ANY_HUE, (17, 32), (0, 6)),
    "slate": Shade((196, 224), (36, 58), (8, 18)),
    "silver": Shade(ANY_HUE, (68, 84), (0, 6)),
    "offwhite": Shade(ANY_HUE, (86, 96), (2, 12)),
    "monochrome greyscale": Shade(ANY_HUE, (0, 100), (0, 1)),
}
OVERALL = {
    "dark": Shade(ANY_HUE, (0, 30), (0, FULLEST)),
    "light bright pale": Shade(ANY_HUE, (68, 100), (0, FULLEST)),
    "warm": Shade((-20, 58), (20, 96), (16, FULLEST)),
    "cool cold": Shade((165, 270), (16, 96), (10, FULLEST)),
    "colourful colorful vivid": Shade(ANY_HUE, (15, 98), (40, FULLEST)),
    "muted": Shade(ANY_HUE, (0, 100), (0, 16)),
}
"""What is said of a picture without naming a hue."""
_WORDS = BASIC | by_word(_FINER)

NAMES = (*_WORDS, *(name for name in ImageColor.colormap if name not in _WORDS and "gray" not in name))
"""The words above, then the other names of CSS."""


def named(name: str) -> Shade:
    """One of NAMES, or a hex value."""
    return _WORDS.get(name) or Shade.around(tuple(level / 255 for level in ImageColor.getrgb(name)))
