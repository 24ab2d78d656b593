"""`fourier`: the power spectrum by frequency and direction, the signature of texture in Boujemaa et al. (2001).

The paper only names it. Here it is the logarithm of the mean power in 8 rings and 8 sectors, so that fine texture
counts as much as broad shading does.
"""

import numpy as np

from inkling_example.pixels import GREY_SIDE, grey, to_bytes
from inkling_example.signature import by_codes, signature
from inkling_runtime.modes import Descriptor, Evidence, Parts, WorkingCopy

RINGS = (2, 5, 8, 12, 17, 24, 33, 46, 64)
"""Their edges, in cycles a frame: about half an octave apart, where that leaves every sector something."""
SECTORS = 8
CELLS = (len(RINGS) - 1) * SECTORS
FAINTEST, DECADES = 0.1, 7
"""The range of power that is kept: from the noise of rounding to grey levels, to that of black and white stripes."""


def _cells() -> np.ndarray:
    """`CELLS` stands for frequencies outside the rings."""
    y, x = np.fft.fftfreq(GREY_SIDE, 1 / GREY_SIDE)[:, None], np.fft.rfftfreq(GREY_SIDE, 1 / GREY_SIDE)
    ring = np.digitize(np.hypot(x, y), RINGS) - 1
    sector = np.rint(np.arctan2(y, x) / np.pi * SECTORS).astype(np.intp) % SECTORS
    return np.where((ring >= 0) & (ring < len(RINGS) - 1), ring * SECTORS + sector, CELLS).ravel()


CELL = _cells()
WINDOW = np.outer(np.hanning(GREY_SIDE), np.hanning(GREY_SIDE)) ** 0.5
"""Without it, the frame's own edges would fill the level and the upright sectors."""


def _extract(picture: WorkingCopy) -> Parts:
    pixels = picture.shared(grey)
    power = np.abs(np.fft.rfft2((pixels - pixels.mean()) * WINDOW, norm="ortho")) ** 2
    means = (np.bincount(CELL, power.ravel()) / np.bincount(CELL))[:CELLS]
    return {"codes": to_bytes(np.log10(1 + means / FAINTEST) / DECADES)}


COMPARISON = by_codes(Descriptor("example-fourier", 1, _extract), Evidence(threshold=-1.3, scale=0.2))

FOURIER = signature(
    "fourier", "Texture as fine or coarse, and running the same ways, wherever it is.", "layout", lambda _: COMPARISON
)
