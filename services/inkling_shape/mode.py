"""The `shape` mode."""

from inkling_runtime.modes import Blend, Mode
from inkling_shape.contour import CONTOUR, CONTOURS
from inkling_shape.diffusion import DIFFUSION
from inkling_shape.hmm import HMM, MODELS
from inkling_shape.spot.method import LEADERS, SPOT
from inkling_shape.spot.sheet import LINES

MODE = Mode(
    summary="Draw an outline, show an object, or find a detail in drawings, at any size and angle.",
    inputs=("image", "base"),
    methods=(HMM, CONTOUR, DIFFUSION, SPOT),
    default=Blend(
        name="best",
        summary="Objects of this shape: a model of each, their borders aligned, and their neighbours' word.",
        weights={"hmm": 0.5, "contour": 0.7, "diffusion": 6.0},
        leaders=700,
    ),
    blends=(
        # It cannot scan, so `hmm` picks its leaders, and has next to no say in their order.
        Blend(name="contour", summary=CONTOUR.summary, weights={"contour": 1.0, "hmm": 0.001}, leaders=700),
        Blend(name="spot", summary=SPOT.summary, weights={"spot": 1.0}, leaders=LEADERS),
    ),
    extracts=(MODELS, CONTOURS, LINES),
    sharp_crops=True,
)
