"""A small copy of a picture in CIELAB, from which its colours and its layout are read."""

import cv2
import numpy as np

from inkling_runtime.modes import WorkingCopy
from inkling_vision.shrinking import shrunk
from inkling_vision.virtual import Floats

SIDE = 48


def small_lab(picture: WorkingCopy) -> Floats:
    """Use as `picture.shared(small_lab)`."""
    small = shrunk(picture.pixels, SIDE, SIDE)
    return np.asarray(cv2.cvtColor(small / np.float32(255), cv2.COLOR_RGB2Lab), np.float32)
