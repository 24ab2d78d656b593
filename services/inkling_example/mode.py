"""The `example` mode."""

from inkling_example import embedding
from inkling_example.duplicates.copies import COPIES, JUDGED
from inkling_example.fourier import FOURIER
from inkling_example.haralick import HARALICK
from inkling_example.histogram import HISTOGRAM
from inkling_example.luv import LUV
from inkling_example.mutual import MUTUAL
from inkling_example.neighbours import NEIGHBOURS
from inkling_example.orientation import ORIENTATION
from inkling_runtime.modes import Blend, Mode
from inkling_runtime.modes.encoded import ENCODED

CLASSIC = (HISTOGRAM, LUV, HARALICK, FOURIER, ORIENTATION)
METHODS = (embedding.METHOD, *CLASSIC, COPIES, NEIGHBOURS, MUTUAL)
ALONE = 1.5
"""A classic signature's weight by itself: its standard score tells about half as much as the embedding's."""

MODE = Mode(
    summary="Pictures like the wanted one, or unlike it: from the library or uploaded, whole, in part or drawn over.",
    inputs=("image", "base", "examples"),
    methods=METHODS,
    default=Blend(
        name="best",
        summary="The same scene first, and then the same things.",
        weights={
            "embedding": 3.0,
            "histogram": 0.75,
            "orientation": 0.15,
            "neighbours": 15.0,
            "mutual": 25.0,
            "keypoint.verify": 1.0,
        },
        knee=10.5,  # as `text`
        advisers=("histogram", "orientation"),  # any two grey pages would be a match to them
    ),
    blends=(
        *(Blend(name=each.name, summary=each.summary, weights={each.name: ALONE}) for each in CLASSIC),
        Blend(name=COPIES.name, summary=COPIES.summary, weights={COPIES.name: 1.0}, leaders=JUDGED),
    ),
    extracts=tuple(dict.fromkeys((*ENCODED, *(descriptor for each in METHODS for descriptor in each.descriptors)))),
)
