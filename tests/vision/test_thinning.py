import cv2
import numpy as np
import pytest

from inkling_vision.raster import blurred
from inkling_vision.thinning import thinned


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (90, 120)])
@pytest.mark.parametrize(("sigma", "level"), [(0.1, 0.4), (1.5, 0.5), (5, 0.49), (1, -1), (1, 2)])
def test_it_gives_what_opencv_does(shape, sigma, level):
    mask = blurred(np.random.default_rng(0).random(shape), sigma) > level
    padded = np.pad(mask * np.uint8(255), 1)  # OpenCV leaves the outermost pixels as they are.
    expected = cv2.ximgproc.thinning(padded, thinningType=cv2.ximgproc.THINNING_GUOHALL)[1:-1, 1:-1]
    np.testing.assert_array_equal(thinned(mask), expected > 0)
