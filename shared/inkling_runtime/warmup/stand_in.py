"""An encoder that needs no model, so that kernels can be compiled while the real one is still being downloaded."""

import zlib

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inkling_vision import heads
from inkling_vision.cells import GRID
from inkling_vision.encoder import DEFAULT_MODEL_ID, PATCH_LAYERS, Encoder, Features


class StandIn(Encoder):
    """Its features have the real ones' shapes and types, and are alike for like pictures. They mean nothing."""

    def __init__(self) -> None:
        self.model_id = DEFAULT_MODEL_ID  # so that the methods fitted to that model are compiled too
        self._weights = np.random.default_rng(0).standard_normal((GRID, GRID, 3, heads.CHANNELS), np.float32)

    def picture(self, pixels: NDArray[np.uint8], *, urgent: bool = False) -> Features:
        cells = np.asarray(Image.fromarray(pixels).resize((GRID, GRID)), np.float32) / 128 - 0.99
        patches = np.einsum("yxc,yxcd->yxd", cells, self._weights)
        return Features(_unit(patches.mean(axis=(0, 1))), dict.fromkeys(PATCH_LAYERS, patches), self.model_id)

    def text(self, words: str) -> NDArray[np.float32]:
        return _unit(np.random.default_rng(zlib.crc32(words.encode())).standard_normal(heads.CHANNELS, np.float32))

    def logit[Cosine: (float, NDArray[np.float32])](self, cosine: Cosine) -> Cosine:
        return cosine


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / np.linalg.norm(vector)
