"""Vectors in one byte a dimension, and their dot products."""

import numpy as np
from numpy.typing import NDArray

QUERY_PEAK = 8191
"""Queries keep 14 bits, so that 2,048 products with a byte cannot overflow 32 bits."""
WORTH_COMPILING = 2**29
"""In bytes of codes. NumPy's product is eight times slower than the kernel, but does this many while Numba starts."""

_left_to_numpy = 0


def expect_few_scans() -> None:
    """For a short process: `dot` does without Numba for as long as that is quicker. Its results are the same."""
    global _left_to_numpy
    _left_to_numpy = WORTH_COMPILING


def unit(vectors: NDArray[np.floating]) -> NDArray[np.float32]:
    """Scale to length 1 along the last axis; zero stays zero."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(length, 1e-12)).astype(np.float32)


def quantise(vectors: NDArray[np.floating]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Codes and one scale for each vector along the last axis, such that `vectors ≈ codes * scale`."""
    scale = np.maximum(np.abs(vectors).max(axis=-1), 1e-12) / 127
    return np.rint(vectors / scale[..., None]).astype(np.int8), np.asarray(scale, np.float32)


def dot(query: NDArray[np.floating], codes: NDArray[np.int8], scales: NDArray[np.float32]) -> NDArray[np.float32]:
    """The dot product of a query (d) with each quantised vector (n x d, d at most 2,048).

    Whole-number arithmetic makes a vector's result independent of its place in the block.
    """
    whole, step = in_whole_numbers(query)
    return _products(whole, codes) * scales * step


def in_whole_numbers(query: NDArray[np.floating]) -> tuple[NDArray[np.int16], np.float32]:
    """With what one of them stands for."""
    step = max(float(np.abs(query).max()), 1e-12) / QUERY_PEAK
    return np.rint(query / step).astype(np.int16), np.float32(step)


def _products(query: NDArray[np.int16], codes: NDArray[np.int8]) -> NDArray[np.float32]:
    global _left_to_numpy
    if codes.size < _left_to_numpy:
        _left_to_numpy -= codes.size
        return np.einsum("ij,j", codes, query.astype(np.int32)).astype(np.float32)
    from inkling_vision.dot_kernel import products

    codes = np.ascontiguousarray(codes).view()
    codes.flags.writeable = False  # or Numba would compile it a second time
    return products(query, codes)
