"""The `feedback` mode."""

from inkling_feedback import colours, contours, theme, zones
from inkling_runtime.modes import Blend, Mode

MODE = Mode(
    summary="Pictures that you accept or reject, for their theme, colour or layout.",
    inputs=("examples",),
    methods=(theme.METHOD, colours.METHOD, zones.METHOD, contours.METHOD),
    default=Blend(
        name="virtual",
        summary="More like what you accepted and less like what you rejected, in each aspect that you marked.",
        # What a perfect fit scores: for theme, a match then gets what it would from words.
        weights={"theme": 25.0, "colours": 10.0, "zones": 10.0, "contours": 5.0, "text.tags": 1.0},
    ),
    extracts=(colours.DESCRIPTOR, zones.DESCRIPTOR),
    looks_back=True,
)
