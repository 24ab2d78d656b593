"""Realisations (Duffing, 1999): keywords on clips of pictures. A clip is described as a picture of its own."""

import io
from threading import Lock

import numpy as np
from cachetools import LRUCache
from sqlalchemy import select

from inkling.search import Box
from inkling_runtime.catalog.schema import pictures, thumbnails
from inkling_runtime.modes.query import cut
from inkling_runtime.modes.shard import View
from inkling_vision.virtual import Floats

_described: LRUCache[tuple[str, str, Box], Floats] = LRUCache(1024)
_lock = Lock()


def embedding(view: View, row: int, box: Box) -> Floats:
    """From the thumbnail, so the original need not be at hand. Raises `Unavailable` without the model."""
    from inkling_vision.decode import decode

    encoder = view.get_encoder()
    with view.catalog.read() as db:
        query = select(pictures.c.id, thumbnails.c.jpeg).join(thumbnails).where(pictures.c.row == row)
        picture, jpeg = db.execute(query).one()
    with _lock:  # shards in one process ask for the same clip at the same time
        if (key := (encoder.model_id, picture, box)) not in _described:
            pixels = np.ascontiguousarray(cut(decode(io.BytesIO(jpeg)).pixels, box)[..., :3])
            _described[key] = encoder.picture(pixels, urgent=True).embedding
        return _described[key]
