"""`histogram`: colours, weighted by how much colour varies about each pixel (Boujemaa et al., 2001).

The paper multiplies each pixel by its weight, which loses the sky and every other calm area, and measures no better
than a plain histogram. Here the weight sorts each colour into calm, middling and busy instead, and the weights' own
distribution at three scales is added. Square roots of the shares are compared by the city-block distance, so that no
one large area decides.
"""

from functools import partial

import cv2
import numpy as np

from inkling.messages import Model
from inkling_example.activity import COLOURS, MEASURES, Neighbourhoods, Weighting
from inkling_example.deflated import deflating, inflated
from inkling_example.pixels import Bytes, small, to_bytes
from inkling_example.signature import Comparison, Floats, closeness, signature
from inkling_runtime.modes import Descriptor, Evidence, Parts, WorkingCopy
from inkling_vision.shrinking import scale_down

LEVELS = 3
"""Four measure the same, and two lose a point of precision."""
FINE_LEVELS = 8
STEPS = LEVELS * FINE_LEVELS
SCALES = 3
EVIDENCE = Evidence(threshold=-5.5, scale=0.8)


class Options(Model):
    weighting: Weighting = "laplacian"
    """How the variation of colour about a pixel is measured."""


def _pyramid(picture: WorkingCopy) -> list[Neighbourhoods]:
    return [Neighbourhoods(scale_down(picture.shared(small), 0.5**scale)) for scale in range(SCALES)]


def histogram(picture: WorkingCopy, weighting: Weighting) -> Bytes:
    """Colours x `LEVELS`, and then `SCALES` x `FINE_LEVELS`."""
    pyramid = picture.shared(_pyramid)
    steps = [(MEASURES[weighting](each) * STEPS).astype(np.uint8) for each in pyramid]
    for each in steps:
        each[each == STEPS] = STEPS - 1
    counts = [cv2.calcHist([pyramid[0].colours, steps[0]], [0, 1], None, [COLOURS, LEVELS], [0, COLOURS, 0, STEPS])]
    counts += [cv2.calcHist([each], [0], None, [FINE_LEVELS], [0, STEPS]) for each in steps]
    return to_bytes(np.sqrt(np.concatenate([each.ravel() / each.sum() for each in counts])))


def _descriptor(name: str, weightings: tuple[Weighting, ...]) -> Descriptor:
    def extract(picture: WorkingCopy) -> Bytes:
        return np.stack([histogram(picture, weighting) for weighting in weightings])

    return deflating(
        name, 2, extract, lambda rows: dict(zip(weightings, np.hsplit(rows, len(weightings)), strict=True))
    )


# Apart, so that the default search neither reads nor indexes the other four.
RARE = tuple(name for name in MEASURES if name != "laplacian")
USUAL, OTHERS = _descriptor("example-histogram", ("laplacian",)), _descriptor("example-histograms", RARE)


def _likeness(weighting: Weighting, example: Parts, block: Parts) -> Floats:
    codes = inflated(example)
    if weighting in RARE:
        codes = codes.reshape(len(RARE), -1)[RARE.index(weighting)]
    return closeness(codes, block[weighting])


def compare(options: Options) -> Comparison:
    return Comparison(OTHERS if options.weighting in RARE else USUAL, partial(_likeness, options.weighting), EVIDENCE)


HISTOGRAM = signature(
    "histogram",
    "The same colours, as calm or as busy, wherever they are.",
    "colour",
    compare,
    options=Options,
    others=(OTHERS,),
)
