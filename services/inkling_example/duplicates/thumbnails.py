"""What copies are judged on, from the catalog. Originals are never opened."""

from datetime import datetime, timedelta

import cv2
import numpy as np
from sqlalchemy import Connection, bindparam, select

from inkling_example.pixels import Bytes
from inkling_runtime.catalog.merged_metadata import PictureMetadata, read_file_metadata
from inkling_runtime.catalog.schema import thumbnails
from inkling_runtime.catalog.visibility import UNRESTRICTED

_QUERY = select(thumbnails.c.jpeg).where(thumbnails.c.picture == bindparam("row"))


def thumbnail(db: Connection, row: int) -> Bytes | None:
    """None for a picture that has been pruned."""
    if (jpeg := db.scalar(_QUERY, {"row": row})) is None:
        return None
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


def read_capture_time(db: Connection, row: int) -> datetime | None:
    """Return None unless the time of day is known. The value only keeps two shots apart, and reaches no caller."""
    earliest, latest, *_ = read_file_metadata(db, [row], UNRESTRICTED).get(row, PictureMetadata())
    return earliest if earliest and latest and latest - earliest < timedelta(minutes=1) else None
