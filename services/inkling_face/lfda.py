"""`lfda`: local feature-based discriminant analysis (Klare, Li and Jain 2011), which finds a photo from a drawing.

Each slice of the features gets its own discriminant. The paper learns them from pairs of a photo and an artist's
drawing; here a class is one of the collection's faces with some renderings of it. Shrinkage takes the place of the
paper's first PCA, so that a collection of any size can be fitted, and the slices' cosines are summed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from inkling_face import probe, renderings, slices
from inkling_face.faces import CHIPS, Found, best_faces, per_face
from inkling_face.poses import CHIP_HEIGHT, CHIP_WIDTH
from inkling_runtime.modes import (
    Descriptor,
    Evidence,
    Fit,
    Fitted,
    Index,
    Method,
    NoOptions,
    Parts,
    Query,
    Refined,
    Scores,
)
from inkling_runtime.modes.blocks import STARTS
from inkling_runtime.modes.shard import View
from inkling_vision import vectors

FACES, RENDERINGS = 400, 4
SHRINKAGE = 0.3
"""How far the scatter within classes is moved towards a sphere. From 0.2 to 0.5 the ranking is much the same."""
KEPT = 160
"""Dimensions of a slice."""
WEIGHTS = np.repeat([0.85, 0.15], slices.STRIPS).astype(np.float32) / slices.STRIPS
"""Of the slices. The patterns bear a pencil's grain less well than SIFT does."""
FACELESS = -0.2
"""Below the cosine of nearly any stranger."""
EVIDENCE = Evidence(threshold=0.37, scale=0.025)
"""Among 188 studio portraits, about one drawing in twenty scores more than this with some stranger."""

_UNSCALED = np.ones(1, np.float32)


def _slices(found: Found) -> Parts:
    described = [slices.describe(chip) for chip in found.chips]
    return {"slices": np.array(described, np.int8).reshape(-1, len(WEIGHTS), slices.LENGTH)}


def _pooled(block: Parts) -> Parts:
    sums = slices.pooled(block["slices"][:, : slices.STRIPS].astype(np.int16))
    return {"pooled": ((sums + 2) // 4).astype(np.int8), STARTS: block[STARTS]}


SLICES = per_face("face-slices", 1, _slices, ("slices",), Index(_pooled, listed=("pooled",)))


def learn(pictures: Sequence[Parts]) -> Parts:
    """For each slice: the `axes`, and on them the mean `photo`, the mean `drawing`, and the photos' usual `length`.

    `pooled` is the mean photo as the index has photos.
    """
    chips = [chip for picture in pictures for chip in picture["chip"]][:FACES]
    random = np.random.default_rng(0)
    drawn = [
        [slices.describe(each) for each in (chip, *(renderings.pencil(chip, random) for _ in range(RENDERINGS)))]
        for chip in chips or [np.zeros((CHIP_HEIGHT, CHIP_WIDTH), np.uint8)]  # a sample may hold no face
    ]
    fitted = [_discriminant(samples.astype(np.float32)) for samples in np.moveaxis(np.array(drawn), 2, 0)]
    usual = slices.pooled(np.array([each[0][: slices.STRIPS] for each in drawn]).mean(axis=0, dtype=np.float32)) / 4
    return {name: np.stack([each[name] for each in fitted]) for name in fitted[0]} | {"pooled": usual}


def _discriminant(samples: NDArray[np.float32]) -> Parts:
    """From faces x (the photo, then its renderings) x features."""
    from scipy.linalg import eigh

    photo, drawing = samples[:, 0].mean(axis=0), samples[:, 1:].mean(axis=(0, 1))
    centred = samples - np.stack([photo, *[drawing] * RENDERINGS])
    means = centred.mean(axis=1)
    errors = (centred - means[:, None]).reshape(-1, slices.LENGTH)
    within = errors.T @ errors / len(errors)
    sphere = np.eye(slices.LENGTH, dtype=np.float32) * max(np.trace(within) / slices.LENGTH, 1)
    # The trace of `within` orders the axes that few faces leave undecided.
    between = means.T @ means / len(means) + 1e-3 * within
    leading = slices.LENGTH - KEPT, slices.LENGTH - 1
    axes = eigh(between, (1 - SHRINKAGE) * within + SHRINKAGE * sphere, subset_by_index=leading)[1]
    codes, scale = vectors.quantise(axes.T)
    length = np.linalg.norm(centred[:, 0] @ codes.T * scale, axis=1).mean()
    return {"axes": codes, "scale": scale, "photo": codes @ photo, "drawing": codes @ drawing, "length": length}


DISCRIMINANT = Fit("face-lfda", 2, CHIPS, learn, sample=2_000)


def _in_floats(fitted: Fitted) -> Parts:
    """Or every product would convert the axes anew."""
    return {**fitted.parts, "axes": fitted.parts["axes"].astype(np.float32)}


def projected(fit: Parts, features: NDArray[np.int8], mean: str) -> NDArray[np.float32]:
    """Faces x slices x `KEPT`, each of length 1.

    The products are whole numbers below 2^24, which BLAS sums exactly wherever a face is in its block.
    """
    sums = features.swapaxes(0, 1).astype(np.float32) @ fit["axes"].swapaxes(1, 2)
    return vectors.unit(np.ascontiguousarray((sums.swapaxes(0, 1) - fit[mean]) * fit["scale"]))


def of_drawing(fit: Parts, features: NDArray[np.int8]) -> NDArray[np.float32]:
    return projected(fit, features[None], "drawing")[0]


def cosines(fit: Parts, drawing: NDArray[np.float32], features: NDArray[np.int8]) -> NDArray[np.float32]:
    return np.multiply((projected(fit, features, "photo") * drawing).sum(axis=2), WEIGHTS).sum(axis=1)


def scanner(fit: Parts, drawing: NDArray[np.float32]) -> Callable[[Parts], Refined]:
    """Taking every photo to be of the usual length, the drawing can be projected back, instead of each photo forth."""
    along = (drawing * fit["scale"] / np.maximum(fit["length"], 1)[:, None])[: slices.STRIPS] / slices.STRIPS
    weights = slices.pooled(np.einsum("sk,skf->sf", along, fit["axes"][: slices.STRIPS]))
    usual = np.sum(weights * fit["pooled"])
    return lambda block: best_faces(block, vectors.dot(weights, block["pooled"], _UNSCALED) - usual, faceless=FACELESS)


def refine(fit: Parts, drawing: NDArray[np.float32], block: Parts) -> Refined:
    scores = cosines(fit, drawing, block["slices"])
    return best_faces(block, scores, (scores - EVIDENCE.threshold) / EVIDENCE.scale, FACELESS)


def prepare(query: Query, _options: NoOptions) -> NDArray[np.int8]:
    return slices.describe(probe.chip(query))


@dataclass(frozen=True, kw_only=True)
class _Lfda(Method[NDArray[np.int8]]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return SLICES, CHIPS

    @property
    def refines(self) -> bool:
        return True

    def scan_shard(self, prepared: NDArray[np.int8], view: View) -> Scores:
        if not (fitted := view.fit(DISCRIMINANT)):
            return Scores.joining([])
        fit = fitted.shared(_in_floats)
        return view.score(SLICES, scanner(fit, of_drawing(fit, prepared)))

    def refine_rows(self, prepared: NDArray[np.int8], view: View, rows: NDArray[np.int32]) -> Scores:
        if not (fitted := view.fit(DISCRIMINANT)):
            return Scores.joining([])
        fit = fitted.shared(_in_floats)
        return view.score_stored(SLICES, partial(refine, fit, of_drawing(fit, prepared)), rows)


METHOD = _Lfda(
    name="lfda",
    summary="For a drawn portrait: SIFT and binary patterns, under discriminants learnt from the collection's faces.",
    prepare=prepare,
    on_by_default=False,
)
