"""The kernel of `vectors.dot`. It is apart so that importing `vectors` does not import Numba."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(cache=True, nogil=True)
def products(query: NDArray[np.int16], codes: NDArray[np.int8]) -> NDArray[np.float32]:
    sums = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.int32(0)
        for i in range(codes.shape[1]):
            # The casts stop Numba widening to 64 bits, which would lose the multiply-add instruction.
            total = np.int32(total + np.int32(query[i]) * np.int32(codes[row, i]))
        sums[row] = total
    return sums
