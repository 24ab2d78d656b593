"""The `keypoint` mode."""

from inkling_keypoint.akaze import AKAZE
from inkling_keypoint.closer import CLOSER, LEADERS
from inkling_keypoint.group import GROUP
from inkling_keypoint.harris import HARRIS
from inkling_keypoint.sift import SIFT
from inkling_keypoint.verify import VERIFY
from inkling_runtime.modes import Blend, Mode

METHODS = (SIFT, HARRIS, AKAZE)

MODE = Mode(
    summary="A crop, a photo of a print, or one thing in a picture: finds the pictures that hold it, and marks it.",
    inputs=("image",),
    methods=(*METHODS, CLOSER, VERIFY, GROUP),
    default=Blend(name="sift", summary=SIFT.summary, weights={"sift": 1.0, "closer": 1.0}, knee=10, leaders=LEADERS),
    extracts=tuple(method.descriptor for method in METHODS),
    sharp_crops=True,
)
