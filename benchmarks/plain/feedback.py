"""The `feedback` mode's methods: the same virtual image, and its product with a float32 matrix."""

import numpy as np

from benchmarks.plain import Pictures, Plain
from inkling_feedback import colours, contours, theme, zones
from inkling_feedback.aspects import AspectMethod, Judgement
from inkling_runtime.modes.encoded import PATCHES
from inkling_vision import cells, heads
from inkling_vision.virtual import Floats, Space, VirtualImage, decoded


def _scores(judged: Judgement, image: VirtualImage, matrix: Floats) -> Floats:
    return judged.scores(image, matrix @ image.vector - np.float32(image.offset))


def _aspect(method: AspectMethod) -> Plain:
    def load(pictures: Pictures) -> tuple[Space, Floats]:
        fitted = pictures.view.fit(method.space)
        assert fitted
        return Space(**fitted.parts), decoded(pictures.block(method.space.descriptor))

    def score(judged: Judgement, loaded: tuple[Space, Floats]) -> Floats:
        space, matrix = loaded
        return _scores(judged, judged.image(space), matrix)

    return Plain(how="float32 product", load=load, score=score)


def _load_contours(pictures: Pictures) -> Floats:
    return np.stack([cells.coarse(parts, heads.LEADING) for parts in pictures.each(PATCHES)]) / np.float32(cells.UNIT)


def _contours(redrawn: contours.Redrawn, matrix: Floats) -> Floats:
    return _scores(*redrawn, matrix)


PLAIN = {
    **{module.METHOD.name: _aspect(module.METHOD) for module in (theme, colours, zones)},
    "contours": Plain(how="float32 product", load=_load_contours, score=_contours),
}
