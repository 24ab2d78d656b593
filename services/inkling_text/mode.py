from inkling_runtime.modes import Blend, Mode
from inkling_text import keywords, meaning, theme
from inkling_text.ocr import method as ocr
from inkling_text.ocr import models
from inkling_text.spread import tunnel, weights

# The weight and the knee did best on Sketchy's class names beside sketches and paintings of several kinds. All the
# pictures of a thing fit its name, so being further than 3.5 deviations above the mean says little more. The ceiling
# is about the most that meaning reaches: a keyword puts its pictures first, and in a chain does not bury the untagged.
MODE = Mode(
    summary="Words for what the picture shows, from its name, folder, caption or keywords, or written in it.",
    inputs=("text",),
    methods=(meaning.METHOD, keywords.METHOD, theme.METHOD, ocr.METHOD, tunnel.METHOD, weights.METHOD),
    default=Blend(
        name="blend",
        summary="Meaning, keywords, theme and the text in the picture together.",
        weights={"meaning": 3.0, "keywords": 3.0, "theme": 3.0, "ocr": 3.0, "face.names": 3.0},
        personal=("face.names",),
        literal=("keywords",),
        knee=10.5,
        ceiling=15.0,
    ),
    extracts=(ocr.DESCRIPTOR,),
    check=models.check,
)
