"""What methods ask of the index."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from inkling_text import words
from inkling_text.word_index import terms
from inkling_text.word_index.volume import NO_HITS, ROWS, Hits, Selection, Volume


class Index:
    """The entries of some collections at one revision. Those that have been removed since are gone."""

    def __init__(self, volumes: Sequence[Volume], selection: Selection) -> None:
        self._volumes = [(volume, volume.holding(selection)) for volume in volumes]
        self.rows = max((volume.number + 1 for volume in volumes), default=0) * ROWS
        """More than any picture's row."""

    @cached_property
    def pictures(self) -> int:
        return sum(volume.pictures(holding) for volume, holding in self._volumes)

    @cached_property
    def has_read(self) -> bool:
        """Whether text has been read in any picture, of any collection."""
        return any(volume.has_read for volume, _ in self._volumes)

    def phrase(self, text: str, *, read: bool = False) -> Hits:
        """Among the words that were written about pictures, or those that were `read` in them."""
        if not (split := words.tokens(text)) or (read and not self.has_read):
            return NO_HITS
        spelt = np.array([terms.of_word(word) for word in split])
        spelt = terms.as_read(spelt) if read else spelt
        return Hits.joining([volume.phrase(spelt, holding) for volume, holding in self._volumes])

    def marked(self, marks: Iterable[str]) -> Hits:
        """The entries with any of these marks; some more than once."""
        if not len(wanted := terms.of_marks(marks)):
            return NO_HITS
        return Hits.joining([volume.marked(wanted, holding) for volume, holding in self._volumes])

    def naming(self, strengths: NDArray[np.float32]) -> tuple[Hits, NDArray[np.float32]]:
        """From a strength for every noun: the entries that have one with any, once for each, and its strength."""
        found = [volume.naming(strengths, holding) for volume, holding in self._volumes]
        return Hits.joining([hits for hits, _ in found]), np.concatenate([strengths[:0], *(each for _, each in found)])

    def boxes(self, entries: NDArray[np.int64]) -> NDArray[np.float32]:
        """Of entries that are `boxed`."""
        boxes = np.empty((len(entries), 4), np.float32)
        numbers, own = np.divmod(entries, 2**32)
        for volume, _ in self._volumes:
            its = numbers == volume.number
            boxes[its] = volume.boxes(own[its])
        return boxes
