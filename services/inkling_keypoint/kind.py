"""A kind of point: how it is found, and what a picture keeps of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inkling_keypoint import inverted
from inkling_keypoint.matching import Matches
from inkling_keypoint.points import Detector, Floats, Pixels, Points, packed, resized
from inkling_keypoint.vocabulary import Vocabulary, shipped
from inkling_runtime.modes import Descriptor, Index, Parts, WorkingCopy


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    version: int
    detect: Detector
    side: int
    """Larger pictures are shrunk to this."""
    kept: int
    """Points a picture, at 14 bytes each in the catalog and 8 in the index."""
    least: float
    """The surprise below which two points do not match."""
    threshold: float
    """The score of a real match: above what unrelated pictures reach in a library of tens of thousands."""
    screen: Callable[[Matches, Floats, Parts], Matches] | None = None
    """Drops matches before they are verified, given the query's places and the block."""

    @property
    def vocabulary(self) -> Vocabulary:
        return shipped(self.name)

    @cached_property
    def descriptor(self) -> Descriptor:
        listed = "words", "signatures", "places"
        return Descriptor(self.name, self.version, self._extract, listed=listed, index=Index(inverted.of, whole=True))

    def points(self, pixels: Pixels) -> tuple[Points, Pixels]:
        """With the picture at the size at which they were found."""
        pixels = resized(pixels, min(self.side / max(pixels.shape[:2]), 1))
        places, vectors = self.detect(pixels, self.kept)
        return Points(places[: self.kept], vectors[: self.kept]), pixels

    def _extract(self, picture: WorkingCopy) -> Parts:
        points, pixels = self.points(picture.pixels)
        words, signatures = self.vocabulary.encode(self.vocabulary.project(points.vectors))
        frame = np.array(pixels.shape[1::-1], np.uint16)
        return {"words": words, "signatures": signatures, "places": packed(points.places, frame), "frame": frame}
