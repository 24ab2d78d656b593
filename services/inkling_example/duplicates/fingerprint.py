"""What a picture is looked up by: the lowest frequencies of its middle, and of its whole frame.

As in a perceptual hash, these survive resizing, compression and changes of tone. Unlike one, a picture is looked *for*
through many windows, moved, scaled and turned about its middle. If one picture is a crop of another, or has a border,
some window of either shows what the middle of the other does.
"""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_example.duplicates.lookup import UNIT, Codes, tables
from inkling_example.pixels import Bytes, small, squashed
from inkling_runtime.modes import Descriptor, Index, Parts, WorkingCopy
from inkling_vision import vectors

SIDE = 48
FREQUENCIES = 8
LENGTH = FREQUENCIES**2
MIDDLE = 0.7
"""The side of the middle square, as a share of the picture's shorter side."""
SCALES = 1.09 ** np.arange(-4, 5)
SHIFTS = np.arange(-2, 3) * 0.07
"""In sides of the window. Half a step of either leaves a cosine of about 0.9."""
LONGEST = 2.0
"""A picture of longer proportions is squashed to these, so that its middle stays a good part of it."""
FAINTEST = 2.0
"""A window whose frequencies come to fewer grey levels than this is blank."""
BORDER_LEVELS = 3
"""The standard deviation of a row that is border. More would take in a clear sky."""

_ORDER = np.argsort(np.hypot(*np.indices((FREQUENCIES, FREQUENCIES))), axis=None, kind="stable")
"""The lowest frequency first."""
_DOWN, _ACROSS = np.divmod(_ORDER, FREQUENCIES)
_WHITENING = np.hypot(_DOWN, _ACROSS).astype(np.float32)
"""Photos' amplitudes fall as one over the frequency. This also takes out the mean."""


class Turn(NamedTuple):
    """One of the eight orientations."""

    upside_down: bool
    mirrored: bool
    transposed: bool

    def of(self, pixels: Bytes) -> Bytes:
        flipped = pixels[:: -1 if self.upside_down else 1, :: -1 if self.mirrored else 1]
        return np.ascontiguousarray(flipped.swapaxes(0, 1) if self.transposed else flipped)


TURNS = [Turn(*flags) for flags in product((False, True), repeat=3)]
_SIGNS = np.array([(-1) ** (_DOWN * turn.upside_down + _ACROSS * turn.mirrored) for turn in TURNS], np.int8)
_TRANSPOSED = np.argsort(_ORDER)[_ACROSS * FREQUENCIES + _DOWN]
_SOURCES = np.array([_TRANSPOSED if turn.transposed else np.arange(LENGTH) for turn in TURNS])


class Probes(NamedTuple):
    codes: Codes
    """Windows x `TURNS`, flattened, x `LENGTH`."""
    windows: NDArray[np.float64]
    """x0, y0, x1, y1, in fractions of the picture. The first is the whole frame."""

    def place(self, probe: int) -> tuple[Turn, NDArray[np.float64]]:
        """How the picture was turned for a probe, and where the window then is."""
        window, turn = divmod(probe, len(TURNS))
        corners = self.windows[window].reshape(2, 2)
        corners = np.where([TURNS[turn].mirrored, TURNS[turn].upside_down], 1 - corners[::-1], corners)
        return TURNS[turn], (corners[:, ::-1] if TURNS[turn].transposed else corners).ravel()


def anchor_windows(pixels: Bytes) -> NDArray[np.float64]:
    """The whole frame, and the middle."""
    return _anchoring(_proportions(pixels))[0]


def probes(pixels: Bytes) -> Probes:
    windows, *bases = _probing(_proportions(pixels))
    codes = _codes(pixels, *bases)
    return Probes(_turned(codes), windows)


def _turned(codes: Codes) -> Codes:
    signs = np.take_along_axis(_SIGNS, _SOURCES, axis=1)
    return np.ascontiguousarray((codes[:, _SOURCES] * signs).reshape(-1, LENGTH))


def _proportions(pixels: Bytes) -> float:
    return round(min(max(pixels.shape[1] / pixels.shape[0], 1 / LONGEST), LONGEST), 2)


def _middle(proportions: float) -> NDArray[np.float64]:
    """Its width and height, in fractions."""
    return MIDDLE * np.minimum([1 / proportions, proportions], 1)


@lru_cache(64)
def _anchoring(proportions: float) -> tuple[NDArray[np.float64], NDArray[np.float32], NDArray[np.float32]]:
    half = _middle(proportions) / 2
    windows = np.array([[0, 0, 1, 1], [*(0.5 - half), *(0.5 + half)]])
    return windows, *_bases(windows)


@lru_cache(64)
def _probing(proportions: float) -> tuple[NDArray[np.float64], NDArray[np.float32], NDArray[np.float32]]:
    scale, *shift = np.array(list(product(SCALES, SHIFTS, SHIFTS))).T
    size = scale[:, None] * _middle(proportions)
    centre = 0.5 + np.transpose(shift) * size
    windows = np.vstack([[0, 0, 1, 1], np.hstack([centre - size / 2, centre + size / 2])])
    windows = windows[(np.abs(windows - 0.5) <= 0.51).all(axis=1)]
    return windows, *_bases(windows)


def _bases(windows: NDArray[np.float64]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each window's cosines, down and across, integrated over each pixel: windows x `FREQUENCIES` x `SIDE`."""
    start, end = windows[:, :2, None, None], windows[:, 2:, None, None]
    edges = ((np.linspace(0, 1, SIDE + 1) - start) / (end - start)).clip(0, 1)
    across, down = np.diff(edges * np.sinc(np.arange(FREQUENCIES)[:, None] * edges)).astype(np.float32).swapaxes(0, 1)
    return np.ascontiguousarray(down), np.ascontiguousarray(across)


def _codes(pixels: Bytes, down: NDArray[np.float32], across: NDArray[np.float32]) -> Codes:
    """Of length `UNIT`, or 0 for a blank window."""
    grey = squashed(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)), SIDE).astype(np.float32)
    rows = (down.reshape(-1, SIDE) @ (grey - grey.mean())).reshape(down.shape)
    spectra = (rows @ across.swapaxes(1, 2)).reshape(-1, LENGTH)[:, _ORDER] * _WHITENING
    spectra[np.linalg.norm(spectra, axis=1) < FAINTEST] = 0
    # The root keeps a horizon, or any one strong edge, from making unrelated pictures alike.
    return np.rint(vectors.unit(np.sign(spectra) * np.sqrt(np.abs(spectra))) * UNIT).astype(np.int8)


def _inside_border(pixels: Bytes) -> float:
    """The share of the picture that is left without its rows and columns of one colour, at the edges."""
    share, green = 1.0, pixels[..., 1].astype(np.float32)
    for axis in (0, 1):
        varied = np.flatnonzero(green.std(axis=axis) > BORDER_LEVELS)
        share *= (varied[-1] - varied[0] + 1) / pixels.shape[1 - axis] if len(varied) else 1
    return share


def _extract(picture: WorkingCopy) -> Parts:
    pixels = picture.shared(small)
    return {
        "anchors": _codes(pixels, *_anchoring(_proportions(pixels))[1:]),
        "inside": np.array(_inside_border(pixels), np.float32),
    }


FINGERPRINT = Descriptor("example-fingerprint", 1, _extract, index=Index(tables, version=2, whole=True))
