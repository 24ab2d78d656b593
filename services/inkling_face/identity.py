"""`identity`: the distance between dlib's identity embeddings. It needs the `faces` extra."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from inkling_face import extra, probe
from inkling_face.faces import Found, best_faces, per_face
from inkling_runtime.modes import ArrayMethod, Evidence, NoOptions, Parts, Query, Refined
from inkling_vision import vectors

EVIDENCE = Evidence(threshold=0.49, scale=0.025)
"""dlib's distance of 0.6 is for telling two photos apart. Among thousands it lets in too many strangers."""
BATCH = 1024
"""So many faces stay in the processor's cache as floats."""

_PARTS = "codes", "scale", "square"


def _embeddings(found: Found) -> Parts:
    if not extra.INSTALLED:
        return {}
    made = [extra.identity(found.picture.pixels, pose, found.picture.settings) for pose in found.poses]
    codes, scale = vectors.quantise(np.array(made, np.float32).reshape(-1, extra.DIMENSIONS))
    return {"codes": codes, "scale": scale, "square": np.square(codes * scale[:, None]).sum(axis=1)}


IDENTITIES = per_face("face-identity", 1, _embeddings, _PARTS if extra.INSTALLED else ())
"""Without the extra it holds only the boxes. It is kept all the same, so that turning faces off also erases the
embeddings of an extra that has since been removed."""


def likeness(face: NDArray[np.float32], others: Parts) -> NDArray[np.float32]:
    """1 less the distance."""
    squares = others["square"] + np.square(face).sum() - 2 * vectors.dot(face, others["codes"], others["scale"])
    return 1 - np.sqrt(np.maximum(squares, 0))


def judge(faces: Sequence[Parts]) -> Callable[[Parts], NDArray[np.float32]]:
    """Gives the log odds that each of some other faces is of the same person as the nearest of these."""
    codes, scales, squares = (np.array([face[name] for face in faces], np.float32) for name in _PARTS)

    def odds(others: Parts) -> NDArray[np.float32]:
        nearest = np.empty(len(others["codes"]), np.float32)
        for start in range(0, len(nearest), BATCH):
            some = slice(start, start + BATCH)
            # Whole numbers below 2^24, which BLAS sums exactly wherever a face is in its block.
            products = codes @ others["codes"][some].astype(np.float32).T
            nearest[some] = (squares[:, None] - products * 2 * scales[:, None] * others["scale"][some]).min(axis=0)
        return _odds(1 - np.sqrt(np.maximum(nearest + others["square"], 0)))

    return odds


def _odds(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    return (scores - EVIDENCE.threshold) / EVIDENCE.scale


def prepare(query: Query, _options: NoOptions) -> NDArray[np.float32]:
    face = probe.described(query, IDENTITIES, _embeddings)
    return face["codes"] * face["scale"]


def scan(face: NDArray[np.float32], block: Parts) -> Refined:
    scores = likeness(face, block)
    return best_faces(block, scores, _odds(scores))


METHOD = ArrayMethod(
    name="identity",
    summary="A network's embedding of who it is, which bears changes of age, light and expression.",
    descriptor=IDENTITIES,
    prepare=prepare,
    scan=scan,
    on_by_default=False,
)
