"""The `region` mode."""

from inkling_region.adcs import ADCS, REGIONS
from inkling_region.object import OBJECT
from inkling_region.selection import outlines
from inkling_runtime.modes import Blend, Mode

MODE = Mode(
    summary="One part of a picture: click a region, or drag a box.",
    inputs=("image",),
    methods=(OBJECT, ADCS),
    default=Blend(
        name="best",
        summary="The same thing in the same colours, anywhere in the frame.",
        weights={"object": 2.6, "adcs": 1.1},  # the log odds that fit Holidays best
        knee=10.5,  # as `example`
        leaders=200,
    ),
    extracts=(REGIONS,),
    outline=outlines,
)
