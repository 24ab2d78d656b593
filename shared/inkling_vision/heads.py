"""Small learnt maps that take the encoder's features of photos and of line drawings to one space.

`training/fit.py` makes the weights, which suit the default encoder only. New weights need new descriptor versions.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from inkling_vision import vectors
from inkling_vision.cells import GRID
from inkling_vision.encoder import DEFAULT_MODEL_ID, Features

Floats = NDArray[np.float32]

FILE = "heads.npz"
LAYERS = (6, 8, 10)
"""The first knows lines and the last knows things. More layers measured no better."""
CHANNELS = 768
DIMENSIONS = 128
LEADING = 64
"""The dimensions that scans read. They are in order of how well drawings and photos agree on them."""
STRAYS = 128
NEIGHBOURS = 16
HUBNESS = 0.5
"""A picture loses this share of its likeness to its nearest sketches in a fixed bank (Conneau et al., 2018)."""


@cache
def _weights() -> dict[str, Floats]:
    with (files("inkling_vision") / FILE).open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


def is_compatible(features: Features) -> bool:
    """Return whether `features` come from the model that the weights are fitted to."""
    return features.model_id == DEFAULT_MODEL_ID


def joined(features: Features) -> Floats:
    """Cells x the channels of all LAYERS."""
    return np.concatenate([features.patches[layer] for layer in LAYERS], axis=2).reshape(GRID * GRID, -1)


def drawing_cells(features: Features) -> Floats:
    """GRID x GRID unit vectors."""
    return _cells(features, "drawing.offsets")


def photo_cells(features: Features) -> Floats:
    """GRID x GRID vectors of about unit length: shorter where a cell resembles strokes of any kind."""
    cells = _cells(features, "photo.offsets")
    commonness = np.sum(cells @ _weights()["drawing.moments"] * cells, axis=2, keepdims=True)
    return np.divide(cells, np.maximum(commonness, 0.5) ** 0.25)


def _cells(features: Features, offsets: str) -> Floats:
    return vectors.unit(joined(features) @ _weights()["project"] + _weights()[offsets]).reshape(GRID, GRID, -1)


def steadied(embeddings: Floats, strays: Floats) -> Floats:
    return vectors.unit(embeddings - embeddings @ strays @ strays.T)


def drawing_subject(features: Features) -> Floats:
    """Its dot product with a `photo_subject` is high if both show the same thing."""
    weights = _weights()
    return np.append(steadied(features.embedding - weights["subject.mean"], weights["subject.strays"]), np.float32(1))


def photo_subject(features: Features) -> Floats:
    nearest = np.sort(_weights()["subject.bank"] @ features.embedding)[-NEIGHBOURS:]
    return np.append(features.embedding, -HUBNESS * nearest.mean())
