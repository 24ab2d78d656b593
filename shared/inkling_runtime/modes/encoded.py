"""Descriptors that come from the encoder. The `example` service extracts them all, in one pass, for every mode."""

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes.descriptor import Descriptor, Index, Parts, WorkingCopy
from inkling_runtime.modes.fits import Fit
from inkling_runtime.modes.query import Unusable
from inkling_vision import cells, heads, signs, vectors, virtual
from inkling_vision.encoder import Features


def _embedding(picture: WorkingCopy) -> Parts:
    codes, scale = vectors.quantise(picture.features.embedding)
    return {"codes": codes, "scale": scale}


def _with_signs(block: Parts) -> Parts:
    if block["codes"].shape[1] != signs.DIMENSIONS:  # another model's, which the catalog has not recorded yet
        return block
    bits, spread = signs.sketched(block["codes"], block["scale"])
    return {**block, "signs": bits, "spread": spread}


def get_default_features(picture: WorkingCopy) -> Features:
    """Return the picture's features for `heads`, or raise `Unusable` if another model made them."""
    if not heads.is_compatible(picture.features):
        raise Unusable("this method works only with the default model")
    return picture.features


def _patches(picture: WorkingCopy) -> Parts:
    return cells.pack(heads.photo_cells(get_default_features(picture)))


def _coarse(block: Parts) -> Parts:
    return {"coarse": cells.coarse(block, heads.LEADING)}


def _subject(picture: WorkingCopy) -> Parts:
    codes, scale = vectors.quantise(heads.photo_subject(get_default_features(picture)))
    return {"codes": codes, "scale": scale}


def cosines(query: NDArray[np.float32], block: Parts) -> NDArray[np.float32]:
    """Scan `EMBEDDING` with a unit vector, or `SUBJECT` with that of a drawing."""
    return vectors.dot(query, block["codes"], block["scale"])


EMBEDDING = Descriptor(
    "embedding", 1, _embedding, needs_encoder=True, index=Index(_with_signs, version=2, needs_default_model=True)
)
PATCHES = Descriptor("patches", 4, _patches, needs_encoder=True, needs_default_model=True, index=Index(_coarse))
SUBJECT = Descriptor("subject", 1, _subject, needs_encoder=True, needs_default_model=True)

SPACE = Fit("embedding-space", 2, EMBEDDING, virtual.learn)
"""In which feedback and keywords weigh embeddings."""

ENCODED = (EMBEDDING, PATCHES, SUBJECT)
