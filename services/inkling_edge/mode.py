from dataclasses import replace

from inkling_edge import classic, field, patches, subject
from inkling_runtime.modes import Blend, Mode

SKETCH = Blend(
    name="sketch",
    summary="What the sketch shows, and where its lines run.",
    # Near the weights that make the score the log odds of the wanted photo, for sketches from memory.
    weights={"patches": 1.6, "subject": 0.6, "field": 0.15, "hlr": 0.15},
    plain_only=("hlr",),
    floor=0.9,
    leaders=600,
)

MODE = Mode(
    summary="A line drawing of what you remember, on a blank canvas or over a picture.",
    inputs=("image", "base"),
    methods=(patches.METHOD, subject.METHOD, field.METHOD, *classic.METHODS),
    default=SKETCH,
    blends=(
        Blend(
            name="edgel",
            summary=classic.EDGEL.summary,
            weights={"edgel": 1.0, "keypoint.group": 1.0},
            floor=0.9,
        ),
        # Its scan is rough and its refinement quick, so alone it has more leaders.
        replace(
            SKETCH,
            name="hlr",
            summary=classic.HLR.summary,
            weights={"hlr": SKETCH.weights["hlr"]},
            plain_only=(),
            leaders=2000,
        ),
    ),
    extracts=(field.DESCRIPTOR, *classic.DESCRIPTORS),
)
