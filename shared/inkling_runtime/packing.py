"""MessagePack with NumPy arrays as typed bytes: for messages, and for descriptors in the catalog."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

_ARRAY = 1


def pack(value: object) -> bytes:
    return msgpack.packb(value, default=_to_basic)


def unpack(data: bytes) -> Any:
    """Arrays come back read-only."""
    return msgpack.unpackb(data, ext_hook=_from_extension)


def unpack_alike(packed: Sequence[bytes]) -> dict[str, NDArray[Any]] | None:
    """Named arrays, stacked, without unpacking each: None unless all have the same names, types and shapes."""
    first = packed[0]
    if any(len(each) != len(first) for each in packed):
        return None
    table = np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), -1)
    reader, stacked, end = msgpack.Unpacker(ext_hook=_from_extension), {}, 0
    reader.feed(first)
    for _ in range(reader.read_map_header()):
        name, array = reader.unpack(), reader.unpack()
        start = reader.tell() - array.nbytes  # its bytes come last
        if (table[:, end:start] != table[0, end:start]).any():
            return None
        end = reader.tell()
        stacked[name] = table[:, start:end].copy().view(array.dtype).reshape(len(packed), *array.shape)
    return stacked


def _to_basic(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return msgpack.ExtType(_ARRAY, msgpack.packb([value.dtype.str, value.shape, value.tobytes()]))
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"cannot pack {type(value).__name__}")


def _from_extension(code: int, data: bytes) -> object:
    if code != _ARRAY:
        raise ValueError(f"unknown MessagePack extension {code}")
    dtype, shape, content = msgpack.unpackb(data)
    return np.frombuffer(content, dtype).reshape(shape)
