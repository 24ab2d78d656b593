"""The descriptors of many pictures as one set of arrays. See `Parts`."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes.descriptor import Descriptor, Parts
from inkling_runtime.packing import unpack, unpack_alike

STARTS = "starts"


def stacked(pictures: Sequence[Parts], listed: Collection[str] = ()) -> Parts:
    """A block of at least one picture."""
    block = {
        name: (np.concatenate if name in listed else np.stack)([p[name] for p in pictures]) for name in pictures[0]
    }
    if listed:
        block[STARTS] = _starts([len(picture[next(iter(listed))]) for picture in pictures])
    return _read_only(block)


def unpacked(packed: Sequence[bytes], listed: Collection[str] = ()) -> Parts:
    """`stacked`, from the catalog's bytes."""
    if not listed and (block := unpack_alike(packed)):
        return _read_only(block)
    return stacked([unpack(each) for each in packed], listed)


def indexed(descriptor: Descriptor, pictures: Sequence[Parts]) -> Parts:
    """What a scan gets of these pictures."""
    return built(descriptor, stacked(pictures, descriptor.listed))


def built(descriptor: Descriptor, stored: Parts) -> Parts:
    return _read_only({name: np.ascontiguousarray(part) for name, part in descriptor.scanned.build(stored).items()})


def joined(blocks: Sequence[Parts], listed: Collection[str] = ()) -> Parts:
    block = {name: np.concatenate([each[name] for each in blocks]) for name in blocks[0]}
    if listed:
        block[STARTS] = _starts(np.concatenate([np.diff(each[STARTS]) for each in blocks]))
    return _read_only(block)


def taken(block: Parts, which: slice | NDArray[np.integer], listed: Collection[str] = ()) -> Parts:
    """Some pictures of a block. A slice copies nothing."""
    if not listed:
        return _read_only({name: part[which] for name, part in block.items()})
    first, last = block[STARTS][:-1][which], block[STARTS][1:][which]
    starts = _starts(last - first)
    things: Any
    if isinstance(which, slice) and len(first):
        things = slice(first[0], last[-1])
    else:
        things = np.arange(starts[-1]) + np.repeat(first - starts[:-1], last - first)
    parts = {name: part[things if name in listed else which] for name, part in block.items() if name != STARTS}
    return _read_only(parts | {STARTS: starts})


def _starts(lengths: Any) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def _read_only(block: dict[str, NDArray[Any]]) -> Parts:
    """As mapped arrays are. Numba would compile a kernel again for arrays that are writeable."""
    for part in block.values():
        part.flags.writeable = False
    return block
