"""The `face` mode."""

from inkling_face import dsw, extra, identity, lfda, names, probe
from inkling_face.faces import CHIPS
from inkling_runtime.modes import Blend, Mode

PHOTO_METHODS = (identity.METHOD, dsw.METHOD) if extra.INSTALLED else (dsw.METHOD,)
"""The best first."""
SKETCH_ADVISERS = {"identity": 0.3, "dsw": 0.2} if extra.INSTALLED else {"dsw": 0.2}
"""Alone they make little of a drawing, but they look at the face and not the hair, and so widen the narrowest wins."""
KNEE = 8.0
"""Where it is clearly the person, other clues should choose among their pictures."""

MODE = Mode(
    summary="A face from a photo or a drawn portrait, or the name that a face has been given.",
    inputs=("image", "text"),
    methods=(*PHOTO_METHODS, lfda.METHOD, names.METHOD),
    default=Blend(
        name="best",
        summary="The person in a photo, or of that name.",
        weights={PHOTO_METHODS[0].name: 2.0, "names": 1.0},
        knee=KNEE,
        leaders=1_000,
    ),
    blends=(
        Blend(
            name="sketch",
            summary="The person in a drawn portrait.",
            weights={"lfda": 1.5, **SKETCH_ADVISERS},
            advisers=tuple(SKETCH_ADVISERS),
            knee=KNEE,
        ),
        # By itself it would take the default's number of leaders, and each of its own costs five times as much.
        Blend(name="lfda", summary=lfda.METHOD.summary, weights={"lfda": 1.0}, knee=KNEE),
    ),
    extracts=(identity.IDENTITIES, dsw.GRIDS, lfda.SLICES, CHIPS),
    outline=probe.outline,
    personal=True,
    check=extra.check,
)
