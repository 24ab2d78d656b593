import cv2
import numpy as np
import pytest

from inkling_vision.shrinking import shrunk


@pytest.mark.parametrize("shape", [(683, 1024, 3), (1024, 80, 4), (400, 333), (128, 128, 3)])
def test_it_gives_what_opencv_does_but_for_ties(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    errors = cv2.absdiff(shrunk(pixels, 80, 80), cv2.resize(pixels, (80, 80), interpolation=cv2.INTER_AREA))
    assert errors.max() <= 1
    assert errors.mean() < 0.01
