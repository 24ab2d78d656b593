"""Checks whether a face model made the identities of a library that has no record of it."""

import io
from typing import NoReturn

import numpy as np
from sqlalchemy import Connection, select

from inkling_face import identity, poses
from inkling_runtime.catalog.schema import descriptors, thumbnails
from inkling_runtime.modes import Parts, WorkingCopy
from inkling_runtime.packing import unpack
from inkling_runtime.settings import Settings

SEARCHED_PICTURE_COUNT = 500
SAMPLE_SIZE = 3
"""Both apply to the oldest descriptors, and again to the newest, since the model may have changed in between."""
MAX_DISTANCE = 0.6
"""dlib's threshold for one person. A face and its own thumbnail are much closer than that."""


def matches_stored(db: Connection, settings: Settings) -> bool:
    """Return False if the model that `settings` select does not reproduce stored identities from their thumbnails."""
    from inkling_vision.decode import decode

    for row, stored in _read_sample(db).items():
        pixels = decode(io.BytesIO(db.execute(select(thumbnails.c.jpeg).filter_by(picture=row)).scalar_one())).pixels
        computed = identity.IDENTITIES.extract(WorkingCopy(pixels, _refuse_encoder, settings=settings))
        for box, codes, scale in zip(computed["box"], computed["codes"], computed["scale"], strict=True):
            index = poses.face_at(stored["box"], tuple(box))
            if index is not None and 1 - identity.likeness(codes * scale, stored)[index] > MAX_DISTANCE:
                return False
    return True


def _read_sample(db: Connection) -> dict[int, Parts]:
    """Return the stored identities of the pictures with the widest faces, by row."""
    query = select(descriptors.c.picture, descriptors.c.parts).filter_by(key=identity.IDENTITIES.key)
    sample: dict[int, Parts] = {}
    for order in (descriptors.c.revision, descriptors.c.revision.desc()):
        stored = [
            (row, unpack(parts)) for row, parts in db.execute(query.order_by(order).limit(SEARCHED_PICTURE_COUNT))
        ]
        with_faces = [(row, parts) for row, parts in stored if len(parts["box"])]
        sample.update(
            sorted(with_faces, key=lambda each: -float(np.ptp(each[1]["box"][:, ::2], axis=1).max()))[:SAMPLE_SIZE]
        )
        sample.update(with_faces[:1])
    return sample


def _refuse_encoder() -> NoReturn:
    raise AssertionError("face descriptors do not use the encoder")
