"""Keeps the decodes of all threads of a process under one memory cap."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from inkling_vision import heap
from inkling_vision.decode.errors import Undecodable

# The hungriest picture that we promise to read is a 300-megapixel progressive JPEG without chroma subsampling.
# libjpeg holds all its coefficients (1.8 GB) beside the pixels (0.3 GB at the viewer's size).
MEMORY_CAP = 2 * 2**30
# From this size on, a decode is worth the milliseconds that it takes to hand freed memory back to the system.
_LARGE = 256 * 2**20


class Budget:
    """A number of bytes that threads borrow from, in the order in which they ask."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._free = total
        self._returned = threading.Condition()
        # Held while waiting, so that a stream of small pictures cannot starve a large one.
        self._front_of_queue = threading.Lock()

    @contextmanager
    def borrow(self, amount: int) -> Iterator[None]:
        if amount > self._total:
            raise Undecodable(
                f"too large: stored this way, the picture needs {amount >> 20:,} MiB of memory to decode and the "
                f"limit is {self._total >> 20:,} MiB; a TIFF in strips or tiles needs far less"
            )
        with self._front_of_queue, self._returned:
            self._returned.wait_for(lambda: self._free >= amount)
            self._free -= amount
        try:
            _trim_heap(amount)
            yield
        finally:
            _trim_heap(amount)
            with self._returned:
                self._free += amount
                self._returned.notify()


def _trim_heap(amount: int) -> None:
    if amount >= _LARGE:
        heap.trim()


BUDGET = Budget(MEMORY_CAP)
