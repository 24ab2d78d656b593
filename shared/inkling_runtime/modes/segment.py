"""The index of the pictures that were described in one span of revisions, and its file.

The file is the length of a JSON header in four bytes, the header, and then the arrays that it lists.
"""

import json
import math
import mmap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import blocks
from inkling_runtime.modes.descriptor import Memo, Parts

_LENGTH_BYTES = 4
_ALIGNMENT = 64
"""A cache line, and the widest vector."""


@dataclass
class Segment(Memo):
    after: int
    upto: int
    rows: NDArray[np.int32]
    """Ascending."""
    revisions: NDArray[np.int64]
    parts: Parts

    def __post_init__(self) -> None:
        super().__init__()
        self._so_far: tuple[list[str], NDArray[np.int32]] = [], self.rows

    def rows_after(self, earlier: Sequence[Segment]) -> NDArray[np.int32]:
        """Theirs and then its own: the same array each time, which a reader need not compare to recognise."""
        names, rows = self._so_far
        if names != (wanted := [each.name for each in earlier]):
            self._so_far = wanted, (rows := np.concatenate([each.rows for each in (*earlier, self)]))
            for each in earlier:  # which may once have been the last
                each._so_far = [], each.rows
        return rows

    @property
    def name(self) -> str:
        return f"{self.after}-{self.upto}"

    @property
    def size(self) -> int:
        return sum(part.nbytes for part in self.parts.values())

    @classmethod
    def open(cls, file: Path) -> Segment:
        """Raises ValueError if it is cut short. The mapping holds no file descriptor: macOS allows only 256."""
        after, upto = map(int, file.name.split("-"))
        with file.open("rb") as stream:
            header = json.loads(stream.read(int.from_bytes(stream.read(_LENGTH_BYTES))))
            mapped, end = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False), stream.tell()
        arrays = {}
        for name, (dtype, shape) in header.items():
            start = end + -end % _ALIGNMENT
            arrays[name] = np.frombuffer(mapped, dtype, math.prod(shape), start).reshape(shape)
            end = start + arrays[name].nbytes
        rows, revisions = arrays.pop("rows"), arrays.pop("revisions")
        return cls(after, upto, rows, revisions, {name.removeprefix("part-"): part for name, part in arrays.items()})

    @classmethod
    def joining(cls, pieces: Sequence[Segment], listed: Collection[str]) -> Segment:
        rows = np.concatenate([piece.rows for piece in pieces])
        order = np.argsort(rows)
        revisions = np.concatenate([piece.revisions for piece in pieces])
        parts = blocks.taken(blocks.joined([piece.parts for piece in pieces], listed), order, listed)
        return cls(pieces[0].after, pieces[-1].upto, rows[order], revisions[order], parts)

    def save(self, file: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {"rows": self.rows, "revisions": self.revisions}
        arrays |= {f"part-{name}": part for name, part in self.parts.items()}
        header = json.dumps({name: (array.dtype.str, array.shape) for name, array in arrays.items()}).encode()
        with file.open("wb") as stream:
            stream.write(len(header).to_bytes(_LENGTH_BYTES) + header)
            for array in arrays.values():
                stream.write(bytes(-stream.tell() % _ALIGNMENT))
                stream.write(array.ravel().view(np.uint8).data)
